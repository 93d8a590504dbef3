import { countAlike, type Span } from '../core/part.ts';
import { Signal } from '../core/signal.ts';
import type { Account } from './credits.ts';
import type { Extracted } from './extract.ts';

/** Small commits cost CPU, so under a backlog a batch grows to this weight, or this age. */
const BATCH_BYTES = 64 * 1024 * 1024;
const OLDEST_MS = 1000;
/** A target that stores rows in groups is given this many at a time, if they weigh less. */
const GROUPS_PER_BATCH = 2;
/** The target stores each group on one thread, so a batch may grow to this weight where that gives it its groups. */
const GROUPED_BATCH_BYTES = 112 * 1024 * 1024;

export interface Batching {
  readonly groupRows?: number;
  /** The target would rather have few, large commits, and no more than one in this time. */
  readonly paceMs: number;
  /** The source ends, and may be waiting for a commit to do so. */
  readonly finite: boolean;
}

/** Gathers parts into batches: at once when the source is caught up, and large ones when it is not. */
export class Batcher {
  private readonly account: Account;
  private readonly groupRows: number;
  private readonly paceMs: number;
  private readonly finite: boolean;
  private readonly wake = new Signal();
  private readonly queue: Span[] = [];
  private weight = 0;
  private rows = 0;
  /** How many of the queued spans came before the source last caught up. */
  private urgent = 0;
  private since = 0;
  private takenAt = 0;
  private isEnded = false;
  /** The batch that was last given. */
  private given: { readonly rows: number; readonly loadingMs: number } | undefined;

  constructor(account: Account, { groupRows = Number.POSITIVE_INFINITY, paceMs, finite }: Batching) {
    this.paceMs = paceMs;
    this.finite = finite;
    this.account = account;
    this.groupRows = groupRows;
    account.meter.caughtUp.set(false);
    account.onStarved = () => this.wake.raise();
  }

  get isEmpty(): boolean {
    return this.queue.length === 0;
  }

  add(event: Extracted): void {
    const { meter } = this.account;
    meter.caughtUp.set(event.kind === 'caught-up');
    if (event.kind === 'caught-up') this.urgent = this.queue.length;
    else {
      if (this.queue.length === 0) this.since = Date.now();
      this.queue.push({ part: event, from: event.skipped ?? 0, to: event.records.count });
      this.weight += event.weight;
      const rows = event.records.count - (event.skipped ?? 0);
      this.rows += rows;
      meter.recordsExtracted += rows;
    }
    this.wake.raise();
  }

  /** No more parts will come. Those in hand are still given. */
  end(): void {
    this.isEnded = true;
    this.account.meter.caughtUp.set(true);
    this.wake.raise();
  }

  /** Resolves with the next batch, or with undefined after the last. Asking says that the one before is committed. */
  async next(): Promise<Span[] | undefined> {
    const { queue } = this;
    this.noteCommitted();
    for (;;) {
      if (queue.length === 0 && this.isEnded) return undefined;
      const patience = this.deadline() - Date.now();
      const isPressed = this.isEnded || patience <= 0;
      const isLarge = this.weight >= this.mostWeight() || this.rows >= this.groupRows * GROUPS_PER_BATCH;
      if (queue.length > 0 && (isPressed || isLarge || this.account.isStarved)) return this.take(isPressed);
      await this.wake.wait(queue.length > 0 ? patience : undefined);
    }
  }

  private noteCommitted(): void {
    const { given } = this;
    const { meter } = this.account;
    this.given = undefined;
    meter.loading.set(false);
    if (!given?.rows) return;
    meter.recordsCommitted += given.rows;
    meter.onCommit(meter.loading.ms - given.loadingMs);
  }

  private mostWeight(): number {
    const ofGroup = (this.weight / this.rows) * this.groupRows;
    const wanted = [ofGroup * GROUPS_PER_BATCH, ofGroup].find((weight) => weight < GROUPED_BATCH_BYTES) ?? 0;
    return wanted > BATCH_BYTES ? Math.min(wanted * 1.1, GROUPED_BATCH_BYTES) : BATCH_BYTES;
  }

  private deadline(): number {
    const { paceMs } = this;
    if (this.urgent === 0) return this.since + Math.max(OLDEST_MS, paceMs);
    return this.finite || this.rows === 0 ? 0 : this.takenAt + paceMs;
  }

  /** Takes whole groups of rows, unless `isPressed` and all that is queued fits. */
  private take(isPressed: boolean): Span[] {
    const { queue, groupRows } = this;
    let count = 0;
    let rows = 0;
    const alike = countAlike(queue);
    for (let weight = 0, most = this.mostWeight(); count < alike && weight < most; count++) {
      weight += queue[count].part.weight;
      rows += queue[count].to - queue[count].from;
    }
    // A group that the engine decodes would be decoded whole for each batch that had some of it.
    const isEncoded = queue.slice(0, count).some(({ part }) => part.encoded);
    const takesAll =
      rows < groupRows ||
      (isPressed && count === queue.length) ||
      (count === alike && alike < queue.length) ||
      isEncoded;
    // A whole number of pairs keeps two threads equally busy.
    const unit = rows < groupRows * GROUPS_PER_BATCH ? groupRows : groupRows * GROUPS_PER_BATCH;
    const wanted = takesAll ? rows : rows - (rows % unit);
    let excess = rows - wanted;
    while (excess > 0 && excess >= queue[count - 1].to - queue[count - 1].from) {
      excess -= queue[count - 1].to - queue[count - 1].from;
      count--;
    }
    const spans = queue.splice(0, count);
    if (excess > 0) {
      const last = spans[count - 1];
      spans[--count] = { ...last, to: last.to - excess };
      queue.unshift({ ...last, from: last.to - excess });
    }
    for (const { part } of spans.slice(0, count)) this.weight -= part.weight;
    this.rows -= wanted;
    this.urgent = Math.max(0, this.urgent - count);
    this.since = Date.now();
    if (wanted > 0) this.takenAt = this.since;
    const { loading } = this.account.meter;
    this.given = { rows: wanted, loadingMs: loading.ms };
    loading.set(true);
    return spans;
  }
}
