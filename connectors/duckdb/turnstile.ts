export type Leave = () => void;

/** One of two kinds of work that must not overlap. Many of one kind run together. */
export class Side {
  private readonly own: Set<Promise<void>>;
  private readonly others: ReadonlySet<Promise<void>>;

  constructor(own: Set<Promise<void>>, others: ReadonlySet<Promise<void>>) {
    this.own = own;
    this.others = others;
  }

  get isBusy(): boolean {
    return this.own.size > 0;
  }

  /** Waits for the other side's work that came first. */
  async enter(): Promise<Leave> {
    let end: Leave;
    const ended = new Promise<void>((resolve) => {
      end = resolve;
    });
    this.own.add(ended);
    await Promise.all(this.others);
    return () => {
      this.own.delete(ended);
      end();
    };
  }

  async during<Result>(work: () => Promise<Result>): Promise<Result> {
    const leave = await this.enter();
    return work().finally(leave);
  }
}

export function turnstile(): [Side, Side] {
  const [first, second] = [new Set<Promise<void>>(), new Set<Promise<void>>()];
  return [new Side(first, second), new Side(second, first)];
}
