/** An error whose message is written for users, and is shown without a stack. */
export class PenstockError extends Error {}

export interface Location {
  readonly line: number;
  readonly column: number;
}

/** A mistake in a statement. */
export class StatementError extends PenstockError {
  readonly at: Location;

  constructor(message: string, at: Location) {
    super(message);
    this.at = at;
  }
}

/** A mistake that does not depend on the types of the input. */
export class UnknownName extends StatementError {}

/**
 * What the runtime does about a failure:
 * - `row`: some row of the batch caused it. Isolate that row and commit the others.
 * - `retry`: an outage. Nothing was written; back off and resume from the target's horizons.
 * - `altered`: a table's columns have changed. Nothing was written; plan again.
 * - `fenced`: a horizon had moved. Nothing was written; resume from the target's horizons.
 * - `unknown`: the commit may have happened. The target's horizons say whether it did.
 * - `fatal`: the pipeline stops.
 */
export type FailureKind = 'row' | 'retry' | 'altered' | 'fenced' | 'unknown' | 'fatal';

export class Failure extends PenstockError {
  readonly kind: FailureKind;

  constructor(kind: FailureKind, message: string, cause?: unknown) {
    super(message, { cause });
    this.kind = kind;
  }
}

/** A fault of one file, which does not keep the others from loading. Its message follows the file's name. */
export class UnreadableFile extends Error {}

const DISK_FULL = 'The disk is full.';
const WAREHOUSE_SHUT = 'The warehouse cannot be used until Penstock is started again, which loses nothing committed.';

export function isRowFailure(error: unknown): error is Failure {
  return error instanceof Failure && error.kind === 'row';
}

/** Whether an error says nothing of the data at hand: an outage, a conflict, a full disk or a fault of ours. */
export function isTransient(error: unknown): boolean {
  if (!(error instanceof Failure)) return !(error instanceof PenstockError);
  return (error.kind !== 'row' && error.kind !== 'fatal') || isDiskFull(error) || needsRestart(error.message);
}

export function messageOf(error: unknown): string {
  return error instanceof Error ? error.message : String(error);
}

/** The `code` that Node and most libraries put on their errors. */
export function codeOf(error: unknown): string | undefined {
  const code = (error as { code?: unknown } | undefined)?.code;
  return typeof code === 'string' ? code : undefined;
}

/** The failure for a full disk, if that is what a message from the system says. */
export function diskFull(message: string): Failure | undefined {
  if (!/No space left on device|Disk quota exceeded|File too large/i.test(message)) return undefined;
  return new Failure('fatal', `${DISK_FULL} Nothing committed is lost: free some space to go on. (${message})`);
}

/** It ends a run that would end anyway. A continuous one waits for room. */
export function isDiskFull(failure: Failure): boolean {
  return failure.message.startsWith(DISK_FULL);
}

/** DuckDB shuts a database for good after some faults, such as a checkpoint that finds the disk full. */
export function warehouseShut(cause: string): Failure {
  return new Failure('fatal', `${WAREHOUSE_SHUT} ${diskFull(cause)?.message ?? cause}`);
}

/** Whether a failure's message is that of `warehouseShut`. */
export function needsRestart(message: string | undefined): boolean {
  return message?.startsWith(WAREHOUSE_SHUT) === true;
}

export function fenced(): Failure {
  return new Failure('fenced', 'another writer has moved this pipeline on');
}
