import { Observable, type Subscriber } from 'rxjs';
import { Failure } from '../../src/core/errors.ts';
import type { FileLoad } from '../../src/core/removal.ts';
import { Signal } from '../../src/core/signal.ts';
import type { SourceContext, SourceEvent } from '../../src/core/source.ts';
import { type Discovered, Discovery, type Hints } from './discovery.ts';
import { type Entry, FileLedger, isSameFile } from './file-ledger.ts';
import { type FileOutcome, FileRead } from './file-read.ts';
import { Loads } from './loads.ts';
import { openEntry } from './opener.ts';
import type { Held, Obstacle, Opening, Pass } from './opening.ts';
import type { FileOptions } from './options.ts';
import { ReadQueue } from './read-queue.ts';
import type { Order } from './sequence.ts';
import { quietMs, Settling } from './settling.ts';
import type { FileStore, StoreContext, WakeUp } from './store.ts';
import { Verdicts } from './verdicts.ts';

const MOST_HINTS = 50_000;
/** Each file in a commit costs memory in the target too, which credits do not count. */
const FILES_PER_COMMIT = 1000;
const MOST_MISSES = 3;
const LONGEST_TIMEOUT_MS = 2 ** 30;

export interface FileSettings {
  readonly options: FileOptions;
  /** The full name of PREFIX, with a separator at its end. */
  readonly root: string;
  readonly sequence: Order;
  /** Called for each subscription. */
  createStore(context: StoreContext): FileStore;
}

export function openFiles(settings: FileSettings, context: SourceContext): Observable<SourceEvent> {
  return new Observable((subscriber) => {
    new FileSource(settings, context, subscriber).run().then(
      () => subscriber.complete(),
      (error: unknown) => subscriber.error(error),
    );
  });
}

/** One loop finds files and reads them, so that the ledger never changes under either. */
class FileSource {
  private readonly store: FileStore;
  private readonly root: string;
  private readonly context: SourceContext;
  private readonly subscriber: Subscriber<SourceEvent>;
  private readonly ledger: FileLedger;
  private readonly discovery: Discovery;
  private readonly queue: ReadQueue;
  private readonly settling: Settling;
  private readonly verdicts: Verdicts;
  /** Only with ON FILE CHANGE REPLACE. */
  private readonly loads: Loads | undefined;
  private readonly wake = new Signal();
  private hints: Hints = new Map();
  private unfinishedReads = 0;
  private nextSweep = 0;
  private failure: unknown;

  constructor(settings: FileSettings, context: SourceContext, subscriber: Subscriber<SourceEvent>) {
    const store = settings.createStore(context);
    this.store = store;
    this.root = settings.root;
    this.context = context;
    this.subscriber = subscriber;
    this.ledger = new FileLedger(context.ledger);
    this.loads = settings.options.on_file_change === 'replace' ? new Loads(context.ledger.checkpoints) : undefined;
    // An emptied file has no horizon, so nothing else shows that a restore has brought its old rows back.
    if (this.loads) for (const entry of this.ledger.entries) entry.isDue ||= this.loads.before(entry) !== undefined;
    this.discovery = new Discovery(store, this.ledger, settings.sequence);
    const reads = { ...context, compression: settings.options.compression_method, isWanted: () => !subscriber.closed };
    this.queue = new ReadQueue(store.concurrency, (entry) => {
      const place = this.ledger.placeOf(entry);
      return openEntry(store, { entry, place, furthest: context.furthestOf?.(entry.id) ?? place, context: reads });
    });
    this.settling = new Settling(context.finite, (entry) => this.lookAgain(entry));
    this.verdicts = new Verdicts({
      context,
      options: settings.options,
      isImmutable: store.isImmutable,
      ledger: this.ledger,
      settling: this.settling,
      enqueue: (entry) => this.enqueue(entry),
      fail: (failure) => this.fail(failure),
    });
  }

  async run(): Promise<void> {
    const { store, context, subscriber, queue, settling, wake } = this;
    subscriber.add(() => {
      wake.raise();
      settling.close();
      queue.close();
      store.close?.();
    });
    if (!context.finite) {
      const error = (reason: unknown): void => this.fail(reason);
      subscriber.add(store.wakeUps(context.warn).subscribe({ next: (wakeUp) => this.hint(wakeUp), error }));
    }
    for (let sinceCaughtUp = 1, nextDiscovery = 0; !subscriber.closed; ) {
      if (this.failure) throw this.failure;
      const started = performance.now();
      if (queue.isEmpty || started >= nextDiscovery) {
        await this.discover();
        // Under a flood of new files, reading still gets half of the time.
        nextDiscovery = 2 * performance.now() - started;
      }
      const isFull = sinceCaughtUp >= FILES_PER_COMMIT || this.unfinishedReads >= 2 * FILES_PER_COMMIT;
      const next = subscriber.closed || isFull ? undefined : queue.take();
      if (next) {
        await this.handle(next.entry, await next.opening);
        sinceCaughtUp++;
        continue;
      }
      if (sinceCaughtUp > 0) subscriber.next({ kind: 'caught-up' });
      sinceCaughtUp = 0;
      if (!queue.isEmpty && this.unfinishedReads < 2 * FILES_PER_COMMIT) continue;
      const isSettled = this.unfinishedReads + settling.size + this.hints.size === 0 && this.nextSweep > 0;
      if (context.finite && isSettled && !this.failure) return;
      await wake.wait(Math.min(this.nextSweep - Date.now(), LONGEST_TIMEOUT_MS));
    }
  }

  private fail(reason: unknown): void {
    this.failure ??= reason;
    this.wake.raise();
  }

  private hint(wakeUp: WakeUp): void {
    if (wakeUp === undefined || this.hints.size >= MOST_HINTS) this.nextSweep = 0;
    else if (typeof wakeUp === 'string') this.hints.set(wakeUp, undefined);
    else this.hints.set(wakeUp.name, wakeUp);
    this.wake.raise();
  }

  private lookAgain(entry: Entry): void {
    entry.isDue = true;
    this.hint(entry.file.name);
  }

  private async discover(): Promise<void> {
    const { hints } = this;
    const isSweepDue = Date.now() >= this.nextSweep;
    if (!isSweepDue && hints.size === 0) return;
    this.hints = new Map();
    const { due, vanished } = (!isSweepDue && (await this.discovery.look(hints))) || (await this.sweep());
    for (const entry of due) this.enqueue(entry);
    for (const entry of vanished) this.verdicts.onVanished(entry);
  }

  private async sweep(): Promise<Discovered> {
    const { context, store, discovery } = this;
    const started = Date.now();
    this.nextSweep = Number.POSITIVE_INFINITY;
    const discovered = await discovery.sweep();
    this.verdicts.onListed(discovered.problems);
    if (context.finite) {
      if (this.ledger.entries.size === 0) context.warn(`no file matches ${store.label}`);
      discovery.takesNewFiles = false;
    } else this.nextSweep = Math.min(this.nextSweep, Date.now() + store.sweepIntervalMs(Date.now() - started));
    return discovered;
  }

  private enqueue(entry: Entry): void {
    this.loads?.add(entry.id, entry.file.name);
    if (entry.isBusy) return;
    this.settling.cancel(entry);
    const restMs = (entry.restsUntil ?? 0) - Date.now();
    entry.isBusy = restMs <= 0;
    if (entry.isBusy) this.queue.add(entry);
    else this.settling.delay(entry, restMs);
    if (entry.status !== 'PENDING' && entry.status !== 'CHANGED') this.ledger.setStatus(entry, 'PENDING');
  }

  private async handle(entry: Entry, opening: Opening): Promise<void> {
    this.loads?.add(entry.id, entry.file.name);
    if (!('opened' in opening)) return this.passOver(entry, opening);
    try {
      const old = this.replacedBy(entry);
      if (typeof old === 'string') return this.passOver(entry, { kind: 'unreadable', message: old });
      if (old && !this.meet(entry, opening)) {
        entry.isBusy = false;
        this.verdicts.onUnsettled(entry);
        return entry.isDue ? this.lookAgain(entry) : undefined;
      }
      const finding = opening.kind === 'readable' ? opening : await opening.examine();
      if (finding.kind === 'readable') return await this.emit(entry, opening, finding.pass, old);
      if (finding.kind !== 'damaged') return this.passOver(entry, finding);
      const isQuiet = this.meet(entry, opening) && (await opening.opened.isUnchanged());
      entry.isBusy = false;
      this.verdicts.onDamaged(entry, finding.message, isQuiet);
      if (entry.isDue) this.lookAgain(entry);
    } finally {
      await opening.opened.close();
    }
  }

  /** What a stream that has loaded nothing yet takes the place of, or why it cannot load. */
  private replacedBy(entry: Entry): FileLoad | string | undefined {
    const old = this.loads?.before(entry);
    return old && this.context.onlyAdds
      ? 'the file was rewritten, and only a pipeline that is defined in SQL can replace its rows'
      : old;
  }

  private passOver(entry: Entry, opening: Obstacle): void {
    entry.isBusy = false;
    if (opening.kind === 'unreadable') this.verdicts.onUnreadable(entry, opening.message);
    else if (opening.kind === 'retracted') this.verdicts.onRetracted(entry);
    else if (opening.kind === 'rewritten') this.verdicts.onRewritten(entry, opening.mayBeRefilling);
    else {
      entry.isDue = true;
      if (++entry.misses > MOST_MISSES)
        throw new Failure('retry', `${entry.file.name} is listed, but is not there to read`);
    }
    if (entry.isDue) this.lookAgain(entry);
  }

  /** Takes in the version that was opened, and says whether it had been quiet by then. */
  private meet(entry: Entry, { opened, openedAt }: Held): boolean {
    // Where they are the same, the ledger's own strings are kept, so that it holds no copies.
    if (opened.file.name === entry.file.name && !entry.isDue && !isSameFile(opened.file, entry.file))
      entry.file = opened.file;
    entry.wantedSize ??= opened.file.size;
    return quietMs(entry, opened.file, openedAt) >= this.verdicts.settleMs;
  }

  private async emit(entry: Entry, held: Held, pass: Pass, replaces?: FileLoad): Promise<void> {
    const { opened } = held;
    const isQuiet = this.meet(entry, held);
    const file = isSameFile(opened.file, entry.file) ? entry.file : opened.file;
    const version = this.store.isImmutable ? file.version : undefined;
    const read = new FileRead({
      streamId: entry.id,
      file,
      root: this.root,
      from: this.ledger.placeOf(entry),
      origin: {
        identity: file.identity,
        version,
        supersedes: entry.supersedes,
        formerNames: this.ledger.formerNames(entry, file.name),
        ...pass.marking,
      },
      replaces,
      isQuiet,
      subscriber: this.subscriber,
      onFinished: (outcome) => this.onFinished(entry, outcome, isQuiet || held.kind === 'readable'),
    });
    entry.misses = 0;
    this.unfinishedReads++;
    if (!pass.isBrief) this.ledger.setStatus(entry, 'LOADING');
    await pass.emit(read);
  }

  private onFinished(entry: Entry, outcome: FileOutcome, isSettled: boolean): void {
    this.unfinishedReads--;
    entry.isBusy = false;
    if (outcome.isInterrupted) entry.isDue = true;
    this.verdicts.onRead(entry, outcome, isSettled);
    if (entry.isDue) this.lookAgain(entry);
    this.wake.raise();
  }
}
