import { restrainHeap } from '../core/heap.ts';
import type { Ledger } from '../core/source.ts';
import type { Checkpoint, Horizon, StreamNote } from '../core/stream.ts';
import type { Advance } from '../core/target.ts';
import type { Store } from './store.ts';

const NOTE_DELAY_MS = 250;
/** LevelDB holds a batch in memory several times over. */
const CHANGES_AT_ONCE = 2000;

function prefixOf(pipelineId: string): string {
  return `stream/${pipelineId}/`;
}

function isSameHorizon(left: Horizon | undefined, right: Horizon | undefined): boolean {
  const summary = (horizon: Horizon | undefined): string =>
    horizon
      ? `${horizon.epoch} ${horizon.place.position} ${horizon.loaded} ${horizon.filtered} ${horizon.rejected}`
      : '';
  return summary(left) === summary(right);
}

/** One pipeline's checkpoints and ledger. They are never synced: the target has the last word. */
export class Checkpoints implements Ledger {
  readonly checkpoints: Map<string, Checkpoint>;
  /** Grows with each change. */
  version = 0;
  private readonly store: Pick<Store, 'write'>;
  private readonly prefix: string;
  private readonly unsaved = new Set<string>();
  private saving: Promise<void> = Promise.resolve();
  private timer: NodeJS.Timeout | undefined;

  private constructor(store: Pick<Store, 'write'>, prefix: string, checkpoints: Map<string, Checkpoint>) {
    this.store = store;
    this.prefix = prefix;
    this.checkpoints = checkpoints;
  }

  static async load(store: Store, pipelineId: string): Promise<Checkpoints> {
    return new Checkpoints(store, prefixOf(pipelineId), await store.read(prefixOf(pipelineId)));
  }

  /** Checkpoints that last only as long as they are held. */
  static inMemory(): Checkpoints {
    return new Checkpoints({ write: async () => {} }, '', new Map());
  }

  static erase(store: Store, pipelineId: string): Promise<void> {
    return store.clear(prefixOf(pipelineId));
  }

  /** Takes the target's horizons in place of ours, whether they are ahead or behind. */
  reconcile(horizons: ReadonlyMap<string, Horizon>): Promise<void> {
    for (const streamId of new Set([...this.checkpoints.keys(), ...horizons.keys()])) {
      const horizon = horizons.get(streamId);
      const known = this.checkpoints.get(streamId);
      if (!isSameHorizon(horizon, known?.horizon)) this.change(streamId, { horizon });
      // The writer keeps its horizons, so sharing them saves a copy of each.
      else this.checkpoints.set(streamId, { horizon, note: known?.note });
    }
    return this.save();
  }

  record(advances: readonly Advance[]): Promise<void> {
    for (const { streamId, to } of advances) this.change(streamId, { horizon: to });
    return this.save();
  }

  forget(streamIds: readonly string[]): Promise<void> {
    for (const streamId of streamIds) {
      this.checkpoints.delete(streamId);
      this.version++;
      this.unsaved.add(streamId);
    }
    return this.save();
  }

  note(streamId: string, note: StreamNote | undefined): void {
    this.change(streamId, { note });
    if (!note && !this.checkpoints.get(streamId)?.horizon) this.checkpoints.delete(streamId);
    // A failure here shows again at the next commit's checkpoint.
    this.timer ??= setTimeout(() => this.save().catch(() => {}), NOTE_DELAY_MS).unref();
  }

  /** Writes are kept in order, so an older checkpoint never lands on a newer one. */
  save(): Promise<void> {
    clearTimeout(this.timer);
    this.timer = undefined;
    const changes = Array.from(
      this.unsaved,
      (streamId) => [this.prefix + streamId, this.checkpoints.get(streamId)] as const,
    );
    this.unsaved.clear();
    for (let start = 0; start < changes.length; start += CHANGES_AT_ONCE) {
      const earlier = start === 0 ? this.saving.catch(() => {}) : this.saving;
      this.saving = earlier.then(() => this.store.write(changes.slice(start, start + CHANGES_AT_ONCE), false));
    }
    return this.saving;
  }

  private change(streamId: string, change: Checkpoint): void {
    const { horizon, note } = this.checkpoints.get(streamId) ?? {};
    this.checkpoints.set(streamId, {
      horizon: 'horizon' in change ? change.horizon : horizon,
      note: change.note ?? note,
    });
    this.unsaved.add(streamId);
    this.version++;
    restrainHeap(this.checkpoints.size);
  }
}
