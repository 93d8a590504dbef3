import { restrainHeap } from '../core/heap.ts';
import type { Ledger } from '../core/source.ts';
import type { Checkpoint, Horizon, StreamNote } from '../core/stream.ts';
import type { Advance } from '../core/target.ts';
import { shareFormat, shareTexts } from './sharing.ts';
import type { Store } from './store.ts';
import { Totals } from './totals.ts';

const NOTE_DELAY_MS = 250;
/** LevelDB holds a batch in memory several times over. */
const CHANGES_AT_ONCE = 2000;

function prefixOf(pipelineId: string): string {
  return `stream/${pipelineId}/`;
}

function isSameHorizon(left: Horizon, right: Horizon | undefined): boolean {
  return (
    left.epoch === right?.epoch &&
    left.place.position === right.place.position &&
    left.loaded === right.loaded &&
    left.filtered === right.filtered &&
    left.rejected === right.rejected
  );
}

/** One pipeline's checkpoints and ledger. They are never synced: the target has the last word. */
export class Checkpoints implements Ledger {
  readonly checkpoints: Map<string, Checkpoint>;
  readonly totals = new Totals();
  private readonly store: Pick<Store, 'write'>;
  private readonly prefix: string;
  private readonly unsaved = new Set<string>();
  private saving: Promise<void> = Promise.resolve();
  private timer: NodeJS.Timeout | undefined;

  private constructor(store: Pick<Store, 'write'>, prefix: string, checkpoints: Map<string, Checkpoint>) {
    this.store = store;
    this.prefix = prefix;
    this.checkpoints = checkpoints;
    for (const checkpoint of checkpoints.values()) this.totals.count(checkpoint, 1);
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
    for (const [streamId, { horizon, note }] of this.checkpoints)
      if (horizon && !horizons.has(streamId)) this.change(streamId, { horizon: undefined, note });
    for (const [streamId, horizon] of horizons) {
      const { horizon: known, note } = this.checkpoints.get(streamId) ?? {};
      shareFormat(horizon);
      if (note) shareTexts(note, horizon);
      if (!isSameHorizon(horizon, known)) this.unsaved.add(streamId);
      // The writer keeps its horizons, so sharing them saves a copy of each.
      this.put(streamId, { horizon, note });
    }
    return this.save();
  }

  record(advances: readonly Advance[]): Promise<void> {
    for (const { streamId, to } of advances) {
      shareFormat(to);
      this.change(streamId, { horizon: to, note: this.checkpoints.get(streamId)?.note });
    }
    return this.save();
  }

  forget(streamIds: readonly string[]): Promise<void> {
    for (const streamId of streamIds) this.change(streamId, undefined);
    return this.save();
  }

  note(streamId: string, note: StreamNote | undefined): void {
    const known = this.checkpoints.get(streamId);
    this.change(streamId, note || known?.horizon ? { horizon: known?.horizon, note: note ?? known?.note } : undefined);
    // A failure here shows again at the next commit's checkpoint.
    this.timer ??= setTimeout(() => this.save().catch(() => {}), NOTE_DELAY_MS).unref();
  }

  /** Writes are kept in order, so an older checkpoint never lands on a newer one. */
  save(): Promise<void> {
    clearTimeout(this.timer);
    this.timer = undefined;
    const streamIds = [...this.unsaved];
    const changes = streamIds.map((streamId) => [this.prefix + streamId, this.checkpoints.get(streamId)] as const);
    this.unsaved.clear();
    for (let start = 0; start < changes.length; start += CHANGES_AT_ONCE) {
      const earlier = start === 0 ? this.saving.catch(() => {}) : this.saving;
      this.saving = earlier.then(() => this.store.write(changes.slice(start, start + CHANGES_AT_ONCE), false));
    }
    // The next save tries these again, and does not just repeat this one's failure.
    this.saving.catch(() => {
      for (const streamId of streamIds) this.unsaved.add(streamId);
    });
    return this.saving;
  }

  private change(streamId: string, checkpoint: Checkpoint | undefined): void {
    this.put(streamId, checkpoint);
    this.unsaved.add(streamId);
  }

  private put(streamId: string, checkpoint: Checkpoint | undefined): void {
    this.totals.count(this.checkpoints.get(streamId), -1);
    this.totals.count(checkpoint, 1);
    if (checkpoint) this.checkpoints.set(streamId, checkpoint);
    else this.checkpoints.delete(streamId);
    restrainHeap(this.checkpoints.size);
  }
}
