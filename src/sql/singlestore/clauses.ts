import { type Location, StatementError } from '../../core/errors.ts';
import type { Expression, Named, SetClause } from '../../core/expression.ts';
import type { RejectionKind } from '../../core/format.ts';
import { suggest } from '../../core/names.ts';
import type { Option } from '../statement.ts';
import { Text, Word } from '../tokens.ts';
import { CSV_CLAUSES } from './csv-clauses.ts';
import type { Cursor, Literal } from './cursor.ts';
import { readExpression } from './expression-parser.ts';
import { type Entry, readMapping } from './mapping.ts';

/** All that follows LOAD DATA, as it was written. */
export interface Clauses {
  readonly source: Named;
  readonly location: Literal;
  config?: Literal;
  credentials?: Literal;
  intervalMs?: number;
  readonly skipped: Set<RejectionKind>;
  replaces?: boolean;
  table?: readonly Named[];
  format?: Named;
  charset?: string;
  /** Options of the formats, under Penstock's names. */
  readonly csv: Option[];
  readonly avro: Option[];
  mapping?: readonly Entry[];
  assignments: readonly SetClause[];
  updates?: readonly SetClause[];
  where?: Expression;
}

/** Reads what follows a clause's opening words, which were at `at`. */
export type Clause = (cursor: Cursor, clauses: Clauses, at: Location) => void;

const SOURCES = ['S3', 'KAFKA', 'FS'];

const setting =
  <Key extends keyof Clauses>(key: Key, read: (cursor: Cursor) => Clauses[Key]): Clause =>
  (cursor, clauses) => {
    clauses[key] = read(cursor);
  };

const skipping =
  (...kinds: RejectionKind[]): Clause =>
  (_, { skipped }) => {
    for (const kind of kinds) skipped.add(kind);
  };

const refused =
  (message: string): Clause =>
  (_cursor, _clauses, at) => {
    throw new StatementError(message, at);
  };

function readAssignments(cursor: Cursor): SetClause[] {
  const assignments: SetClause[] = [];
  do {
    const column = cursor.column();
    if (!cursor.take(':=')) cursor.expect('=');
    assignments.push({ column, expression: readExpression(cursor) });
  } while (cursor.take(','));
  return assignments;
}

const noEffect: Clause = () => {};
const unusedCount: Clause = (cursor) => cursor.count();

/** The first whose words come next is taken. */
const CLAUSES: Readonly<Record<string, Clause>> = {
  CONFIG: setting('config', (cursor) => cursor.string()),
  CREDENTIALS: setting('credentials', (cursor) => cursor.string()),
  BATCH_INTERVAL: setting('intervalMs', (cursor) => cursor.count()),
  MAX_PARTITIONS_PER_BATCH: unusedCount,
  MAX_OFFSETS_PER_BATCH_PARTITION: unusedCount,
  MAX_RETRIES_PER_BATCH_PARTITION: unusedCount,
  RETRY_OPTIONS: (cursor) => cursor.string(),
  'RESOURCE POOL': (cursor) => cursor.label(),
  'ENABLE OUT_OF_ORDER OPTIMIZATION': noEffect,
  'DISABLE OUT_OF_ORDER OPTIMIZATION': noEffect,
  'ENABLE OFFSETS METADATA GC': noEffect,
  'DISABLE OFFSETS METADATA GC': noEffect,
  'STOP_ON_ERROR ON': noEffect,
  'STOP_ON_ERROR OFF': refused(
    'STOP_ON_ERROR OFF, which gives up on whole files, is not supported. SKIP ALL ERRORS sets the bad records aside.',
  ),
  'SKIP ALL ERRORS': skipping('parser', 'value', 'constraint', 'duplicate'),
  'SKIP PARSER ERRORS': skipping('parser'),
  'SKIP CONSTRAINT ERRORS': skipping('value', 'constraint'),
  'SKIP DUPLICATE KEY ERRORS': skipping('duplicate'),
  REPLACE: setting('replaces', () => true),
  'INTO TABLE': setting('table', (cursor) => cursor.separated('.')),
  'INTO PROCEDURE': refused('INTO PROCEDURE is not supported. Load INTO TABLE, and shape the rows with SET and WHERE.'),
  'WITH TRANSFORM': refused('WITH TRANSFORM is not supported. Shape the rows with SET and WHERE.'),
  'ON DUPLICATE KEY UPDATE': setting('updates', readAssignments),
  FORMAT: setting('format', (cursor) => cursor.label()),
  'SCHEMA REGISTRY': (cursor, { avro }, at) => {
    const { value } = cursor.string();
    avro.push({ name: 'schema_registry_url', value: /:\/\/|^\$\{/.test(value) ? value : `http://${value}`, at });
  },
  SCHEMA: (cursor, { avro }, at) => avro.push({ name: 'schema', value: cursor.string().value, at }),
  'CHARACTER SET': setting('charset', (cursor) => (cursor.is(Text) ? cursor.string().value : cursor.label().name)),
  ...CSV_CLAUSES,
  '(': setting('mapping', readMapping),
  SET: setting('assignments', readAssignments),
  WHERE: setting('where', readExpression),
};

/** The vendor's own examples put the clauses in several orders, so any is taken. */
export function readClauses(cursor: Cursor): Clauses {
  const source = { name: cursor.peek(), at: cursor.at };
  if (!SOURCES.some((name) => cursor.take(name)))
    cursor.fail('S3, KAFKA or FS, which are the sources that are supported');
  const clauses: Clauses = {
    source,
    location: cursor.string(),
    skipped: new Set(),
    csv: [],
    avro: [],
    assignments: [],
  };
  const seen = new Set<string>();
  while (cursor.peek()) {
    const { at } = cursor;
    const opening = Object.keys(CLAUSES).find((words) => cursor.take(words)) ?? failAtClause(cursor);
    CLAUSES[opening](cursor, clauses, at);
    if (seen.has(opening))
      throw new StatementError(`${opening === '(' ? 'The list of columns' : opening} is given twice.`, at);
    seen.add(opening);
  }
  return clauses;
}

function failAtClause(cursor: Cursor): never {
  const openings = Object.keys(CLAUSES);
  const begun = openings.filter((words) => words.startsWith(`${cursor.peek()} `));
  if (begun.length > 0) cursor.fail(begun.join(' or '));
  const hint = cursor.is(Word)
    ? suggest(cursor.peek(), [...new Set(openings.map((words) => words.split(' ')[0]))])
    : '';
  throw new StatementError(
    `Expected a clause of CREATE PIPELINE that is supported.${hint.includes('?') ? hint : ''}`,
    cursor.at,
  );
}
