import { Checkpoints } from './checkpoints.ts';
import type { Store } from './store.ts';

/** The checkpoints of all pipelines, by their ids. Each pipeline's are read when they are first wanted. */
export class Ledgers {
  private readonly store: Store;
  private readonly loaded = new Map<string, Checkpoints>();

  constructor(store: Store) {
    this.store = store;
  }

  async of(pipelineId: string): Promise<Checkpoints> {
    const checkpoints = this.loaded.get(pipelineId) ?? (await Checkpoints.load(this.store, pipelineId));
    if (!this.loaded.has(pipelineId)) this.loaded.set(pipelineId, checkpoints);
    return this.loaded.get(pipelineId) as Checkpoints;
  }

  /** The checkpoints, if `of` has read them. */
  ifLoaded(pipelineId: string): Checkpoints | undefined {
    return this.loaded.get(pipelineId);
  }

  erase(pipelineId: string): Promise<void> {
    this.loaded.delete(pipelineId);
    return Checkpoints.erase(this.store, pipelineId);
  }
}
