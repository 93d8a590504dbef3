import type { IToken } from 'chevrotain';
import { PenstockError, StatementError } from '../../core/errors.ts';
import type { Dialect } from '../dialect.ts';
import type { UnplacedStatement } from '../statement.ts';
import { AtName, locationOf, Name, Text } from '../tokens.ts';
import { inspectWarehouseStatement } from '../warehouse-statement.ts';
import { readCopy } from './copy.ts';
import { Cursor } from './cursor.ts';
import { readOrigin, withSettings } from './origin.ts';
import { specOfPipe } from './pipe.ts';
import { inspectQuery } from './query.ts';
import { checked } from './settings.ts';
import type { ObjectType } from './statement.ts';

const TYPES: readonly ObjectType[] = ['connection', 'stage', 'file format'];

type Reader = (cursor: Cursor, text: string) => UnplacedStatement | undefined;

function takeType(cursor: Cursor, suffix = ''): ObjectType | undefined {
  return TYPES.find((type) => cursor.take(type.toUpperCase() + suffix));
}

function readCreate(cursor: Cursor, text: string): UnplacedStatement | undefined {
  const orReplace = cursor.take('OR REPLACE');
  const type = takeType(cursor);
  if (type) {
    const creating = { orReplace, ifNotExists: cursor.take('IF NOT EXISTS'), name: cursor.name() };
    return { kind: 'stage', action: 'create', type, ...creating, settings: cursor.settings() };
  }
  if (cursor.take('PIPE')) {
    const pipe = { orReplace, ifNotExists: cursor.take('IF NOT EXISTS'), name: cursor.pipe() };
    const options = checked('PIPE', cursor.settings(), { auto_ingest: 'flag', comment: 'text', comments: 'text' });
    cursor.expect('AS COPY INTO');
    const starts = options.auto_ingest !== false;
    return { kind: 'stage', action: 'create-pipe', ...pipe, starts, copy: readCopy(cursor, text) };
  }
  if (!cursor.take('PIPELINE')) return undefined;
  const ifNotExists = cursor.take('IF NOT EXISTS');
  const pipeline = cursor.is(Name) ? cursor.pipe() : undefined;
  if (!pipeline || !cursor.take('AS COPY INTO')) return undefined;
  return { kind: 'create-pipeline', pipeline, orReplace, ifNotExists, spec: specOfPipe(readCopy(cursor, text)) };
}

function readDrop(cursor: Cursor): UnplacedStatement | undefined {
  const type = takeType(cursor);
  if (!type && !cursor.take('PIPE')) return undefined;
  const ifExists = cursor.take('IF EXISTS');
  return type
    ? { kind: 'stage', action: 'drop', type, name: cursor.name(), ifExists }
    : { kind: 'drop-pipeline', pipelines: [cursor.pipe()], ifExists };
}

function readAlter(cursor: Cursor): UnplacedStatement | undefined {
  if (!cursor.take('PIPE')) return undefined;
  const pipeline = cursor.pipe();
  cursor.expect('SET');
  if (cursor.peek() !== 'PIPE_EXECUTION_PAUSED') cursor.fail('PIPE_EXECUTION_PAUSED');
  const { pipe_execution_paused: isPaused } = checked('PIPE', cursor.settings(), { pipe_execution_paused: 'flag' });
  return isPaused ? { kind: 'stop-pipeline', pipeline } : { kind: 'start-pipeline', pipeline };
}

function readShow(cursor: Cursor): UnplacedStatement | undefined {
  if (cursor.take('PIPES')) return { kind: 'show', view: 'pipelines' };
  const type = takeType(cursor, 'S');
  return type && { kind: 'stage', action: 'show', type };
}

function readDescribe(cursor: Cursor): UnplacedStatement | undefined {
  const type = takeType(cursor);
  return type && cursor.is(Name) ? { kind: 'stage', action: 'show', type, name: cursor.name() } : undefined;
}

function readList(cursor: Cursor): UnplacedStatement {
  if (!cursor.is(AtName) && !cursor.is(Text)) cursor.fail('a stage such as @name');
  const [origin, others] = withSettings(readOrigin(cursor), cursor.settings());
  checked('LIST', others, { pattern: 'text' });
  return { kind: 'stage', action: 'list', origin };
}

/** It is DuckDB's own, but also clears what COPY remembers of the table. */
function readTruncate(cursor: Cursor, text: string): UnplacedStatement {
  cursor.take('TABLE');
  const table = cursor.table();
  cursor.index = cursor.tokens.length;
  return { kind: 'stage', action: 'truncate', table, inner: inspectWarehouseStatement(cursor.tokens, text) };
}

const READERS = new Map<string, Reader>([
  ['CREATE', readCreate],
  ['DROP', readDrop],
  ['ALTER', readAlter],
  ['SHOW', readShow],
  ['DESC', readDescribe],
  ['DESCRIBE', readDescribe],
  ['LIST', readList],
  ['TRUNCATE', readTruncate],
  [
    'COPY',
    (cursor, text) =>
      cursor.take('INTO') ? { kind: 'stage', action: 'copy', copy: readCopy(cursor, text) } : undefined,
  ],
]);

function parse(tokens: IToken[], text: string): UnplacedStatement | undefined {
  const cursor = new Cursor(tokens, 1);
  try {
    const statement = READERS.get(cursor.peek(-1))?.(cursor, text);
    if (statement) cursor.end();
    return statement ?? inspectQuery(tokens);
  } catch (error) {
    const isUnplaced = error instanceof PenstockError && !(error instanceof StatementError);
    throw isUnplaced ? new StatementError(error.message, locationOf(tokens[0])) : error;
  }
}

export const databend: Dialect = { parse };
