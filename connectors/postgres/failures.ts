import { DatabaseError } from 'pg';
import { codeOf, Failure, type FailureKind, messageOf } from '../../src/core/errors.ts';
import type { RejectionKind } from '../../src/core/format.ts';
import { isTlsRefusal } from '../../src/core/tls.ts';

/**
 * Outages: of the connection, a standby that is read-only, a conflict between transactions, a lack of disk,
 * memory or connections, a lock that is not had in time, a shutdown or cancellation, and the server's own I/O.
 */
const OUTAGE = /^(08(?!P01)|25006|25P0[34]|40(?!002)|53|55006|55P03|57|58(?!P01)|72)/;

/**
 * What is no fault of a row, as a pattern that PostgreSQL reads too. A trigger may raise any code, so the rest
 * is taken for a refusal. 2200H is a sequence that has run out, and 22P04 a fault in the format of COPY.
 */
export const NOT_A_REFUSAL = '^(0|2200H|22P04|2[4568BDF]|3|40(?!002)|42|53|54(?!000)|55|57|58|72|F0|HV|XX)';

/** The parsers of some types report a bad value as a syntax error or an internal one. */
export const OF_A_PARSER = '^(42601|XX000)';
const PARSERS = /^(lwgeom|gserialized|geography|hstore|ltree|ltxtquery|tsvector|tsquery|jsonpath|cube|seg)/;
/** Our side gave up on the login or on TLS. */
const HANDSHAKE = /^SASL|does not support SSL|establishing an SSL connection/;
const LONGEST_MESSAGE = 1000;

export class PostgresFailure extends Failure {
  /** Undefined unless the server sent it. */
  readonly sqlState: string | undefined;

  constructor(kind: FailureKind, message: string, cause: unknown) {
    super(kind, message);
    this.sqlState = cause instanceof DatabaseError ? cause.code : undefined;
  }
}

export function sqlStateOf(error: unknown): string | undefined {
  return error instanceof PostgresFailure ? error.sqlState : undefined;
}

export function rejectionKindOf(sqlState: string): RejectionKind {
  if (sqlState === '23505') return 'duplicate';
  return /^(22|42|54|XX)/.test(sqlState) ? 'value' : 'constraint';
}

export function withDetail(message: string, detail: string | undefined): string {
  return (detail ? `${message}: ${detail.replace(/\.$/, '')}` : message).slice(0, LONGEST_MESSAGE);
}

function kindOf(error: unknown, mayBlameRows: boolean): FailureKind {
  if (!(error instanceof DatabaseError))
    return isTlsRefusal(codeOf(error) ?? '') || HANDSHAKE.test(messageOf(error)) ? 'fatal' : 'retry';
  const { code = '', file = '' } = error;
  if (OUTAGE.test(code)) return 'retry';
  const isRefusal = !new RegExp(NOT_A_REFUSAL).test(code) || (new RegExp(OF_A_PARSER).test(code) && PARSERS.test(file));
  return isRefusal && mayBlameRows ? 'row' : 'fatal';
}

/** `mayBlameRows` is for a statement that writes the user's rows. */
export function toFailure(error: unknown, connection: string, mayBlameRows = false): Failure {
  if (error instanceof Failure) return error;
  const kind = kindOf(error, mayBlameRows);
  const detail = error instanceof DatabaseError ? error.detail : undefined;
  // A host with several addresses fails with an empty message.
  const message = withDetail(messageOf(error) || String(codeOf(error)), detail);
  return new PostgresFailure(kind, kind === 'row' ? message : `Connection ${connection}: ${message}`, error);
}
