import { diskFull, Failure, type FailureKind, messageOf, warehouseShut } from '../../src/core/errors.ts';

/** An error of DuckDB's, classed as the runtime needs it when it comes from a batch. */
export class DuckDbFailure extends Failure {
  /** The byte of the statement that it points at. */
  readonly position: number | undefined;

  constructor(kind: FailureKind, message: string, position?: number) {
    super(kind, message);
    this.position = position;
  }
}

/** Starts the message of a fault of ours inside a query, which DuckDB would blame on the row. */
export const STAGING_FAULT = 'Staging failed: ';

const ROW_TYPES = [
  'Constraint',
  'Conversion',
  'Invalid Input',
  'Out of Range',
  'Divide by Zero',
  'Decimal',
  'Not implemented',
  'Syntax',
];

function kindOf(type: string, message: string): FailureKind {
  if (message.startsWith(STAGING_FAULT)) return 'fatal';
  if (type === 'Out of Memory' || /could not allocate|failed to allocate|failed to pin/i.test(message)) return 'retry';
  if (/^Transaction/.test(type) && /altered/i.test(message)) return 'altered';
  // A key violation can surface as late as COMMIT.
  if (type === 'TransactionContext')
    return /constraint violat|duplicate key/i.test(message) ? 'row' : /conflict/i.test(message) ? 'fenced' : 'unknown';
  return ROW_TYPES.includes(type) ? 'row' : 'fatal';
}

/** Connections give their errors as JSON. Opening a database gives plain text. */
export function toFailure(error: unknown): Failure {
  const text = messageOf(error);
  let details: { exception_type?: string; exception_message?: string; position?: string } = {};
  try {
    details = JSON.parse(text.slice(text.indexOf('{"'), text.lastIndexOf('}') + 1));
  } catch {
    details = { exception_type: /^(.+?) Error: /.exec(text)?.[1] };
  }
  const message = (details.exception_message ?? text).replace(/\n\tCandidate functions:[\s\S]*/, '').trim();
  if (details.exception_type === 'FATAL') return warehouseShut(message);
  const full = ROW_TYPES.includes(details.exception_type ?? '') ? undefined : diskFull(message);
  if (full) return full;
  return new DuckDbFailure(
    kindOf(details.exception_type ?? '', message),
    message,
    details.position ? Number(details.position) : undefined,
  );
}
