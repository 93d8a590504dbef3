import { loosenHeap } from '../core/heap.ts';
import type { Credits } from '../core/source.ts';

/** What a slice costs besides its bytes, so that tiny files are bounded too. */
const SLICE_OVERHEAD_BYTES = 16 * 1024;

/** Each part has a fixed cost, and large ones leave the cache and unsettle the collector. */
const PART_BYTES = 5000 * 1024;
const SLICE_SIZES = [2048, 1024, 512, 320].map((kibibytes) => (kibibytes - 24) * 1024);

/** The memory that all pipelines together may hold between reading and committing. */
export class Budget {
  readonly accounts = new Set<Account>();
  readonly limit: number;
  used = 0;

  constructor(limit: number) {
    this.limit = limit;
  }

  change(bytes: number): void {
    this.used += bytes;
    for (const account of this.accounts) account.review();
  }
}

interface Waiter {
  readonly bytes: number | undefined;
  readonly resume: () => void;
}

/**
 * One run's share of the budget. A request is granted whole as soon as there is any room, and
 * always to a run that holds nothing, so neither a large record nor a blocked neighbour can stall it.
 */
export class Account implements Credits {
  /** Called when a request has to wait for the budget, which only a commit can mend. */
  onStarved: () => void = () => {};
  sliceBytes = SLICE_SIZES[2];
  private readonly budget: Budget;
  private readonly slicesAhead: number;
  private waiters: Waiter[] = [];
  /** Slices not yet scanned, and parts not yet committed. */
  private reading = 0;
  private held = 0;
  private isClosed = false;

  /** `slicesAhead` keeps a source from spending the whole budget before any of it is extracted. */
  constructor(budget: Budget, slicesAhead: number) {
    this.budget = budget;
    this.slicesAhead = slicesAhead;
    budget.accounts.add(this);
  }

  get isStarved(): boolean {
    return this.waiters.length > 0 && !this.hasRoom;
  }

  private get hasRoom(): boolean {
    return this.budget.used < this.budget.limit || this.held === 0;
  }

  acquire(bytes: number): Promise<void> {
    return this.wait(bytes + SLICE_OVERHEAD_BYTES);
  }

  /** Resolves when more may be extracted from bytes that are already paid for. */
  room(): Promise<void> {
    return this.wait(undefined);
  }

  refund(bytes: number): void {
    this.scanned(bytes);
  }

  scanned(bytes: number): void {
    this.adjust(-bytes - SLICE_OVERHEAD_BYTES, 0);
  }

  /** Charges a part of `weight` bytes, made from `read` bytes of a stream. */
  hold(weight: number, read: number): void {
    if (weight * 2 > PART_BYTES) loosenHeap();
    const smallest = SLICE_SIZES[SLICE_SIZES.length - 1];
    if (read * 2 > smallest)
      this.sliceBytes = SLICE_SIZES.find((size) => (size * weight) / read <= PART_BYTES) ?? smallest;
    this.adjust(0, weight);
  }

  release(bytes: number): void {
    this.adjust(0, -bytes);
  }

  /** Gives everything back. Those who wait go on, and find that they have been unsubscribed. */
  close(): void {
    this.adjust(-this.reading, -this.held);
    this.isClosed = true;
    this.budget.accounts.delete(this);
    this.review();
  }

  review(): void {
    if (this.waiters.length === 0) return;
    this.waiters = this.waiters.filter(({ bytes, resume }) => {
      if (!this.isClosed) {
        if (!this.hasRoom || (bytes !== undefined && this.reading >= this.slicesAhead * this.sliceBytes)) return true;
        this.reading += bytes ?? 0;
        this.budget.used += bytes ?? 0;
      }
      resume();
      return false;
    });
    if (this.isStarved) this.onStarved();
  }

  private wait(bytes: number | undefined): Promise<void> {
    return new Promise((resume) => {
      this.waiters.push({ bytes, resume });
      this.review();
    });
  }

  private adjust(reading: number, held: number): void {
    if (this.isClosed) return;
    this.reading += reading;
    this.held += held;
    this.budget.change(reading + held);
  }
}
