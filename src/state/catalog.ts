import type { PipelineName, Reposition } from '../core/target.ts';
import type { Store } from './store.ts';

export type PipelineStatus = 'CREATED' | 'RUNNING' | 'STOPPED' | 'COMPLETED' | 'FAILED';

export interface CatalogEntry extends PipelineName {
  readonly id: string;
  /** The statement that defined it, as written. */
  readonly definition: string;
  /** What its relative paths are resolved against. */
  readonly directory: string;
  readonly tables: readonly string[];
  /** The columns that each INTO block was bound to, which a later ALTER TABLE must not shuffle. */
  readonly columns: readonly (readonly string[])[];
  /** Its streams are partitions of messages, and not files. */
  readonly hasPartitions: boolean;
  readonly createdAt: number;
  readonly status: PipelineStatus;
  readonly message?: string;
  readonly durationMs: number;
  /** A change that is begun in the targets, and that a restart completes. */
  readonly intent?: 'replace' | 'drop';
  /** A move of its horizons that a restart likewise completes. */
  readonly reposition?: Reposition;
}

const PREFIX = 'pipeline/';

function keyOf({ database, name }: PipelineName): string {
  return JSON.stringify([database.toLowerCase(), name.toLowerCase()]);
}

/** The pipelines' definitions. */
export class Catalog {
  private readonly store: Store;
  private readonly entries: Map<string, CatalogEntry>;

  private constructor(store: Store, entries: Map<string, CatalogEntry>) {
    this.store = store;
    this.entries = entries;
  }

  static async load(store: Store): Promise<Catalog> {
    return new Catalog(store, await store.read(PREFIX));
  }

  all(): CatalogEntry[] {
    return [...this.entries.keys()].sort().map((key) => this.entries.get(key) as CatalogEntry);
  }

  get(name: PipelineName): CatalogEntry | undefined {
    return this.entries.get(keyOf(name));
  }

  async put(entry: CatalogEntry): Promise<void> {
    await this.store.write([[PREFIX + keyOf(entry), entry]], true);
    this.entries.set(keyOf(entry), entry);
  }

  /** Records how a run stands. That is still shown if it cannot be stored, as on a full disk. */
  async setStatus(
    name: PipelineName,
    change: Partial<Pick<CatalogEntry, 'id' | 'status' | 'message' | 'durationMs'>>,
  ): Promise<void> {
    const entry = { ...(this.get(name) as CatalogEntry), ...change };
    this.entries.set(keyOf(name), entry);
    await this.store.write([[PREFIX + keyOf(name), entry]], false).catch(() => {});
  }

  async delete(name: PipelineName): Promise<void> {
    await this.store.write([[PREFIX + keyOf(name), undefined]], true);
    this.entries.delete(keyOf(name));
  }
}
