import { randomUUID } from 'node:crypto';
import { isTransient } from '../core/errors.ts';
import type { PipelineName, Reposition, Target } from '../core/target.ts';
import type { Graph } from '../plan/graph.ts';
import { announce } from '../runtime/commit-steps.ts';
import { type Catalog, type CatalogEntry, eventsWith } from '../state/catalog.ts';
import type { Ledgers } from '../state/ledgers.ts';

const FORMER_NAMES_KEPT = 20;

/**
 * The changes to a stopped pipeline that both the catalog and its target take. The intent is
 * first synced to the catalog, and each later step can be repeated, so a restart completes them.
 */
export class Intents {
  private readonly catalog: Catalog;
  private readonly ledgers: Ledgers;
  private readonly targetOf: (database: string) => Target;

  constructor(catalog: Catalog, ledgers: Ledgers, targetOf: (database: string) => Target) {
    this.catalog = catalog;
    this.ledgers = ledgers;
    this.targetOf = targetOf;
  }

  /** Completes all that needs no graph. A replacement is completed by `register`. */
  async complete(stored: CatalogEntry): Promise<CatalogEntry | undefined> {
    if (stored.intent === 'drop') return void (await this.completeDrop(stored));
    const entry = await this.completeReposition(stored);
    // A refused name leaves the old one.
    return this.completeRename(entry).catch((error: unknown) => {
      if (isTransient(error)) throw error;
      return this.catalog.get(entry);
    });
  }

  /** Makes the target know the pipeline, and takes its id and horizons from there. */
  async register(
    entry: CatalogEntry,
    { source, tables, target }: Graph,
    replace = entry.intent === 'replace',
  ): Promise<CatalogEntry> {
    const { pipelineId, horizons } = await target.register(
      { ...entry, fingerprint: source.fingerprint, tables },
      replace,
    );
    const registered = { ...entry, id: pipelineId, intent: undefined };
    await this.catalog.put(registered);
    await (await this.ledgers.of(pipelineId)).reconcile(horizons);
    return registered;
  }

  async replace(before: CatalogEntry, change: Partial<CatalogEntry>, graph: Graph): Promise<void> {
    const events = eventsWith(before, 'REPLACED');
    const intended = await this.intend({ ...before, ...change, events, alteredAt: Date.now(), intent: 'replace' });
    await this.register(intended, graph).catch(async (error: unknown) => {
      await this.catalog.put(before);
      throw error;
    });
  }

  /** The places are found before this, so a restart needs no source to finish. */
  async reposition(entry: CatalogEntry, move: Omit<Reposition, 'id'>): Promise<void> {
    await this.completeReposition(await this.intend({ ...entry, reposition: { ...move, id: randomUUID() } }));
  }

  async rename(entry: CatalogEntry, name: string): Promise<CatalogEntry> {
    return this.completeRename(await this.intend({ ...entry, renaming: name }));
  }

  /** Says whether it was known. The target may know a pipeline that a lost catalog does not. */
  async drop(name: PipelineName, ifExists: boolean): Promise<boolean> {
    const entry = this.catalog.get(name);
    if (!entry) return this.targetOf(name.database).retire(name, ifExists);
    await this.completeDrop(await this.intend({ ...entry, intent: 'drop' }));
    return true;
  }

  private async intend(entry: CatalogEntry): Promise<CatalogEntry> {
    await this.catalog.put(entry);
    announce(entry.name, 'intended');
    return entry;
  }

  private async completeReposition(entry: CatalogEntry): Promise<CatalogEntry> {
    const { reposition } = entry;
    if (!reposition) return entry;
    const horizons = await this.targetOf(entry.database).reposition(entry.id, reposition);
    announce(entry.name, 'repositioned');
    const checkpoints = await this.ledgers.of(entry.id);
    await checkpoints.forget(reposition.forgotten?.map(([streamId]) => streamId) ?? []);
    await checkpoints.reconcile(horizons);
    const moved = { ...entry, reposition: undefined };
    await this.catalog.put(moved);
    return moved;
  }

  private async completeRename({ renaming: name, ...entry }: CatalogEntry): Promise<CatalogEntry> {
    if (name === undefined) return entry;
    try {
      await this.targetOf(entry.database).rename(entry.id, name);
    } catch (error) {
      // After an outage, some targets may have the new name already.
      if (!isTransient(error)) await this.catalog.put(entry);
      throw error;
    }
    announce(entry.name, 'repositioned');
    const renamed = {
      ...entry,
      name,
      alteredAt: Date.now(),
      formerNames: [...(entry.formerNames ?? []), entry.name.toLowerCase()].slice(-FORMER_NAMES_KEPT),
      events: eventsWith(entry, 'RENAMED', `It was named ${entry.name}`),
    };
    await this.catalog.move(entry, renamed);
    return renamed;
  }

  private async completeDrop(entry: CatalogEntry): Promise<void> {
    await this.targetOf(entry.database).retire(entry);
    await this.ledgers.erase(entry.id);
    await this.catalog.delete(entry);
  }
}
