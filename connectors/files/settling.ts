import type { Entry } from './file-ledger.ts';
import type { FileVersion } from './store.ts';

/** A run that ends waits this many times for one file to be quiet, and then leaves it to the next run. */
const MOST_FINITE_WAITS = 3;
const MARGIN_MS = 20;

/** How long before `now` a file was last written. A time in the future says nothing, so first sight then counts. */
export function quietMs(entry: Entry, { modified }: FileVersion = entry.file, now = Date.now()): number {
  const isAhead = modified > Date.now();
  if (isAhead) entry.changedAt ??= now;
  return Math.max(0, now - Math.max(entry.changedAt ?? -Infinity, isAhead ? -Infinity : modified));
}

/** The files that are to be looked at again once they are quiet. */
export class Settling {
  private readonly timers = new Map<Entry, NodeJS.Timeout>();
  private readonly waits: Map<Entry, number> | undefined;
  private readonly onDue: (entry: Entry) => void;
  private isClosed = false;

  constructor(finite: boolean, onDue: (entry: Entry) => void) {
    this.waits = finite ? new Map() : undefined;
    this.onDue = onDue;
  }

  get size(): number {
    return this.timers.size;
  }

  /** Says whether it will wait for the file to have been quiet for `wantedMs`. */
  wait(entry: Entry, wantedMs: number): boolean {
    const waits = this.waits?.get(entry) ?? 0;
    if (waits >= MOST_FINITE_WAITS) return false;
    this.waits?.set(entry, waits + 1);
    this.delay(entry, Math.max(0, wantedMs - quietMs(entry)));
    return true;
  }

  delay(entry: Entry, milliseconds: number): void {
    const retry = (): void => {
      this.timers.delete(entry);
      this.onDue(entry);
    };
    if (!this.isClosed) this.timers.set(entry, setTimeout(retry, milliseconds + MARGIN_MS));
  }

  cancel(entry: Entry): void {
    clearTimeout(this.timers.get(entry));
    this.timers.delete(entry);
  }

  close(): void {
    this.isClosed = true;
    for (const timer of this.timers.values()) clearTimeout(timer);
  }
}
