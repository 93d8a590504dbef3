/** Adds up the time during which something holds. */
export class Stopwatch {
  private total = 0;
  private since: number | undefined;
  private pending = 0;

  get ms(): number {
    return this.total + (this.since === undefined ? 0 : performance.now() - this.since);
  }

  set(isRunning: boolean): void {
    if (isRunning === (this.since !== undefined)) return;
    this.total = this.ms;
    this.since = isRunning ? performance.now() : undefined;
  }

  /** Runs while any work that it was given is under way. */
  during<Result>(work: Promise<Result>): Promise<Result> {
    this.set(++this.pending > 0);
    return work.finally(() => this.set(--this.pending > 0));
  }
}

/** What one pipeline's stages have done in this process, and where their time went. */
export class Meter {
  bytesRead = 0;
  recordsExtracted = 0;
  recordsCommitted = 0;
  /** The bytes of the budget that it holds now. */
  credits = 0;
  /** The source has given all that it has, or is not being read. */
  readonly caughtUp = new Stopwatch();
  /** The source waits for credits. */
  readonly sourceBlocked = new Stopwatch();
  /** A worker has a job of its. */
  readonly extracting = new Stopwatch();
  /** Its share of the budget is spent, and only a commit can mend that. */
  readonly starved = new Stopwatch();
  /** A batch is being transformed and committed. */
  readonly loading = new Stopwatch();
  onCommit: (ms: number) => void = () => {};
  private readonly first: Reading;
  private last: Reading | undefined;

  constructor() {
    this.rest();
    this.first = readingOf(this);
  }

  /** Over its whole run, so far. */
  get rates(): Rates {
    return ratesBetween(this.first, this.last ?? readingOf(this));
  }

  end(): void {
    this.last = readingOf(this);
  }

  /** The run has not begun to read, has ended, or is about to start over. */
  rest(): void {
    this.credits = 0;
    this.caughtUp.set(true);
    for (const stopwatch of [this.sourceBlocked, this.starved, this.loading]) stopwatch.set(false);
  }
}

export function readingOf(meter: Meter) {
  return {
    ms: performance.now(),
    bytesRead: meter.bytesRead,
    recordsExtracted: meter.recordsExtracted,
    recordsCommitted: meter.recordsCommitted,
    caughtUp: meter.caughtUp.ms,
    sourceBlocked: meter.sourceBlocked.ms,
    extracting: meter.extracting.ms,
    starved: meter.starved.ms,
    loading: meter.loading.ms,
  };
}

export type Reading = ReturnType<typeof readingOf>;

/** How much each figure of a meter grew in a millisecond. For a stopwatch, that is the share of the time that it ran. */
export type Rates = (figure: Exclude<keyof Reading, 'ms'>) => number;

export function ratesBetween(before: Reading, after: Reading): Rates {
  return (figure) => (after[figure] - before[figure]) / Math.max(after.ms - before.ms, 1);
}
