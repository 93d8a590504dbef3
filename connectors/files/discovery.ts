import type { Entry, FileLedger } from './file-ledger.ts';
import type { FileStore, FileVersion } from './store.ts';

export interface Discovered {
  /** Entries to read, in order: files already begun, then new ones by name. */
  readonly due: readonly Entry[];
  /** Entries with unread bytes whose file is gone. */
  readonly vanished: readonly Entry[];
  readonly problems: readonly string[];
}

const byName = (left: FileVersion, right: FileVersion): number => (left.name < right.name ? -1 : 1);

/** Matches the files that a store has to the streams in the ledger. */
export class Discovery {
  private readonly store: FileStore;
  private readonly ledger: FileLedger;
  /** Entries that a full search has not found, and that need not be searched for again. */
  private readonly gone = new WeakSet<Entry>();

  constructor(store: FileStore, ledger: FileLedger) {
    this.store = store;
    this.ledger = ledger;
  }

  async sweep(): Promise<Discovered> {
    const { store, ledger, gone } = this;
    let listing = await store.list(false);
    let found = await this.recognise(listing.files);
    if (
      [...ledger.entries].some((entry) => entry.file.identity !== undefined && !found.has(entry) && !gone.has(entry))
    ) {
      listing = await store.list(true);
      found = await this.recognise(listing.files);
    }
    const due = this.adopt(listing.files, found);
    const vanished: Entry[] = [];
    for (const entry of listing.problems.length > 0 ? [] : ledger.entries) {
      if (found.has(entry)) continue;
      gone.add(entry);
      if (!entry.isBusy && (entry.status === 'PENDING' || entry.status === 'WAITING')) vanished.push(entry);
    }
    return { due, vanished, problems: listing.problems };
  }

  /** Looks at a few names. Gives undefined where only a sweep can tell what became of a file. */
  async look(names: readonly string[]): Promise<Discovered | undefined> {
    const { store, ledger } = this;
    const files = (await Promise.all(names.map((name) => store.stat(name)))).filter((file) => file !== undefined);
    const found = await this.recognise(files);
    const present = new Set(files.map(({ name }) => name));
    const isUnexplained = (name: string): boolean => {
      const entry = ledger.named(name);
      if (entry?.file.identity === undefined || found.has(entry) || this.gone.has(entry)) return false;
      return present.has(name) || entry.status !== 'LOADED';
    };
    return names.some(isUnexplained) ? undefined : { due: this.adopt(files, found), vanished: [], problems: [] };
  }

  /** Finds the entries whose own files these are, under their old names or new ones. */
  private async recognise(files: readonly FileVersion[]): Promise<Map<Entry, FileVersion>> {
    const { store, ledger } = this;
    const found = new Map<Entry, FileVersion>();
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
  private adopt(files: readonly FileVersion[], found: Map<Entry, FileVersion>): Entry[] {
    const { store, ledger } = this;
    const recognised = new Set(found.values());
    for (const [entry, file] of found) ledger.update(entry, file);
    for (const file of files.filter((each) => !recognised.has(each) && store.selects(each.name)).sort(byName)) {
      const entry = ledger.named(file.name) ?? ledger.add(file);
      ledger.update(entry, file);
      found.set(entry, file);
    }
    const due: Entry[] = [];
    for (const entry of found.keys()) {
      this.gone.delete(entry);
      if (entry.isDue) due.push(entry);
    }
    const isBegun = (entry: Entry): number => (ledger.placeOf(entry).position > 0 ? 0 : 1);
    return due.sort((left, right) => isBegun(left) - isBegun(right) || byName(left.file, right.file));
  }
}
