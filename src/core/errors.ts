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

/**
 * What the runtime does about a failure:
 * - `row`: some row of the batch caused it. Isolate that row and commit the others.
 * - `retry`: an outage. Nothing was written; back off and resume from the target's horizons.
 * - `fenced`: a horizon had moved. Nothing was written; resume from the target's horizons.
 * - `unknown`: the commit may have happened. The target's horizons say whether it did.
 * - `fatal`: the pipeline stops.
 */
export type FailureKind = 'row' | 'retry' | 'fenced' | 'unknown' | 'fatal';

export class Failure extends PenstockError {
  readonly kind: FailureKind;

  constructor(kind: FailureKind, message: string, cause?: unknown) {
    super(message, { cause });
    this.kind = kind;
  }
}

/** A fault of one file, which does not keep the others from loading. Its message follows the file's name. */
export class UnreadableFile extends Error {}

export function isRowFailure(error: unknown): error is Failure {
  return error instanceof Failure && error.kind === 'row';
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
  return new Failure(
    'fatal',
    `The disk is full. Nothing committed is lost: free some space and run again. (${message})`,
  );
}
