import { Observable, type Subscriber, Subscription } from 'rxjs';
import { Failure } from '../../src/core/errors.ts';
import { Signal } from '../../src/core/signal.ts';
import type { ReadOutcome, SourceContext, SourceEvent, StreamRead } from '../../src/core/source.ts';
import { type Discovered, Discovery } from './discovery.ts';
import { type Entry, FileLedger } from './file-ledger.ts';
import { extendMark, type FileMark, NO_BYTES } from './mark.ts';
import { metadataOf } from './metadata.ts';
import { type Opening, openEntry, type Readable } from './opener.ts';
import type { FileOptions } from './options.ts';
import type { Piece } from './slices.ts';
import type { FileStore } from './store.ts';

const SETTLE_SECONDS = 30;
const FINITE_SETTLE_SECONDS = 2;
/** Files that are opened, and read up to their first slice, ahead of their turn. */
const OPENED_AHEAD = 16;
const LEAST_SWEEP_INTERVAL_MS = 2000;
/** Sweeps take one part in this many of the time, at most. */
const SWEEP_DUTY = 250;
const MOST_HINTS = 2000;

export function openFiles(store: FileStore, options: FileOptions, context: SourceContext): Observable<SourceEvent> {
  return new Observable((subscriber) => {
    new FileSource(store, options, context, subscriber).run().then(
      () => subscriber.complete(),
      (error: unknown) => subscriber.error(error),
    );
  });
}

/** One loop finds files and reads them, so that the ledger never changes under either. */
class FileSource {
  private readonly store: FileStore;
  private readonly options: FileOptions;
  private readonly context: SourceContext;
  private readonly subscriber: Subscriber<SourceEvent>;
  private readonly ledger: FileLedger;
  private readonly discovery: Discovery;
  private readonly settleMs: number;
  private readonly wake = new Signal();
  private readonly hints = new Set<string>();
  private readonly queue: Entry[] = [];
  private readonly openings: { entry: Entry; opening: Promise<Opening> }[] = [];
  private readonly timers = new Map<Entry, NodeJS.Timeout>();
  private readonly reported = new Set<string>();
  private queueStart = 0;
  private unfinishedReads = 0;
  private nextSweep = 0;
  private failure: Failure | undefined;

  constructor(store: FileStore, options: FileOptions, context: SourceContext, subscriber: Subscriber<SourceEvent>) {
    this.store = store;
    this.options = options;
    this.context = context;
    this.subscriber = subscriber;
    this.ledger = new FileLedger(context.ledger);
    this.discovery = new Discovery(store, this.ledger);
    this.settleMs = (options.settle_seconds ?? (context.finite ? FINITE_SETTLE_SECONDS : SETTLE_SECONDS)) * 1000;
  }

  async run(): Promise<void> {
    const { store, context, subscriber } = this;
    subscriber.add(() => this.wake.raise());
    const watching = context.finite
      ? Subscription.EMPTY
      : store.wakeUps(context.warn).subscribe((name) => this.hint(name));
    try {
      for (let hasEmitted = true; !subscriber.closed; ) {
        if (this.failure) throw this.failure;
        await this.discover();
        const next = this.takeOpening();
        if (next) {
          await this.handle(next.entry, await next.opening);
          hasEmitted = true;
          continue;
        }
        if (hasEmitted) subscriber.next({ kind: 'caught-up' });
        hasEmitted = false;
        if (context.finite && this.unfinishedReads + this.timers.size + this.hints.size === 0 && this.nextSweep > 0)
          return;
        await this.wake.wait(Math.min(this.nextSweep - Date.now(), 2 ** 30));
      }
    } finally {
      watching.unsubscribe();
      for (const timer of this.timers.values()) clearTimeout(timer);
      for (const { opening } of this.openings)
        opening.then((each) => (each.kind === 'readable' ? each.opened.close() : undefined)).catch(() => {});
    }
  }

  private hint(name: string | undefined): void {
    if (name === undefined || this.hints.size >= MOST_HINTS) this.nextSweep = 0;
    else this.hints.add(name);
    this.wake.raise();
  }

  private async discover(): Promise<void> {
    const names = [...this.hints];
    const isSweepDue = Date.now() >= this.nextSweep;
    if (!isSweepDue && names.length === 0) return;
    this.hints.clear();
    const { due, vanished, problems } = (!isSweepDue && (await this.discovery.look(names))) || (await this.sweep());
    for (const entry of due) this.enqueue(entry);
    for (const entry of vanished) {
      this.cancelTimer(entry);
      entry.isDue = true;
      this.report(
        entry,
        'VANISHED',
        `the file vanished with bytes unread, after ${this.ledger.placeOf(entry).position} of ${entry.file.size}`,
      );
    }
    if (this.context.finite && problems.length > 0) throw new Failure('fatal', problems[0]);
    for (const problem of problems.filter((each) => !this.reported.has(each))) {
      this.reported.add(problem);
      this.context.warn(problem);
    }
  }

  private async sweep(): Promise<Discovered> {
    const started = Date.now();
    this.nextSweep = Number.POSITIVE_INFINITY;
    const discovered = await this.discovery.sweep();
    if (this.context.finite && this.ledger.entries.size === 0 && discovered.problems.length === 0)
      this.context.warn(`no file matches ${this.store.label}`);
    const interval = Math.max(LEAST_SWEEP_INTERVAL_MS, (Date.now() - started) * SWEEP_DUTY);
    if (!this.context.finite) this.nextSweep = Math.min(this.nextSweep, Date.now() + interval);
    return discovered;
  }

  private enqueue(entry: Entry): void {
    if (entry.isBusy) return;
    this.cancelTimer(entry);
    entry.isBusy = true;
    this.queue.push(entry);
    if (entry.status !== 'PENDING' && entry.status !== 'CHANGED') this.ledger.setStatus(entry, 'PENDING');
  }

  private takeOpening(): { entry: Entry; opening: Promise<Opening> } | undefined {
    const { queue, openings } = this;
    while (openings.length < OPENED_AHEAD && this.queueStart < queue.length) {
      const entry = queue[this.queueStart++];
      entry.isDue = false;
      const opening = openEntry(this.store, this.ledger, entry, this.context);
      // Its failure is met when its turn comes.
      opening.catch(() => {});
      openings.push({ entry, opening });
    }
    if (this.queueStart === queue.length) this.queueStart = queue.length = 0;
    return openings.shift();
  }

  private async handle(entry: Entry, opening: Opening): Promise<void> {
    if (opening.kind === 'readable') return this.emit(entry, opening).finally(() => opening.opened.close());
    entry.isBusy = false;
    if (opening.kind === 'unreadable') this.report(entry, 'FAILED', opening.message);
    else if (opening.kind === 'rewritten') this.onRewritten(entry, opening.mayBeRefilling);
    else entry.isDue = true;
    if (entry.isDue) this.hint(entry.file.name);
  }

  private onRewritten(entry: Entry, mayBeRefilling: boolean): void {
    const { ledger } = this;
    // A rotated name passes from file to file.
    const isAnotherFile =
      ledger.wasRenamed(entry) && entry.file.identity !== (ledger.placeOf(entry).source as FileMark).identity;
    if (this.options.on_file_change === 'hold' && !isAnotherFile) {
      const message =
        'the file was rewritten after it was loaded, so it is held. Restore it, load the new content under another name, or state ON FILE CHANGE APPEND';
      if (entry.status !== 'CHANGED') this.report(entry, 'CHANGED', message);
      return;
    }
    // An upload of the same content again looks rewritten until it is complete.
    const isShort = entry.file.size < ledger.placeOf(entry).position;
    const patience = mayBeRefilling
      ? this.settleMs
      : isShort
        ? Math.min(this.settleMs, FINITE_SETTLE_SECONDS * 1000)
        : 0;
    if (entry.file.size === 0) ledger.setStatus(entry, 'LOADED');
    else if (this.quietMs(entry) < patience) this.retryAfter(entry, patience);
    else {
      ledger.setStatus(entry, 'LOADED', 'the file was rewritten, and its new content is another stream');
      this.enqueue(ledger.add(entry.file, entry));
    }
  }

  private async emit(entry: Entry, { opened, first, rest }: Readable): Promise<void> {
    const { context, subscriber } = this;
    const { file } = opened;
    if (file.name === entry.file.name && !entry.isDue) entry.file = file;
    entry.wantedSize ??= file.size;
    const isQuiet =
      Math.min(
        this.quietMs(entry),
        file.modified > Date.now() ? Number.POSITIVE_INFINITY : Date.now() - file.modified,
      ) >= this.settleMs;
    let isCancelled = false;
    const read: StreamRead = {
      streamId: entry.id,
      name: file.name,
      from: this.ledger.placeOf(entry),
      metadata: (key) => metadataOf(file, key),
      mark: (previous, bytes) =>
        extendMark(
          {
            ...((previous as FileMark | undefined) ?? NO_BYTES),
            identity: file.identity,
            supersedes: entry.supersedes,
          },
          bytes,
        ),
      cancel: () => {
        isCancelled = true;
      },
      finish: (outcome) => this.onFinished(entry, outcome),
    };
    this.unfinishedReads++;
    this.ledger.setStatus(entry, 'LOADING');

    for (let piece = first; ; piece = (await rest.next()).value as Piece) {
      const isFinal = piece.last === 'complete' && isQuiet && (piece === first || (await opened.isUnchanged()));
      if (piece.last === 'short') entry.isDue = true;
      const end = isFinal ? 'final' : piece.last || isCancelled ? 'open' : undefined;
      await context.credits.acquire(piece.bytes.length);
      subscriber.next({ kind: 'slice', read, bytes: piece.bytes, end });
      if (end || subscriber.closed) return;
    }
  }

  private onFinished(entry: Entry, { pending, problem }: ReadOutcome): void {
    const { context, ledger } = this;
    this.unfinishedReads--;
    entry.isBusy = false;
    if (problem) this.report(entry, problem.status, problem.message);
    else if (!pending) ledger.setStatus(entry, 'LOADED');
    else {
      ledger.setStatus(entry, 'WAITING', 'its last record may be incomplete, and waits until the file is quiet');
      // A finite run does not chase a writer: it waits only for the record that it found begun.
      if (!context.finite || ledger.placeOf(entry).position <= (entry.wantedSize ?? 0))
        this.retryAfter(entry, this.settleMs);
    }
    if (entry.isDue) this.hints.add(entry.file.name);
    this.wake.raise();
  }

  private report(entry: Entry, status: 'CHANGED' | 'FAILED' | 'VANISHED', message: string): void {
    this.ledger.setStatus(entry, status, message);
    if (status === 'FAILED' && this.context.failsOnBadFile)
      this.failure ??= new Failure('fatal', `${entry.file.name}: ${message}`);
    else this.context.warn(`${entry.file.name}: ${message}`);
  }

  /** A time of modification in the future says nothing, so the wait then counts from first sight. */
  private quietMs(entry: Entry): number {
    const now = Date.now();
    if (entry.file.modified > now) entry.changedAt ??= now;
    return now - (entry.changedAt ?? entry.file.modified);
  }

  /** Looks at the file again once it has been quiet for `quietMs`. */
  private retryAfter(entry: Entry, quietMs: number): void {
    if (this.subscriber.closed) return;
    const retry = (): void => {
      this.timers.delete(entry);
      entry.isDue = true;
      this.hint(entry.file.name);
    };
    this.timers.set(entry, setTimeout(retry, Math.max(0, quietMs - this.quietMs(entry)) + 20));
  }

  private cancelTimer(entry: Entry): void {
    clearTimeout(this.timers.get(entry));
    this.timers.delete(entry);
  }
}
