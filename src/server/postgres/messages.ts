import { BackendMessageCode as Code } from 'pg-gateway';
import { Writer } from 'pg-protocol/dist/buffer-writer.js';
import { type Location, messageOf, PenstockError, StatementError } from '../../core/errors.ts';
import type { Json } from '../../core/json.ts';
import type { Fault, LogLevel } from '../../engine/protocol.ts';
import { Denied } from '../../engine/read-only/denied.ts';
import { type PgType, typeOf } from './types.ts';

export class PgError extends PenstockError {
  readonly sqlState: string;

  constructor(sqlState: string, message: string) {
    super(message);
    this.sqlState = sqlState;
  }
}

export interface Column {
  readonly name: string;
  readonly type: PgType;
  readonly isBinary: boolean;
}

const STATES: readonly (readonly [RegExp, string])[] = [
  [/syntax error|^Expected |is never closed/, '42601'],
  [/^Table .* does not exist/, '42P01'],
  [/column .* not found/i, '42703'],
  [/Function .* does not exist|^No function matches/, '42883'],
  [/already exists/, '42710'],
  [/^There is no /, '42704'],
  [/duplicate key/i, '23505'],
  [/^NOT NULL constraint/, '23502'],
  [/^CHECK constraint/, '23514'],
  [/^Could not convert/, '22P02'],
  [/transaction is aborted/, '25P02'],
  [/conflict/i, '40001'],
];
const STATE_OF_KIND = { denied: '42501', cancelled: '57014', mistake: undefined };

/** A list of format codes has none, one for all, or one for each. */
export function isBinaryAt(formats: readonly number[], index: number): boolean {
  return formats[formats.length === 1 ? 0 : index] === 1;
}

export function columnsOf(
  names: readonly string[],
  types: readonly string[] = [],
  formats: readonly number[] = [],
): Column[] {
  return names.map((name, index) => {
    const column = { name, type: typeOf(types[index]), isBinary: isBinaryAt(formats, index) };
    if (column.isBinary && !column.type.binary)
      throw new PgError('0A000', `Column ${name} is ${types[index]}, which can be sent only as text.`);
    return column;
  });
}

export function empty(code: number): Buffer {
  return new Writer(8).flush(code);
}

export function strings(code: number, ...texts: string[]): Buffer {
  return texts.reduce((writer, text) => writer.addCString(text), new Writer()).flush(code);
}

export function readyForQuery(transaction: 'open' | 'aborted' | undefined): Buffer {
  return new Writer(8)
    .addString(transaction ? { open: 'T', aborted: 'E' }[transaction] : 'I')
    .flush(Code.ReadyForQuery);
}

export function backendKey(key: Buffer): Buffer {
  return new Writer().add(key).flush(Code.BackendKeyData);
}

export function parameterDescription(oids: readonly number[]): Buffer {
  const writer = new Writer().addInt16(oids.length);
  for (const oid of oids) writer.addInt32(oid);
  return writer.flush(Code.ParameterDescriptionMessage);
}

export function rowDescription(columns: readonly Column[] | undefined): Buffer {
  if (!columns) return empty(Code.NoData);
  const writer = new Writer().addInt16(columns.length);
  for (const { name, type, isBinary } of columns)
    writer
      .addCString(name)
      .addInt32(0)
      .addInt16(0)
      .addInt32(type.oid)
      .addInt16(-1)
      .addInt32(-1)
      .addInt16(Number(isBinary));
  return writer.flush(Code.RowDescriptionMessage);
}

export function dataRow(columns: readonly Column[], row: readonly Json[]): Buffer {
  const writer = new Writer().addInt16(row.length);
  for (const [index, cell] of row.entries()) {
    const { type, isBinary } = columns[index];
    const bytes = cell !== null && isBinary ? type.binary?.write(cell) : undefined;
    if (cell === null) writer.addInt32(-1);
    else if (bytes) writer.addInt32(bytes.length).add(bytes);
    else writer.addInt32PrefixedString(type.text(cell));
  }
  return writer.flush(Code.DataRow);
}

function report(code: number, severity: string, sqlState: string, message: string, position?: number): Buffer {
  const fields = [`S${severity}`, `V${severity}`, `C${sqlState}`, `M${message.replaceAll('\0', ' ')}`];
  return strings(code, ...fields, ...(position ? [`P${position}`] : []), '');
}

export function notice(level: LogLevel, message: string): Buffer {
  const [severity, sqlState] = level === 'info' ? ['NOTICE', '00000'] : ['WARNING', '01000'];
  return report(Code.NoticeMessage, severity, sqlState, message);
}

/** In characters, from 1. */
function positionOf({ line, column }: Location, text: string): number {
  const above = text.split(/(?<=\n|\r(?!\n))/, line - 1).join('');
  return [...text.slice(0, above.length + column - 1)].length + 1;
}

export function errorOfFault({ kind, message, at }: Fault, text: string): Buffer {
  const sqlState = STATE_OF_KIND[kind] ?? STATES.find(([pattern]) => pattern.test(message))?.[1] ?? 'P0001';
  return report(
    Code.ErrorMessage,
    'ERROR',
    sqlState,
    message,
    kind === 'mistake' && at ? positionOf(at, text) : undefined,
  );
}

export function errorOf(error: unknown, text: string, severity = 'ERROR'): Buffer {
  const message = messageOf(error);
  if (error instanceof PgError || !(error instanceof PenstockError))
    return report(Code.ErrorMessage, severity, error instanceof PgError ? error.sqlState : '08P01', message);
  const at = error instanceof StatementError ? error.at : undefined;
  return errorOfFault({ kind: error instanceof Denied ? 'denied' : 'mistake', message, at }, text);
}

export function commandComplete(statement: string, hasRows: boolean, count: number): Buffer {
  const words = statement.slice(0, 200).toUpperCase();
  const written = words.startsWith('WITH') && !hasRows ? /\)\s*(INSERT|UPDATE|DELETE|MERGE)\b/i.exec(statement) : null;
  const verb = (written ?? (/^(\w*)/.exec(words) as RegExpExecArray))[1].toUpperCase();
  const object =
    /\b(TABLE|VIEW|INDEX|SCHEMA|SEQUENCE|TYPE|MACRO|FUNCTION|DATABASE|PIPELINES?|CONNECTION|STAGE|PIPE)\b/.exec(words);
  let tag = object && /^(CREATE|ALTER|DROP|START|STOP)$/.test(verb) ? `${verb} ${object[1]}` : verb;
  if (verb === 'INSERT') tag = `INSERT 0 ${count}`;
  else if (/^(UPDATE|DELETE|MERGE|COPY)$/.test(verb)) tag = `${verb} ${count}`;
  else if (hasRows) tag = `SELECT ${count}`;
  return strings(Code.CommandComplete, tag);
}
