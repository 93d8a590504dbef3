import { Failure } from '../core/errors.ts';
import { plural } from '../core/names.ts';
import { NO_RECORDS } from '../core/stream.ts';
import type { Commit } from '../core/target.ts';
import { describeRejected } from './ranges.ts';

// Neither one bad file nor a trickle of bad messages may stop a pipeline, so it takes both the count and the time.
const MOST_RECORDS = 100_000;
const LONGEST_MS = 10 * 60_000;
/** A backlog can fill a disk in less than that time. */
const MOST_BYTES = 2 ** 30;

/** The records that one target has rejected since it last loaded or filtered any. */
export class RejectStreak {
  private readonly pipeline: string;
  private records = 0;
  private bytes = 0;
  private since = 0;

  constructor(pipeline: string) {
    this.pipeline = pipeline;
  }

  /** Takes a commit that is done, and ends the run if the streak has grown too long. */
  take({ advances, rejected }: Pick<Commit, 'advances' | 'rejected'>): void {
    if (advances.some(({ from = NO_RECORDS, to }) => to.loaded + to.filtered > from.loaded + from.filtered)) {
      this.records = this.bytes = 0;
      return;
    }
    if (rejected.length === 0) return;
    if (this.records === 0) this.since = Date.now();
    this.records += rejected.length;
    for (const { raw, message } of rejected) this.bytes += raw.length + message.length;
    if (this.bytes < MOST_BYTES && (this.records < MOST_RECORDS || Date.now() - this.since < LONGEST_MS)) return;
    const { pipeline } = this;
    throw new Failure(
      'fatal',
      `Paused after rejecting ${plural(this.records, 'record')} in a row, which are all kept. The last: ${describeRejected(rejected[rejected.length - 1])}. Mend the definition with CREATE OR REPLACE, then run REPLAY PIPELINE ${pipeline} ERRORS and START PIPELINE ${pipeline}. To go on as it is and never pause, run START PIPELINE ${pipeline} ERROR LIMIT -1.`,
    );
  }
}
