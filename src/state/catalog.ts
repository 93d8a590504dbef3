import type { FileErrors } from '../core/source.ts';
import type { PipelineName, Reposition } from '../core/target.ts';
import type { Store } from './store.ts';

export type PipelineStatus = 'CREATED' | 'RUNNING' | 'STOPPED' | 'COMPLETED' | 'FAILED';

export interface LifeEvent {
  readonly type: 'STARTED' | 'STOPPED' | 'COMPLETED' | 'FAILED' | 'REPLACED' | 'RENAMED';
  readonly at: number;
  readonly message?: string;
}

export interface CatalogEntry extends PipelineName {
  readonly id: string;
  /** The statement that defined it, as written. */
  readonly definition: string;
  /** What its relative paths are resolved against. */
  readonly directory: string;
  readonly tables: readonly string[];
  /** The database of those tables, where it is not the pipeline's own. */
  readonly loads?: string;
  /** The columns that each INTO block was bound to, which a later ALTER TABLE must not shuffle. */
  readonly columns: readonly (readonly string[])[];
  /** Its streams are partitions of messages, and not files. */
  readonly hasPartitions: boolean;
  readonly createdAt: number;
  readonly alteredAt?: number;
  /** The names that it had before, by which a repeated script knows it. */
  readonly formerNames?: readonly string[];
  /** The latest, with the oldest first. */
  readonly events?: readonly LifeEvent[];
  readonly status: PipelineStatus;
  readonly message?: string;
  readonly durationMs: number;
  /** What it was started with, until it ends or a user stops it. A daemon that finds this starts it again. */
  readonly resume?: { readonly errorLimit?: number; readonly fileErrors?: FileErrors };
  /** A change that is begun in the targets, and that a restart completes. */
  readonly intent?: 'replace' | 'drop';
  /** A move of its horizons that a restart likewise completes. */
  readonly reposition?: Reposition;
  /** A name that a restart likewise gives it. */
  readonly renaming?: string;
}

const PREFIX = 'pipeline/';
const DROPPING = 'dropping/';
const EVENTS_KEPT = 100;
const LONGEST_EVENT_MESSAGE = 1000;

/** An entry's events, with one more that happens now. */
export function eventsWith({ events = [] }: CatalogEntry, type: LifeEvent['type'], message?: string): LifeEvent[] {
  return [...events, { type, at: Date.now(), message: message?.slice(0, LONGEST_EVENT_MESSAGE) }].slice(-EVENTS_KEPT);
}

export function pipelineKey({ database, name }: PipelineName): string {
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
    return this.entries.get(pipelineKey(name));
  }

  async put(entry: CatalogEntry): Promise<void> {
    await this.store.write([[PREFIX + pipelineKey(entry), entry]], true);
    this.entries.set(pipelineKey(entry), entry);
  }

  /** Records how a run stands. That is still shown if it cannot be stored, as on a full disk. */
  async setStatus(
    name: PipelineName,
    change: Partial<Pick<CatalogEntry, 'id' | 'status' | 'message' | 'durationMs' | 'events' | 'resume'>>,
    sync = false,
  ): Promise<void> {
    const entry = { ...(this.get(name) as CatalogEntry), ...change };
    this.entries.set(pipelineKey(name), entry);
    await this.store.write([[PREFIX + pipelineKey(name), entry]], sync).catch(() => {});
  }

  /** Puts an entry in the place of the one with the old name, in one write. */
  async move(old: PipelineName, entry: CatalogEntry): Promise<void> {
    await this.store.write(
      [
        [PREFIX + pipelineKey(old), undefined],
        [PREFIX + pipelineKey(entry), entry],
      ],
      true,
    );
    this.entries.delete(pipelineKey(old));
    this.entries.set(pipelineKey(entry), entry);
  }

  /** The databases whose drop is begun, which a restart completes. */
  async databasesBeingDropped(): Promise<string[]> {
    return [...(await this.store.read(DROPPING)).keys()];
  }

  setDropping(database: string, isDropping: boolean): Promise<void> {
    return this.store.write([[DROPPING + database, isDropping || undefined]], true);
  }

  async delete(name: PipelineName): Promise<void> {
    await this.store.write([[PREFIX + pipelineKey(name), undefined]], true);
    this.entries.delete(pipelineKey(name));
  }
}
