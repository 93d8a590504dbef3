import { resolve } from 'node:path';
import { PassThrough } from 'node:stream';
import type { FromSchema } from 'json-schema-to-ts';
import type { Output } from '../../engine/protocol.ts';
import { send } from '../wire.ts';
import { collect } from './collect.ts';
import type { Conversations, Turn } from './conversations.ts';
import {
  type Api,
  COUNT,
  FAILURES,
  FLAG,
  fields,
  giving,
  listOf,
  NOTHING,
  READS,
  RESULTS,
  record,
  TEXT,
} from './schemas.ts';

const DEFAULT_ROWS = 1000;
const LINES = 'application/x-ndjson';

const REQUEST = fields(
  {
    sql: { ...TEXT, description: 'Statements, which run in order up to the first that fails.' },
    parameters: listOf({
      type: ['string', 'number', 'boolean', 'null'],
      minimum: Number.MIN_SAFE_INTEGER,
      maximum: Number.MAX_SAFE_INTEGER,
      description: 'The values of $1, $2 and so on. Give a larger number, or a decimal, as a string.',
    }),
    max_rows: { ...COUNT, minimum: 0, description: `Of each result. Unless set, ${DEFAULT_ROWS}, or all in a stream.` },
    session: { ...TEXT, description: 'An id from POST /v1/sessions.' },
    directory: { ...TEXT, description: 'What relative paths are resolved against. Unless set, the daemon’s folder.' },
    origin: { ...TEXT, description: 'The name of the script, for messages.' },
    sequential: { ...FLAG, description: 'A query first waits for the batch pipelines that the session started.' },
    until_idle: { ...FLAG, description: 'Pipelines that it starts load what their sources hold now, and end.' },
  },
  'sql',
);

export type SqlRequest = FromSchema<typeof REQUEST>;

/** A line of a streamed answer. The last one is the `result`. */
export type StreamLine = Output | { readonly kind: 'result'; readonly ok: boolean };

function turnOf(request: SqlRequest, maxRows: number | undefined): Turn {
  const { sql: text, directory = '.', parameters, session, origin, sequential, until_idle: untilIdle } = request;
  const given = parameters?.length ? parameters : undefined;
  return {
    session,
    script: { text, directory: resolve(directory), parameters: given, origin, sequential, untilIdle, maxRows },
  };
}

export function addSqlRoutes(api: Api, conversations: Conversations): void {
  api.post(
    '/v1/sql',
    { config: READS, schema: { summary: 'Run SQL', body: REQUEST, response: { 200: RESULTS, ...FAILURES } } },
    ({ body }, reply) => collect(conversations, reply, turnOf(body, body.max_rows ?? DEFAULT_ROWS)),
  );

  const description = 'One JSON object a line, whose `kind` is columns, rows, end, log or, last of all, result.';
  api.post(
    '/v1/sql/stream',
    {
      config: READS,
      schema: { summary: 'Run SQL, and stream its results', description, body: REQUEST, response: giving(LINES) },
    },
    async ({ body }, reply) => {
      const lines = new PassThrough();
      let isBegun = false;
      const write = (line: StreamLine): Promise<void> => {
        if (!isBegun) reply.type(LINES).send(lines);
        isBegun = true;
        return send<StreamLine>(lines, line);
      };
      await write({ kind: 'result', ok: await conversations.run(reply, turnOf(body, body.max_rows), write) });
      lines.end();
      return reply;
    },
  );

  api.post(
    '/v1/sessions',
    {
      config: READS,
      schema: {
        summary: 'Open a session, for transactions and USE across requests',
        response: { 201: record({ id: TEXT }), ...FAILURES },
      },
    },
    async ({ access }, reply) => reply.code(201).send({ id: await conversations.keep(access) }),
  );

  api.delete(
    '/v1/sessions/:id',
    {
      config: READS,
      schema: { summary: 'End a session', params: record({ id: TEXT }), response: { 204: NOTHING, ...FAILURES } },
    },
    async ({ params, access }, reply) => {
      await conversations.end(params.id, access);
      return reply.code(204).send(null);
    },
  );
}
