import type { Entry } from './file-ledger.ts';
import type { Opening } from './opening.ts';

export interface Turn {
  readonly entry: Entry;
  readonly opening: Promise<Opening>;
}

/** The files that wait to be read. The first few are opened, and a little of each is read, ahead of their turn. */
export class ReadQueue {
  private readonly ahead: number;
  private readonly open: (entry: Entry) => Promise<Opening>;
  private readonly waiting: Entry[] = [];
  private readonly opened: Turn[] = [];
  private start = 0;

  constructor(ahead: number, open: (entry: Entry) => Promise<Opening>) {
    this.ahead = ahead;
    this.open = open;
  }

  get isEmpty(): boolean {
    return this.waiting.length + this.opened.length === 0;
  }

  add(entry: Entry): void {
    this.waiting.push(entry);
  }

  take(): Turn | undefined {
    const { waiting, opened } = this;
    while (opened.length < this.ahead && this.start < waiting.length) {
      const entry = waiting[this.start++];
      entry.isDue = false;
      const opening = this.open(entry);
      // Its failure is met when its turn comes.
      opening.catch(() => {});
      opened.push({ entry, opening });
    }
    // Shifting a long array copies it, so those taken are dropped many at a time.
    if (this.start * 2 >= waiting.length) {
      waiting.splice(0, this.start);
      this.start = 0;
    }
    return opened.shift();
  }

  close(): void {
    for (const { opening } of this.opened)
      opening.then((each) => ('opened' in each ? each.opened.close() : undefined)).catch(() => {});
  }
}
