import type { BadDataTarget, Destination, DestinationDefinition, RemoteName } from '../core/destination.ts';
import { Failure, isTransient, PenstockError } from '../core/errors.ts';
import { type Horizon, lowestHorizons } from '../core/stream.ts';
import {
  type HomeTarget,
  type PipelineName,
  type Registration,
  type Reposition,
  type Table,
  type TableColumn,
  type Target,
  type TargetWriter,
  tableLabel,
} from '../core/target.ts';
import type { Store } from '../state/store.ts';
import { BadDataSender } from './bad-data.ts';
import { type Registered, RemotePipeline } from './remote-pipeline.ts';
import { remoteWriter } from './remote-writer.ts';

export interface OpenConnection {
  readonly name: string;
  readonly definition: DestinationDefinition;
  readonly destination: Destination;
}

/** Gives undefined for a name that is no connection to a destination. */
export type Connect = (name: string) => Promise<OpenConnection | undefined>;

interface Remote {
  readonly connection: string;
  readonly tables: readonly RemoteName[];
}

/** Where a pipeline with destinations has been registered. */
interface Placement extends PipelineName {
  readonly isInWarehouse: boolean;
  readonly remotes: readonly Remote[];
  /** Those of its earlier definitions. */
  readonly left: readonly Remote[];
}

const PLACEMENTS = 'placement/';
const DESCRIPTIONS = 'remote-table/';

const remoteName = ({ schema, name }: Table): RemoteName => (schema ? [schema, name] : [name]);
const atHome = (registration: Registration): Registration => ({
  ...registration,
  tables: registration.tables.filter(({ connection }) => connection === undefined),
});

/** The warehouse and the destinations of connections, as one target. */
export class Targets implements Target {
  private readonly home: HomeTarget;
  private readonly connect: Connect;
  private readonly store: Store;
  private readonly badData: BadDataTarget | undefined;

  constructor(home: HomeTarget, connect: Connect, store: Store, badData?: BadDataTarget) {
    this.home = home;
    this.connect = connect;
    this.store = store;
    this.badData = badData;
  }

  /** The same targets, for a pipeline that has a BAD_DATA_TARGET. */
  withBadData(badData: BadDataTarget): Target {
    return new Targets(this.home, this.connect, this.store, badData);
  }

  /** While a destination is down, its table is as it last was, so that a pipeline can start and wait. */
  async describeTable(name: readonly string[]): Promise<Table> {
    const open = name.length > 1 ? await this.connect(name[0]) : undefined;
    if (!open) return this.home.describeTable(name);
    const key = `${DESCRIPTIONS}${JSON.stringify([open.name, ...name.slice(1)])}`;
    try {
      const table = await describeIn(open, name.slice(1));
      await this.store.write([[key, table]], false);
      return table;
    } catch (error) {
      const last =
        error instanceof Failure && isTransient(error) ? (await this.store.read<Table>(key)).get('') : undefined;
      if (!last) throw error;
      return last;
    }
  }

  async addColumns(table: Table, columns: readonly TableColumn[]): Promise<void> {
    if (table.connection === undefined) return this.home.addColumns(table, columns);
    await (await this.open(table.connection)).destination.addColumns?.(remoteName(table), columns);
  }

  async register(registration: Registration, replace: boolean): Promise<Pick<TargetWriter, 'pipelineId' | 'horizons'>> {
    await this.badData?.check();
    const remotes = await this.registerRemotes(registration, replace);
    for (const { hold } of remotes.values()) hold.close();
    const { pipelineId, horizons } = await this.home.register(atHome(registration), replace);
    const isInWarehouse = await this.place(pipelineId, registration);
    const all = [...(isInWarehouse ? [horizons] : []), ...Array.from(remotes.values(), ({ hold }) => hold.horizons)];
    return { pipelineId, horizons: lowestHorizons(all) };
  }

  async acquire(registration: Registration): Promise<TargetWriter[]> {
    const writers = await this.acquireWriters(registration);
    if (!this.badData) return writers;
    try {
      const outbox = this.home.rejectOutbox(atHome(registration), writers[0].pipelineId);
      return await BadDataSender.around(writers, this.badData, outbox, registration);
    } catch (error) {
      for (const writer of writers) writer.close();
      throw error;
    }
  }

  private async acquireWriters(registration: Registration): Promise<TargetWriter[]> {
    const own = atHome(registration);
    const writers = [await this.home.acquire(own)];
    if (own.tables.length === registration.tables.length) return writers;
    const { pipelineId } = writers[0];
    if (own.tables.length === 0) writers.pop()?.close();
    let remotes = new Map<string, Registered>();
    try {
      remotes = await this.registerRemotes(registration, false);
      for (const [connection, registered] of remotes)
        writers.push(await remoteWriter(registered, connection, pipelineId, this.home.rejectLog(own, pipelineId)));
      return writers;
    } catch (error) {
      for (const each of writers) if (each.connectionName === undefined) each.close();
      for (const { hold } of remotes.values()) hold.close();
      throw error;
    }
  }

  async reposition(pipelineId: string, move: Reposition): Promise<ReadonlyMap<string, Horizon>> {
    const placement = await this.placementOf(pipelineId);
    const horizons = await this.home.reposition(pipelineId, move);
    const all = placement?.isInWarehouse === false ? [] : [horizons];
    for (const remote of await this.remotesOf(placement)) all.push(await remote.reposition(move));
    return lowestHorizons(all);
  }

  async rename(pipelineId: string, name: string): Promise<void> {
    const placement = await this.placementOf(pipelineId);
    const remotes = await this.remotesOf(placement);
    for (const remote of remotes) await remote.checkName(name);
    await this.home.rename(pipelineId, name);
    for (const remote of remotes) await remote.rename(name);
    if (placement) await this.store.write([[PLACEMENTS + pipelineId, { ...placement, name }]], true);
  }

  clearRejected(pipelineId: string): Promise<void> {
    return this.home.clearRejected(pipelineId);
  }

  async retire(pipeline: PipelineName): Promise<boolean> {
    for (const [pipelineId, placement] of await this.store.read<Placement>(PLACEMENTS)) {
      if (placement.database !== pipeline.database || placement.name.toLowerCase() !== pipeline.name.toLowerCase())
        continue;
      for (const remote of await this.remotesOf(placement, true)) await remote.retire();
      await this.store.write([[PLACEMENTS + pipelineId, undefined]], true);
    }
    return this.home.retire(pipeline);
  }

  /** The caller closes the holds. */
  private async registerRemotes(registration: Registration, replace: boolean): Promise<Map<string, Registered>> {
    const registered = new Map<string, Registered>();
    try {
      for (const [connection, planned] of byConnection(registration.tables)) {
        const open = await this.open(connection);
        if (open.definition.hasSeparateTables && planned.length > 1)
          throw new Failure(
            'fatal',
            `Two tables of connection ${connection} cannot commit together. Give ${tableLabel(planned[1])} a connection of its own.`,
          );
        for (const table of planned) {
          if (JSON.stringify(await describeIn(open, remoteName(table))) !== JSON.stringify(table))
            throw new Failure('altered', `${tableLabel(table)} has changed`);
        }
        const remote = new RemotePipeline(open.destination, connection, registration, planned.map(remoteName));
        registered.set(connection, await remote.register(registration, planned, replace));
      }
      return registered;
    } catch (error) {
      for (const { hold } of registered.values()) hold.close();
      throw error;
    }
  }

  /** Notes where a pipeline is, and says whether the warehouse has any of its tables. */
  private async place(pipelineId: string, { database, name, tables }: Registration): Promise<boolean> {
    const before = await this.placementOf(pipelineId);
    const remotes = Array.from(byConnection(tables), ([connection, own]) => ({
      connection,
      tables: own.map(remoteName),
    }));
    const isInWarehouse = tables.some(({ connection }) => connection === undefined);
    // A destination that a new definition leaves out keeps its position until the pipeline is dropped.
    const left = [...(before?.remotes ?? []), ...(before?.left ?? [])].filter(
      (old) => !remotes.some((remote) => JSON.stringify(remote) === JSON.stringify(old)),
    );
    if (before || remotes.length > 0)
      await this.store.write(
        [[PLACEMENTS + pipelineId, { database, name, isInWarehouse, remotes, left } satisfies Placement]],
        true,
      );
    return isInWarehouse;
  }

  private async placementOf(pipelineId: string): Promise<Placement | undefined> {
    return (await this.store.read<Placement>(PLACEMENTS + pipelineId)).get('');
  }

  /** For a drop: also those that it has left, and none whose connection is gone. */
  private async remotesOf(placement: Placement | undefined, isDrop = false): Promise<RemotePipeline[]> {
    const remotes: RemotePipeline[] = [];
    if (!placement) return remotes;
    for (const { connection, tables } of [...placement.remotes, ...(isDrop ? placement.left : [])]) {
      const open = await (isDrop ? this.connect(connection) : this.open(connection));
      if (open) remotes.push(new RemotePipeline(open.destination, connection, placement, tables));
    }
    return remotes;
  }

  private async open(connection: string): Promise<OpenConnection> {
    const open = await this.connect(connection);
    if (!open) throw new PenstockError(`There is no connection ${connection}.`);
    return open;
  }
}

async function describeIn({ name: connection, destination }: OpenConnection, name: RemoteName): Promise<Table> {
  return { ...(await destination.describeTable(name)), database: '', connection };
}

/** Each connection's tables, each once. */
function byConnection(tables: readonly Table[]): Map<string, Table[]> {
  const groups = new Map<string, Table[]>();
  for (const table of new Map(tables.map((each) => [tableLabel(each), each])).values())
    if (table.connection !== undefined) groups.set(table.connection, [...(groups.get(table.connection) ?? []), table]);
  return groups;
}
