import type { FileLoad } from '../../src/core/removal.ts';
import { retractedSize } from '../../src/core/removal.ts';
import type { Checkpoint, Horizon } from '../../src/core/stream.ts';
import { type Entry, wasRenamed } from './file-ledger.ts';
import type { MarkOrigin } from './mark.ts';

function namesOf({ name, place }: Horizon): string[] {
  return [...((place.source as MarkOrigin | undefined)?.formerNames ?? []), name];
}

function include(index: Map<string, string[]>, key: string, streamId: string): void {
  const known = index.get(key);
  if (!known) index.set(key, [streamId]);
  else if (!known.includes(streamId)) known.push(streamId);
}

/** Tells whose rows bear a file's name. A row keeps the name that its file had when it loaded. */
export class Loads {
  private readonly checkpoints: ReadonlyMap<string, Checkpoint>;
  /** The streams that have or had each name. */
  private readonly byName = new Map<string, string[]>();
  private readonly byIdentity = new Map<string, string[]>();

  constructor(checkpoints: ReadonlyMap<string, Checkpoint>) {
    this.checkpoints = checkpoints;
    for (const [streamId, { horizon, note }] of checkpoints) {
      const identity = (horizon?.place.source as MarkOrigin | undefined)?.identity;
      if (identity !== undefined) include(this.byIdentity, identity, streamId);
      if (note) this.add(streamId, note.name);
      for (const name of horizon ? namesOf(horizon) : []) this.add(streamId, name);
    }
  }

  add(streamId: string, name: string): void {
    include(this.byName, name, streamId);
  }

  /** What is loaded of the file that has this name now, if anything, or why its rows cannot be told from others. */
  of(name: string, forerunners: readonly string[] = []): FileLoad | string | undefined {
    const isOwn = (streamId: string): boolean => this.nameNow(streamId) === name || forerunners.includes(streamId);
    const own = this.holding([...new Set([...(this.byName.get(name) ?? []), ...forerunners])]).filter(([id]) =>
      isOwn(id),
    );
    const names = [...new Set(own.flatMap(([, horizon]) => namesOf(horizon)))];
    for (const each of [name, ...names]) {
      const [other] =
        this.holding(this.byName.get(each)).find(([id, horizon]) => !isOwn(id) && namesOf(horizon).includes(each)) ??
        [];
      if (other)
        return `rows that are named ${each} are of the file that is now ${this.nameNow(other)}. Take that one out with RETRACT FILE, or forget it with DROP FILE`;
    }
    if (own.length === 0) return undefined;
    if (own.some(([streamId, horizon]) => namesOf(horizon).every((each) => wasRenamed(streamId, each))))
      return 'it was renamed, and the name that its first rows have is not known. Delete its rows, and forget it with DROP FILE';
    const loaded = own.reduce((sum, [, horizon]) => sum + horizon.loaded, 0);
    return { streamIds: own.map(([streamId]) => streamId), names, loaded };
  }

  /** What a stream takes the place of. One that has loaded anything has done so already. */
  before({ id, supersedes, file }: Entry): FileLoad | string | undefined {
    if (this.checkpoints.get(id)?.horizon) return undefined;
    if (supersedes === undefined) return this.of(file.name);
    // A restored target may hold a version from before the last, and under another name.
    const forerunners = this.checkpoints.has(supersedes) ? [supersedes] : this.byIdentity.get(file.identity ?? '');
    return this.of(file.name, forerunners);
  }

  private nameNow(streamId: string): string | undefined {
    const { note, horizon } = this.checkpoints.get(streamId) ?? {};
    return note?.name ?? horizon?.name;
  }

  private holding(streamIds: readonly string[] = []): [string, Horizon][] {
    return streamIds.flatMap((streamId): [string, Horizon][] => {
      const horizon = this.checkpoints.get(streamId)?.horizon;
      return horizon && retractedSize(horizon.place) === undefined ? [[streamId, horizon]] : [];
    });
  }
}
