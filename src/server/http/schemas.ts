import type { JsonSchemaToTsProvider } from '@fastify/type-provider-json-schema-to-ts';
import type {
  FastifyBaseLogger,
  FastifyInstance,
  RawReplyDefaultExpression,
  RawRequestDefaultExpression,
  RawServerDefault,
} from 'fastify';

/** Fastify, with its requests and replies typed by their schemas. */
export type Api = FastifyInstance<
  RawServerDefault,
  RawRequestDefaultExpression,
  RawReplyDefaultExpression,
  FastifyBaseLogger,
  JsonSchemaToTsProvider
>;

/** An object that has all of these. */
export function record<const Properties extends object>(properties: Properties) {
  return {
    type: 'object',
    properties,
    required: Object.keys(properties) as (keyof Properties & string)[],
    additionalProperties: false,
  } as const;
}

/** An object that has nothing else. */
export function fields<const Properties extends object, const Required extends string = never>(
  properties: Properties,
  ...required: Required[]
) {
  return { type: 'object', properties, required, additionalProperties: false } as const;
}

export function listOf<const Items>(items: Items) {
  return { type: 'array', items } as const;
}

export const TEXT = { type: 'string' } as const;
export const COUNT = { type: 'integer' } as const;
export const FLAG = { type: 'boolean' } as const;
export const TIME = { type: 'integer', description: 'Milliseconds since 1970.' } as const;
export const NOTHING = { type: 'null', description: 'Done.' } as const;
const SHARE = { type: 'number', minimum: 0, maximum: 1 } as const;
const STAGE_ID = { type: 'string', enum: ['source', 'extract', 'load'] } as const;

export const READS = { needs: 'read-only' } as const;

export const FAILURES = {
  '4xx': record({ error: fields({ message: TEXT, line: COUNT, column: COUNT }, 'message') }),
} as const;

/** The responses of a route that answers with something other than JSON. */
export function giving(mediaType: string): object {
  return { 200: { description: 'Done.', content: { [mediaType]: { schema: TEXT } } }, ...FAILURES };
}

export const RESULTS = record({
  results: listOf(
    record({
      columns: listOf(record({ name: TEXT, type: { type: ['string', 'null'], description: 'Null in a preview.' } })),
      rows: listOf(listOf({ description: 'Integers beyond 2^53, decimals, dates and times are strings.' })),
      truncated: { ...FLAG, description: 'There were more than max_rows.' },
    }),
  ),
  messages: listOf(record({ level: { type: 'string', enum: ['info', 'warning', 'error'] }, message: TEXT })),
});

export const PIPELINE = record({
  database: TEXT,
  name: TEXT,
  id: TEXT,
  status: { type: 'string', enum: ['CREATED', 'RUNNING', 'STOPPING', 'STOPPED', 'COMPLETED', 'FAILED'] },
  message: { type: ['string', 'null'], description: 'Why it failed, or the outage that it is waiting out.' },
  retrying: FLAG,
  mode: { type: 'string', enum: ['BATCH', 'CONTINUOUS'] },
  source: TEXT,
  format: TEXT,
  tables: listOf(TEXT),
  created_at: TIME,
  records_loaded: COUNT,
  records_filtered: COUNT,
  records_rejected: COUNT,
  files_done: COUNT,
  files_failed: COUNT,
  files_total: COUNT,
  lag: { ...COUNT, description: 'What the source is known to hold that is not yet committed.' },
  lag_unit: { type: 'string', enum: ['bytes', 'messages'] },
  records_per_second: COUNT,
  bytes_per_second: COUNT,
});

export const GRAPH = record({
  stages: listOf(
    record({
      id: STAGE_ID,
      label: TEXT,
      rate: { ...COUNT, description: 'Units a second.' },
      unit: { type: 'string', enum: ['bytes', 'records'] },
      busy: SHARE,
      blocked: { ...SHARE, description: 'Waiting for a later stage.' },
      idle: SHARE,
    }),
  ),
  tables: listOf(TEXT),
  bottleneck: { type: ['string', 'null'], enum: [...STAGE_ID.enum, null] },
  credits_bytes: { ...COUNT, description: 'Its part of the memory budget, now.' },
});

export const HISTORY = record({
  interval_ms: COUNT,
  samples: listOf(
    record({ at: TIME, records_per_second: COUNT, bytes_per_second: COUNT, rejects_per_second: COUNT, lag: COUNT }),
  ),
});

export const TOTALS = record({
  samples: listOf(
    record({ at: TIME, records_per_second: COUNT, rejects_per_second: COUNT, lag_bytes: COUNT, lag_messages: COUNT }),
  ),
});

export const SERVER = record({
  version: TEXT,
  read_only: { ...FLAG, description: 'Which token the request has.' },
  started_at: TIME,
  budget: record({ limit: COUNT, used: COUNT }),
});

export const PAGE = record({ total: COUNT, items: listOf({ type: 'object', additionalProperties: true }) });
