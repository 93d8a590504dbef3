import type { FastifyReply } from 'fastify';
import { SAMPLE_INTERVAL_MS } from '../../engine/daemon/monitor.ts';
import type { Overview } from '../../engine/daemon/overview.ts';
import {
  creationIn,
  dropOf,
  nameIn,
  previewOf,
  previewOfNew,
  type Statement,
  startOf,
  stopOf,
} from '../../engine/daemon/requests.ts';
import type { Engine } from '../../engine/engine.ts';
import { collect } from './collect.ts';
import type { Conversations } from './conversations.ts';
import {
  type Api,
  COUNT,
  FAILURES,
  FLAG,
  fields,
  GRAPH,
  HISTORY,
  listOf,
  NOTHING,
  PAGE,
  PIPELINE,
  READS,
  RESULTS,
  record,
  TEXT,
  TIME,
} from './schemas.ts';

const ONE = '/v1/pipelines/:database/:name';
const params = record({ database: TEXT, name: TEXT });
const CREATION = { ...TEXT, description: 'One CREATE PIPELINE statement, in any dialect.' } as const;
const RECORDS = { ...COUNT, minimum: 1, maximum: 10_000, description: 'How many records to read.' } as const;
const PAGING = {
  limit: { ...COUNT, minimum: 1, maximum: 1000, default: 100 },
  offset: { ...COUNT, minimum: 0, maximum: Number.MAX_SAFE_INTEGER, default: 0 },
} as const;

function answering<const Schema>(schema: Schema) {
  return { 200: schema, ...FAILURES } as const;
}

export function addPipelineRoutes(api: Api, engine: Engine, overview: Overview, conversations: Conversations): void {
  const run = (reply: FastifyReply, statements: Statement[], text = ''): ReturnType<typeof collect> =>
    collect(conversations, reply, { script: { text, directory: process.cwd() }, statements });

  api.post(
    '/v1/pipelines',
    {
      schema: {
        summary: 'Create a pipeline',
        body: fields({ sql: CREATION, start: FLAG }, 'sql'),
        response: { 201: PIPELINE, ...FAILURES },
      },
    },
    async ({ body: { sql, start } }, reply) => {
      const creation = creationIn(engine, sql);
      await run(reply, start ? [creation, startOf(nameIn(creation))] : [creation], sql);
      return reply.code(201).send(await overview.summary(overview.get(nameIn(creation))));
    },
  );

  api.post(
    '/v1/preview',
    {
      schema: {
        summary: 'Show the rows that a definition would load, and store nothing',
        body: fields({ sql: CREATION, limit: RECORDS }, 'sql'),
        response: answering(RESULTS),
      },
    },
    async ({ body: { sql, limit } }, reply) => run(reply, [previewOfNew(creationIn(engine, sql), limit)], sql),
  );

  api.post(
    `${ONE}/preview`,
    {
      schema: { summary: 'Preview a pipeline', params, body: fields({ limit: RECORDS }), response: answering(RESULTS) },
    },
    async ({ params, body }, reply) => run(reply, [previewOf(overview.get(params), body.limit)]),
  );

  const error_limit = {
    ...COUNT,
    minimum: -1,
    description: 'The bad records that it takes. -1 is any number.',
  } as const;
  api.post(
    `${ONE}/start`,
    { schema: { summary: 'Start a pipeline', params, body: fields({ error_limit }), response: answering(PIPELINE) } },
    async ({ params, body }, reply) => {
      await run(reply, [startOf(overview.get(params), body.error_limit)]);
      return overview.summary(overview.get(params));
    },
  );

  api.post(
    `${ONE}/stop`,
    {
      schema: {
        summary: 'Stop a pipeline, once it has committed what is in hand',
        params,
        response: answering(PIPELINE),
      },
    },
    async ({ params }, reply) => {
      await run(reply, [stopOf(overview.get(params))]);
      return overview.summary(overview.get(params));
    },
  );

  api.delete(
    ONE,
    { schema: { summary: 'Drop a pipeline', params, response: { 204: NOTHING, ...FAILURES } } },
    async ({ params }, reply) => {
      await run(reply, [dropOf(overview.get(params))]);
      return reply.code(204).send(null);
    },
  );

  addInspectionRoutes(api, engine, overview);
}

function addInspectionRoutes(api: Api, engine: Engine, overview: Overview): void {
  api.get(
    '/v1/pipelines',
    {
      config: READS,
      schema: { summary: 'List the pipelines', response: answering(record({ pipelines: listOf(PIPELINE) })) },
    },
    async () => ({ pipelines: await Promise.all(engine.pipelines.all().map((entry) => overview.summary(entry))) }),
  );

  const definition = {
    type: ['string', 'null'],
    description: 'Without secrets. Null for the read-only token.',
  } as const;
  api.get(
    ONE,
    {
      config: READS,
      schema: {
        summary: 'Inspect a pipeline',
        params,
        response: answering(record({ ...PIPELINE.properties, definition })),
      },
    },
    async ({ params, access }) => {
      const entry = overview.get(params);
      return { ...(await overview.summary(entry)), definition: access === 'full' ? overview.definition(entry) : null };
    },
  );

  api.get(
    `${ONE}/graph`,
    {
      config: READS,
      schema: { summary: 'Its stages, over the last five seconds', params, response: answering(GRAPH) },
    },
    async ({ params }) => overview.graph(overview.get(params)),
  );

  api.get(
    `${ONE}/history`,
    {
      config: READS,
      schema: {
        summary: 'Its throughput and lag, over the last fifteen minutes',
        params,
        querystring: fields({ since: { ...TIME, default: 0 } }),
        response: answering(HISTORY),
      },
    },
    async ({ params, query }) => ({
      interval_ms: SAMPLE_INTERVAL_MS,
      samples: overview.history(overview.get(params), query.since),
    }),
  );

  const lists = [
    ['files', 'Its rows of sys.pipeline_files, by name', fields({ ...PAGING, status: TEXT })],
    ['partitions', 'Its rows of sys.pipeline_partitions', fields(PAGING)],
    ['rejects', 'Its rows of sys.pipeline_errors, with the newest first', fields(PAGING)],
  ] as const;
  for (const [name, summary, querystring] of lists) {
    api.get(
      `${ONE}/${name}`,
      { config: READS, schema: { summary, params, querystring, response: answering(PAGE) } },
      async ({ params, query }) => overview.list(name, overview.get(params), query),
    );
  }
}
