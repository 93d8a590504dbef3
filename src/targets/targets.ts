import type { BadDataTarget, Destination, DestinationDefinition, RemoteName } from '../core/destination.ts';
import { Failure, isTransient, PenstockError } from '../core/errors.ts';
import type { ReplayWriter } from '../core/replay.ts';
import type { ClusterStamp } from '../core/share.ts';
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
import { byConnection, type Placement, Placements, placementOf, remoteName, remoteOf } from './placements.ts';
import { LostTable, type Registered, RemotePipeline } from './remote-pipeline.ts';
import { remoteReplayWriter, remoteWriter } from './remote-writer.ts';
import { shareStarts } from './share-starts.ts';

export interface OpenConnection {
  readonly name: string;
  readonly definition: DestinationDefinition;
  readonly destination: Destination;
}

/** Gives undefined for a name that is no connection to a destination. */
export type Connect = (name: string) => Promise<OpenConnection | undefined>;

interface Particulars {
  readonly badData?: BadDataTarget;
  readonly cluster?: ClusterStamp;
}

const DESCRIPTIONS = 'remote-table/';

const atHome = (registration: Registration): Registration => ({
  ...registration,
  tables: registration.tables.filter(({ connection }) => connection === undefined),
});

/** The warehouse and the destinations of connections, as one target. */
export class Targets implements Target {
  private readonly home: HomeTarget;
  private readonly connect: Connect;
  private readonly store: Store;
  private readonly placements: Placements;
  private readonly particulars: Particulars;

  constructor(home: HomeTarget, connect: Connect, store: Store, particulars: Particulars = {}) {
    this.home = home;
    this.connect = connect;
    this.store = store;
    this.placements = new Placements(store);
    this.particulars = particulars;
  }

  /** The same targets, for one pipeline. */
  with(particulars: Particulars): Targets {
    return new Targets(this.home, this.connect, this.store, particulars);
  }

  /** The type of a connection, or `warehouse`. */
  async typeOf(connection: string | undefined): Promise<string> {
    return connection === undefined ? 'warehouse' : (await this.open(connection)).definition.name;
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
    await this.particulars.badData?.check();
    const { placements } = this;
    const placement = placementOf(registration);
    const before = await placements.get(registration.id);
    if (await placements.isDroppedUnseen(registration)) {
      if (!before) for (const remote of await this.remotesOf(placement)) await remote.retire();
      await placements.setDroppedUnseen(registration, false);
    }
    const remotes = await this.registerRemotes(registration, replace).catch(async (error: unknown) => {
      if (!before && error instanceof LostTable) await placements.putRefused(placement);
      throw error;
    });
    for (const { hold } of remotes.values()) hold.close();
    const { pipelineId, horizons } = await this.home.register(atHome(registration), replace);
    await placements.put({ ...placement, id: pipelineId });
    const all = [
      ...(placement.isInWarehouse ? [horizons] : []),
      ...Array.from(remotes.values(), ({ hold }) => hold.horizons),
    ];
    return { pipelineId, horizons: lowestHorizons(all) };
  }

  async acquire(registration: Registration): Promise<TargetWriter[]> {
    const writers = await this.acquireWriters(registration);
    const closeAll = (): void => {
      for (const writer of writers) writer.close();
    };
    try {
      const isStale = registration.hasPartitions && (await shareStarts(writers));
      if (!isStale) return await this.sendingBadData(writers, registration);
    } catch (error) {
      closeAll();
      throw error;
    }
    closeAll();
    return this.acquire(registration);
  }

  /** Why a connection, or else the warehouse, cannot take a replay, if it cannot. */
  async whyNoReplay(connection: string | undefined): Promise<string | undefined> {
    const definition = connection === undefined ? undefined : (await this.open(connection)).definition;
    if (!definition || definition.replays) return undefined;
    return `a ${definition.name} target cannot mark a record as replayed in the transaction that loads it`;
  }

  /** Touches no other target, and fences no run. */
  async acquireForReplay(registration: Registration, connection: string | undefined): Promise<ReplayWriter> {
    if (connection === undefined) return this.home.acquireForReplay(atHome(registration));
    const tables = registration.tables.filter((table) => table.connection === connection);
    const [registered] = (await this.registerRemotes({ ...registration, tables }, false)).values();
    return remoteReplayWriter(registered, connection, registration.id);
  }

  private async sendingBadData(writers: TargetWriter[], registration: Registration): Promise<TargetWriter[]> {
    const { badData } = this.particulars;
    if (!badData) return writers;
    const outbox = this.home.rejectOutbox(atHome(registration), writers[0].pipelineId);
    return BadDataSender.around(writers, badData, outbox, registration);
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
    const placement = await this.placements.get(pipelineId);
    const horizons = await this.home.reposition(pipelineId, move);
    const all = placement?.isInWarehouse === false ? [] : [horizons];
    for (const remote of await this.remotesOf(placement)) all.push(await remote.reposition(move));
    return lowestHorizons(all);
  }

  async rename(pipelineId: string, name: string): Promise<void> {
    const placement = await this.placements.get(pipelineId);
    const remotes = await this.remotesOf(placement);
    for (const remote of remotes) await remote.checkName(name);
    await this.home.rename(pipelineId, name);
    for (const remote of remotes) await remote.rename(name);
    if (placement) await this.placements.put({ ...placement, name });
  }

  clearRejected(pipelineId: string): Promise<void> {
    return this.home.clearRejected(pipelineId);
  }

  async retire(pipeline: PipelineName, ifExists = false): Promise<boolean> {
    const placements = await this.placements.named(pipeline);
    let isKnown = false;
    for (const placement of placements) {
      for (const remote of await this.remotesOf(placement, true)) isKnown = (await remote.retire()) || isKnown;
      await this.placements.delete(placement);
    }
    isKnown = (await this.home.retire(pipeline)) || isKnown;
    if (ifExists && !isKnown) await this.placements.setDroppedUnseen(pipeline, true);
    return isKnown;
  }

  /** The caller closes the holds. */
  private async registerRemotes(registration: Registration, replace: boolean): Promise<Map<string, Registered>> {
    const registered = new Map<string, Registered>();
    const before = replace ? undefined : await this.placements.get(registration.id);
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
        const remote = remoteOf(connection, registration.fingerprint, planned);
        const last = before?.remotes.find((each) => each.connection === connection);
        registered.set(
          connection,
          await new RemotePipeline(open.destination, registration, remote, this.particulars.cluster).register(
            replace,
            last,
          ),
        );
      }
      return registered;
    } catch (error) {
      for (const { hold } of registered.values()) hold.close();
      throw error;
    }
  }

  /** For a drop: also those that it has left, and none whose connection is gone. */
  private async remotesOf(placement: Placement | undefined, isDrop = false): Promise<RemotePipeline[]> {
    const remotes: RemotePipeline[] = [];
    if (!placement) return remotes;
    for (const remote of [...placement.remotes, ...(isDrop ? placement.left : [])]) {
      const { connection } = remote;
      const open = await (isDrop ? this.connect(connection) : this.open(connection));
      if (open) remotes.push(new RemotePipeline(open.destination, placement, remote));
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
