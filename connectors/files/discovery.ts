import { concurrently } from './concurrently.ts';
import type { Entry, FileLedger } from './file-ledger.ts';
import type { Order } from './sequence.ts';
import type { FileStore, FileVersion, ListingProblem } from './store.ts';

export interface Discovered {
  /** Entries to read, in order: files already begun, then the others as the source sorts them. */
  readonly due: readonly Entry[];
  /** Entries that were still to be read, and whose file is gone. */
  readonly vanished: readonly Entry[];
  readonly problems: readonly ListingProblem[];
}

/** Names to look at, each with its file where that has just been seen. */
export type Hints = Map<string, FileVersion | undefined>;

type Found = Map<Entry, FileVersion>;

const MOST_LISTINGS = 4;

/** Matches the files that a store has to the streams in the ledger. */
export class Discovery {
  /** Whether a file with no stream is given one. */
  takesNewFiles = true;
  private readonly store: FileStore;
  private readonly ledger: FileLedger;
  private readonly sequence: Order;
  /** Entries that a full search has not found, and that need not be searched for again. */
  private readonly gone = new WeakSet<Entry>();

  constructor(store: FileStore, ledger: FileLedger, sequence: Order) {
    this.store = store;
    this.ledger = ledger;
    this.sequence = sequence;
  }

  /** `missed` are the entries that the listings just before have not found. */
  async sweep(missed: readonly Set<Entry>[] = []): Promise<Discovered> {
    const { store, ledger, gone } = this;
    const { files, problems } = await store.list((file) => ledger.known(file));
    const found = await this.recognise(files, new Map());
    const unfound = (): Entry[] => [...ledger.entries].filter((entry) => !found.has(entry));
    if (store.listOthers && unfound().some((entry) => !gone.has(entry)))
      await this.recognise((await store.listOthers()).files, found);
    // A listing takes time, and a file that is renamed meanwhile may be in it under neither name. So it must be missed twice.
    const doubted = this.perhapsRenamed(unfound(), files);
    if (missed.length + 1 < MOST_LISTINGS && doubted.some((entry) => !missed.at(-1)?.has(entry)))
      return this.sweep([...missed, new Set(doubted)]);
    const due = this.adopt(files, found);
    const unknown = problems.filter(({ file }) => file !== 'missing');
    const missing = unfound().filter(({ file }) => !unknown.some(({ place }) => file.name.startsWith(place)));
    for (const entry of missing) gone.add(entry);
    return { due, vanished: missing.filter((entry) => this.isAwaited(entry)), problems };
  }

  /** Looks at a few names. Gives undefined where only a sweep can tell what became of a file. */
  async look(hints: Hints): Promise<Discovered | undefined> {
    const { store, ledger } = this;
    const files = await concurrently([...hints], store.concurrency, ([name, file]) => file ?? store.stat(name));
    const found = await this.recognise(files, new Map());
    const unfound = [...hints.keys()].flatMap((name) => ledger.named(name) ?? []).filter((entry) => !found.has(entry));
    if (this.perhapsRenamed(unfound, files).length > 0) return undefined;
    const due = this.adopt(files, found);
    return { due, vanished: unfound.filter((entry) => !found.has(entry) && this.isAwaited(entry)), problems: [] };
  }

  /** Those that it would be harmful to take for gone: they have bytes unread, or one of `files` has their name. */
  private perhapsRenamed(unfound: readonly Entry[], files: readonly FileVersion[]): Entry[] {
    const sought = unfound.filter((entry) => entry.file.identity !== undefined && !this.gone.has(entry));
    const present = new Set(sought.length > 0 ? files.map(({ name }) => name) : []);
    return sought.filter(({ file, status }) => present.has(file.name) || status !== 'LOADED');
  }

  /** Adds the entries whose own files these are, under their old names or new ones. */
  private async recognise(files: readonly FileVersion[], found: Found): Promise<Found> {
    const { store, ledger } = this;
    for (const file of files) {
      const named = ledger.named(file.name);
      const entry = named && named.file.identity === file.identity ? named : ledger.identified(file.identity);
      if (!entry) continue;
      // A file that is still under its old name has been linked, not renamed.
      const isLink = entry.file.name !== file.name && (await store.stat(entry.file.name))?.identity === file.identity;
      if (!isLink && (!found.has(entry) || store.selects(file.name))) found.set(entry, file);
    }
    return found;
  }

  /** Gives every other selected file the stream that last had its name, or a new one. */
  private adopt(files: readonly FileVersion[], found: Found): Entry[] {
    const { ledger, sequence } = this;
    const recognised = new Set(found.values());
    for (const [entry, file] of found) ledger.update(entry, file);
    for (const file of files) {
      if (recognised.has(file) || !this.selects(file.name)) continue;
      const entry =
        ledger.named(file.name) ?? (this.takesNewFiles && sequence.hasTimes(file) ? ledger.add(file) : undefined);
      if (!entry) continue;
      ledger.update(entry, file);
      found.set(entry, file);
    }
    const due: Entry[] = [];
    for (const entry of found.keys()) {
      this.gone.delete(entry);
      if (entry.isDue && this.isWanted(entry)) due.push(entry);
    }
    const sorted = sequence.sort(due);
    return [...sorted.filter((entry) => this.isBegun(entry)), ...sorted.filter((entry) => !this.isBegun(entry))];
  }

  private selects(name: string): boolean {
    return this.store.selects(name) && this.sequence.hasName(name);
  }

  /** An earlier definition may have taken files that this one leaves out. A file is followed through renames. */
  private isWanted(entry: Entry): boolean {
    if (!this.selects(entry.file.name)) return this.ledger.wasRenamed(entry);
    return this.isBegun(entry) || this.sequence.hasTimes(entry.file);
  }

  private isBegun(entry: Entry): boolean {
    return this.ledger.placeOf(entry).position > 0;
  }

  private isAwaited(entry: Entry): boolean {
    return !entry.isBusy && (entry.status === 'PENDING' || entry.status === 'WAITING') && this.isWanted(entry);
  }
}
