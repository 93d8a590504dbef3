import type { RemoteName } from '../core/destination.ts';
import { type PipelineName, type Registration, type Table, tableLabel } from '../core/target.ts';
import type { Store } from '../state/store.ts';

/** A pipeline's definition, as far as one destination knows of it. */
export interface Remote {
  readonly connection: string;
  readonly fingerprint: string;
  readonly tables: readonly RemoteName[];
  /** Of each table. */
  readonly identities: readonly (string | null)[];
}

/** Where a pipeline with destinations has been registered. */
export interface Placement extends PipelineName {
  readonly id: string;
  readonly isInWarehouse: boolean;
  readonly remotes: readonly Remote[];
  /** Those of its earlier definitions. */
  readonly left: readonly Remote[];
}

const PLACEMENTS = 'placement/';
const DROPPED = 'dropped-unseen/';

const nameKey = ({ database, name }: PipelineName): string => JSON.stringify([database, name.toLowerCase()]);
const siteOf = ({ connection, tables }: Remote): string => JSON.stringify([connection, tables]);

export const remoteName = ({ schema, name }: Table): RemoteName => (schema ? [schema, name] : [name]);

/** Each connection's tables, each once. */
export function byConnection(tables: readonly Table[]): Map<string, Table[]> {
  const groups = new Map<string, Table[]>();
  for (const table of new Map(tables.map((each) => [tableLabel(each), each])).values())
    if (table.connection !== undefined) groups.set(table.connection, [...(groups.get(table.connection) ?? []), table]);
  return groups;
}

export function remoteOf(connection: string, fingerprint: string, tables: readonly Table[]): Remote {
  const identities = tables.map(({ identity }) => identity ?? null);
  return { connection, fingerprint, tables: tables.map(remoteName), identities };
}

export function placementOf({ id, database, name, fingerprint, tables }: Registration): Placement {
  const remotes = Array.from(byConnection(tables), ([connection, own]) => remoteOf(connection, fingerprint, own));
  const isInWarehouse = tables.some(({ connection }) => connection === undefined);
  return { id, database, name, isInWarehouse, remotes, left: [] };
}

/** What the data directory knows of its pipelines' destinations, so that a change can reach them with no graph. */
export class Placements {
  private readonly store: Store;

  constructor(store: Store) {
    this.store = store;
  }

  async get(id: string): Promise<Placement | undefined> {
    return (await this.store.read<Placement>(PLACEMENTS + id)).get('');
  }

  async named(pipeline: PipelineName): Promise<Placement[]> {
    const all = await this.store.read<Placement>(PLACEMENTS);
    return [...all.values()].filter((each) => nameKey(each) === nameKey(pipeline));
  }

  /** A destination that a new definition leaves out keeps its position until the pipeline is dropped. */
  async put(placement: Placement): Promise<void> {
    const before = await this.get(placement.id);
    if (!before && placement.remotes.length === 0) return;
    const sites = placement.remotes.map(siteOf);
    const left = [...(before?.remotes ?? []), ...(before?.left ?? [])].filter((old) => !sites.includes(siteOf(old)));
    await this.store.write([[PLACEMENTS + placement.id, { ...placement, left }]], true);
  }

  /** A destination refused the pipeline, so the catalog lacks it. DROP PIPELINE must reach its position all the same. */
  putRefused(placement: Placement): Promise<void> {
    return this.put({ ...placement, id: nameKey(placement) });
  }

  delete({ id }: Placement): Promise<void> {
    return this.store.write([[PLACEMENTS + id, undefined]], true);
  }

  /** The name was dropped before this directory knew where such a pipeline might be. */
  async isDroppedUnseen(pipeline: PipelineName): Promise<boolean> {
    return (await this.store.read(DROPPED + nameKey(pipeline))).has('');
  }

  setDroppedUnseen(pipeline: PipelineName, isDropped: boolean): Promise<void> {
    return this.store.write([[DROPPED + nameKey(pipeline), isDropped || undefined]], true);
  }
}
