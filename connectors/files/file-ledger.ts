import { hash } from 'node:crypto';
import { bytesBefore } from '../../src/core/files.ts';
import type { Ledger } from '../../src/core/source.ts';
import { type Checkpoint, type Place, START, type StreamStatus } from '../../src/core/stream.ts';
import type { MarkOrigin } from './mark.ts';
import type { FileVersion } from './store.ts';

/** A file's stream, and what is known of the file. */
export class Entry {
  readonly id: string;
  readonly supersedes: string | undefined;
  file: FileVersion;
  status: StreamStatus = 'PENDING';
  /** The version that is known to start with the bytes before the horizon. */
  verified: string | undefined = undefined;
  /** Whether `file` still has to be read, or read again. */
  isDue = true;
  /** A read of it is queued or unfinished. */
  isBusy = false;
  /** When it was last seen to change, by this process's clock. */
  changedAt?: number;
  /** Until then, growth is checked by the ends of the loaded bytes, and not by all of them. */
  trustedUntil?: number;
  /** It was costly to check, so it is not opened again until then. */
  restsUntil?: number;
  /** The size that it had when this run first opened it. */
  wantedSize: number | undefined = undefined;
  /** How often in a row it was not there to open, with no new version to explain it. */
  misses = 0;

  constructor(id: string, supersedes: string | undefined, file: FileVersion) {
    this.id = id;
    this.supersedes = supersedes;
    this.file = file;
  }
}

type Detail = { version: string; identity?: string; verified?: string; supersedes?: string; position: number };

/** Two writers that find the same file give it the same id, so only one of them can commit it. */
function idPrefix(name: string): string {
  return `${hash('sha256', name, 'buffer').toString('hex', 0, 12)}-`;
}

export function wasRenamed(streamId: string, name: string): boolean {
  return !streamId.startsWith(idPrefix(name));
}

export function isSameFile(left: FileVersion, right: FileVersion): boolean {
  return (
    left.version === right.version &&
    left.name === right.name &&
    left.identity === right.identity &&
    left.size === right.size
  );
}

function generationOf({ id }: Entry): number {
  return Number(id.slice(id.indexOf('-') + 1));
}

function restore(id: string, { horizon, note }: Checkpoint): Entry {
  const mark = horizon?.place.source as MarkOrigin | undefined;
  const position = horizon?.place.position ?? 0;
  const detail = note?.detail as Detail | undefined;
  // A note from before the last commit, or from after a backup was restored, proves nothing.
  const isCurrent = detail?.position === position;
  const isLoaded = isCurrent && note?.status === 'LOADED' && mark?.retracted === undefined;
  const isReported = isCurrent && note?.status === 'VANISHED';
  const seen =
    detail && note && detail.position >= position
      ? { name: note.name, identity: detail.identity }
      : { name: horizon?.name ?? '', identity: mark?.identity };
  const entry = new Entry(id, mark?.supersedes ?? detail?.supersedes, {
    name: seen.name,
    size: note?.size ?? bytesBefore(horizon?.place ?? START),
    modified: note?.modified ?? 0,
    version: detail?.version ?? '',
    identity: seen.identity,
  });
  // With its note lost, a file that is gone is not known to have had more in it.
  entry.status = isLoaded || !note ? 'LOADED' : isReported ? 'VANISHED' : 'PENDING';
  entry.verified = isCurrent ? detail.verified : undefined;
  entry.isDue = !isLoaded;
  return entry;
}

/** The files that a pipeline knows, by name and by identity. */
export class FileLedger {
  private readonly ledger: Ledger;
  private readonly byName = new Map<string, Entry>();
  private readonly byIdentity = new Map<string, Entry>();
  /** These ids are not used again, even once their streams are replaced and forgotten. */
  private readonly superseded: Set<string | undefined>;
  /** Those that a file could still turn out to be. */
  readonly entries = new Set<Entry>();

  constructor(ledger: Ledger) {
    this.ledger = ledger;
    const restored = Array.from(ledger.checkpoints, ([id, checkpoint]) => restore(id, checkpoint));
    this.superseded = new Set(restored.map(({ supersedes }) => supersedes));
    const unbegun: Entry[] = [];
    for (const entry of restored.sort((left, right) => generationOf(left) - generationOf(right))) {
      const { note, horizon } = ledger.checkpoints.get(entry.id) as Checkpoint;
      if (!note) this.setStatus(entry, 'LOADED');
      if (this.superseded.has(entry.id)) continue;
      if (horizon) this.index(entry);
      else unbegun.push(entry);
    }
    // Another writer may have met one of these under another name, and loaded it as that name's stream.
    for (const entry of unbegun) {
      const rival = this.identified(entry.file.identity);
      if (rival && this.placeOf(rival) !== START) ledger.note(entry.id, undefined);
      else this.index(entry);
    }
  }

  named(name: string): Entry | undefined {
    return this.byName.get(name);
  }

  identified(identity: string | undefined): Entry | undefined {
    return identity === undefined ? undefined : this.byIdentity.get(identity);
  }

  /** The ledger's own copy of a file, if it has one, so that a sweep does not hold a second of each. */
  known(file: FileVersion): FileVersion {
    const entry = this.named(file.name);
    // A restored entry lacks the time of creation, which only a read needs.
    return entry && isSameFile(entry.file, file) && (!entry.isDue || entry.file.created === file.created)
      ? entry.file
      : file;
  }

  placeOf({ id }: Entry): Place {
    return this.ledger.checkpoints.get(id)?.horizon?.place ?? START;
  }

  /** The names besides `name` that an entry's rows have. */
  formerNames({ id }: Entry, name: string): string[] | undefined {
    const horizon = this.ledger.checkpoints.get(id)?.horizon;
    if (!horizon) return undefined;
    const names = [...((horizon.place.source as MarkOrigin | undefined)?.formerNames ?? []), horizon.name];
    const others = names.filter((each) => each !== name);
    return others.length > 0 ? others : undefined;
  }

  bytesLoaded(entry: Entry): number {
    return bytesBefore(this.placeOf(entry));
  }

  wasRenamed({ id, file }: Entry): boolean {
    return wasRenamed(id, file.name);
  }

  /** Starts a stream for a file. */
  add(file: FileVersion, replaced?: Entry): Entry {
    const prefix = idPrefix(file.name);
    let generation = replaced ? generationOf(replaced) + 1 : 1;
    while (this.ledger.checkpoints.has(prefix + generation) || this.superseded.has(prefix + generation)) generation++;
    const entry = new Entry(prefix + generation, replaced?.id, file);
    if (replaced) {
      this.superseded.add(replaced.id);
      this.unindex(replaced);
      this.entries.delete(replaced);
    }
    this.index(entry);
    this.setStatus(entry, 'PENDING');
    return entry;
  }

  /** Records that an entry's file is now this one. */
  update(entry: Entry, file: FileVersion): void {
    const isMoved =
      entry.file.name !== file.name || entry.file.identity !== file.identity || this.named(file.name) !== entry;
    if (entry.file.version !== file.version) {
      entry.isDue = true;
      entry.misses = 0;
      if (entry.file.size !== file.size && entry.wantedSize !== undefined) entry.changedAt = Date.now();
    }
    if (isMoved) this.unindex(entry);
    if (!isSameFile(entry.file, file) || entry.isDue) entry.file = file;
    if (isMoved) this.index(entry);
  }

  setStatus(entry: Entry, status: StreamStatus, message?: string): void {
    const { name, size, modified, version, identity } = entry.file;
    const { verified, supersedes } = entry;
    const detail: Detail = { version, identity, verified, supersedes, position: this.placeOf(entry).position };
    entry.status = status;
    this.ledger.note(entry.id, { name, status, message, size, modified, detail });
  }

  private index(entry: Entry): void {
    this.entries.add(entry);
    this.byName.set(entry.file.name, entry);
    if (entry.file.identity !== undefined) this.byIdentity.set(entry.file.identity, entry);
  }

  private unindex(entry: Entry): void {
    const { name, identity } = entry.file;
    if (this.byName.get(name) === entry) this.byName.delete(name);
    if (identity !== undefined && this.byIdentity.get(identity) === entry) this.byIdentity.delete(identity);
  }
}
