import type { Part, Span } from '../core/part.ts';
import type { FileColumn, FileLoad } from '../core/removal.ts';
import type { ReadOutcome } from '../core/source.ts';
import type { Account } from './credits.ts';
import type { FanOut } from './fan-out.ts';

/** A new version waits in memory, outside the budget, since credits would only come back at its commit. */
const MOST_MEBIBYTES = 256;
const TOO_LARGE = `its records take more than ${MOST_MEBIBYTES} MiB, which is the most that is replaced in one transaction. After RETRACT FILE it loads in several`;

/** Keeps the records of a rewritten file back until it has them all, and commits them alone. Others pass through. */
export class Replacer {
  private readonly fanOut: FanOut;
  private readonly account: Account;
  private readonly columns: readonly FileColumn[];
  /** Of one read: a source of files ends each before it begins the next. */
  private held: Part[] = [];
  private weight = 0;

  constructor(fanOut: FanOut, account: Account, columns: readonly FileColumn[]) {
    this.fanOut = fanOut;
    this.account = account;
    this.columns = columns;
  }

  /** Gives the parts that passed through and are done with. */
  async commit(spans: readonly Span[]): Promise<Part[]> {
    const done: Part[] = [];
    const passing: Span[] = [];
    const flush = async (): Promise<void> => {
      if (passing.length > 0) done.push(...(await this.fanOut.commit(passing.splice(0))));
    };
    for (const span of spans) {
      const { part } = span;
      const { replaces } = part.read;
      if (!replaces) passing.push(span);
      else if (span.to === part.records.count) {
        await flush();
        this.keep(part);
        if (part.outcome) await this.finish(part, part.outcome, replaces);
      }
    }
    await flush();
    return done;
  }

  private get isTooLarge(): boolean {
    return this.weight > MOST_MEBIBYTES * 1024 * 1024;
  }

  private keep(part: Part): void {
    this.held.push(part);
    this.weight += part.weight;
    this.account.release(part.weight);
    if (!this.isTooLarge) return;
    part.read.cancel();
    this.free();
  }

  private async finish({ read }: Part, outcome: ReadOutcome, old: FileLoad): Promise<void> {
    let fault = this.isTooLarge ? TOO_LARGE : outcome.problem?.message;
    if (fault === undefined && !outcome.pending && !read.isCutShort) {
      const spans = this.held.map((part) => ({ part, from: 0, to: part.records.count }));
      fault = await this.fanOut.replace(spans, { ...old, columns: this.columns, forgets: true });
    }
    this.free();
    this.weight = 0;
    const message = `the file was rewritten, and its old rows stay: ${fault}`;
    read.finish({ ...outcome, problem: fault === undefined ? undefined : { status: 'FAILED', message } });
  }

  private free(): void {
    for (const part of this.held) part.free();
    this.held = [];
  }
}
