import { loosenHeap } from '../core/heap.ts';
import type { Credits } from '../core/source.ts';
import { Meter } from './meter.ts';

/** What a slice costs besides its bytes, so that tiny files are bounded too. */
const SLICE_OVERHEAD_BYTES = 16 * 1024;

/** Each part has a fixed cost, and large ones leave the cache and unsettle the collector. */
const PART_BYTES = 5000 * 1024;
const SLICE_SIZES = [2048, 1024, 512, 320].map((kibibytes) => (kibibytes - 24) * 1024);

/** The memory that all pipelines together may hold between reading and committing. */
export class Budget {
  readonly accounts = new Set<Account>();
  limit: number;
  used = 0;

  constructor(limit: number) {
    this.limit = limit;
  }

  /**
   * Half of it is reserved, in equal parts, so that no run can take another's. The other half is
   * for whoever needs it, up to an equal share of the whole among the runs that hold any.
   */
  hasRoomFor({ charged }: Account): boolean {
    const reserved = this.limit / 2 / this.accounts.size;
    if (charged < reserved) return true;
    let common = 0;
    let active = 0;
    for (const account of this.accounts) {
      common += Math.max(0, account.charged - reserved);
      if (account.isActive) active++;
    }
    return common < this.limit / 2 && charged < this.limit / active;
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
  meter = new Meter();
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

  get charged(): number {
    return this.reading + this.held;
  }

  get isActive(): boolean {
    return this.held > 0;
  }

  private get hasRoom(): boolean {
    return !this.isActive || this.budget.hasRoomFor(this);
  }

  acquire(bytes: number): Promise<void> {
    return this.wait(bytes + SLICE_OVERHEAD_BYTES);
  }

  /** Resolves when more may be extracted from bytes that are already paid for. */
  room(): Promise<void> {
    return this.wait(undefined);
  }

  refund(bytes: number): void {
    this.adjust(-bytes - SLICE_OVERHEAD_BYTES, 0);
  }

  scanned(bytes: number): void {
    this.meter.bytesRead += bytes;
    this.refund(bytes);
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
    this.meter.rest();
    // The others' shares have grown.
    this.budget.change(0);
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
    const { isStarved, meter } = this;
    meter.credits = this.charged;
    meter.sourceBlocked.set(this.waiters.some(({ bytes }) => bytes !== undefined));
    meter.starved.set(isStarved);
    if (isStarved) this.onStarved();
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
    this.meter.credits = this.charged;
    this.budget.change(reading + held);
  }
}
