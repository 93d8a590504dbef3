import { Failure } from '../../src/core/errors.ts';
import { pipelineLabel } from '../../src/core/pipeline-label.ts';
import type { ReplayWriter } from '../../src/core/replay.ts';
import type { Horizon } from '../../src/core/stream.ts';
import {
  type HomeTarget,
  type PipelineName,
  type Registration,
  type RejectLog,
  type RejectOutbox,
  type Reposition,
  type Table,
  type TableColumn,
  type TargetWriter,
  tableLabel,
} from '../../src/core/target.ts';
import type { Connection } from './connection.ts';
import { droppedColumnsOf } from './dropped-columns.ts';
import { markIn, qualified } from './marks.ts';
import { horizonsOf, idOf, lostTable, markKey, type Registered, register, rename, retire } from './registrations.ts';
import { rejectLog } from './reject-log.ts';
import { rejectOutbox } from './reject-outbox.ts';
import { reposition } from './reposition.ts';
import { DATABASE, ownIn } from './schema.ts';
import { describeTable, findTable } from './tables.ts';
import type { Warehouse } from './warehouse.ts';
import { DuckDbWriter } from './writer.ts';

/** The embedded warehouse as a target. A pipeline's position is kept in the database that has its tables. */
export class DuckDbTarget implements HomeTarget {
  private readonly warehouse: Warehouse;
  private readonly database: string;
  private readonly described = new Map<string, Table>();
  /** The version of the schema that each description was read at. */
  private readonly versions = new WeakMap<Table, number | undefined>();

  /** `database` has the tables whose names do not say otherwise. */
  constructor(warehouse: Warehouse, database = DATABASE) {
    this.warehouse = warehouse.within(database);
    this.database = database;
  }

  async describeTable(name: readonly string[]): Promise<Table> {
    const { changes, databases } = this.warehouse;
    const { version } = changes;
    const key = JSON.stringify(name);
    const known = this.described.get(key);
    if (known && version !== undefined && this.versions.get(known) === version) return known;
    const table = await this.warehouse.transaction(async (connection) => {
      const stored = await describeTable(connection, databases.resolve(name, this.database), name);
      return { ...stored, dropped: await droppedColumnsOf(connection, stored) };
    });
    this.described.set(key, table);
    this.versions.set(table, version);
    return table;
  }

  async addColumns(table: Table, columns: readonly TableColumn[]): Promise<void> {
    const { warehouse } = this;
    const { addColumns } = await import('../merge/add-columns.ts');
    await warehouse.changes.during(() =>
      warehouse.transaction((connection) =>
        addColumns(
          (sql) => connection.rows(sql),
          qualified(table),
          columns,
          ({ type }) => type.sql,
        ),
      ),
    );
  }

  register(registration: Registration, replace: boolean): Promise<Registered> {
    return this.warehouse.transaction(async (connection) => {
      const [database = this.database, second] = new Set(registration.tables.map((table) => table.database));
      if (second)
        throw new Failure('fatal', `A pipeline loads tables of one database, not of ${database} and ${second}.`);
      for (const other of this.warehouse.databases.names) {
        if (other === database || !(await idOf(connection, other, registration))) continue;
        throw new Failure(
          'fatal',
          `The position of pipeline ${registration.name} is kept with its tables in database ${other}. To load ${database} from the start, run DROP PIPELINE ${pipelineLabel(registration)} first.`,
        );
      }
      return register(connection, database, registration, replace);
    });
  }

  acquire(registration: Registration): Promise<TargetWriter> {
    return this.writerOf(registration, true);
  }

  acquireForReplay(registration: Registration): Promise<ReplayWriter> {
    return this.writerOf(registration, false);
  }

  /** A run reads the record that blocked the last one again. */
  private async writerOf(registration: Registration, isForRun: boolean): Promise<DuckDbWriter> {
    const { warehouse } = this;
    const verifiedAt = warehouse.changes.version;
    const registered = await this.register(registration, false);
    const verifyTables = async (connection: Connection): Promise<void> => {
      for (const table of registration.tables) {
        const stored = await findTable(connection, table);
        if (!stored || markIn(stored.comment) !== registered.marks[markKey(table)])
          throw lostTable(table, registration);
        if (shapeOf(stored) !== shapeOf(table))
          throw new Failure('altered', `the columns of ${tableLabel(table)} have changed`);
      }
    };
    if (verifiedAt === undefined || registration.tables.some((table) => this.versions.get(table) !== verifiedAt))
      await warehouse.transaction(verifyTables);
    if (isForRun)
      await warehouse.borrow((connection) =>
        connection.run(`DELETE FROM ${ownIn(registered.database)}.rejects WHERE blocking AND pipeline_id = $1`, [
          registered.pipelineId,
        ]),
      );
    const hold = { ...registered, warehouse, verifyTables };
    const writer = new DuckDbWriter(await warehouse.connect(), hold, warehouse.changes, verifiedAt);
    warehouse.staging.expect(writer.groupRows * 2);
    return writer;
  }

  rejectLog({ tables }: Registration, pipelineId: string): RejectLog {
    return rejectLog(this.warehouse, tables[0]?.database ?? this.database, pipelineId);
  }

  rejectOutbox({ tables }: Registration, pipelineId: string): RejectOutbox {
    return rejectOutbox(this.warehouse, tables[0]?.database ?? this.database, pipelineId);
  }

  async reposition(pipelineId: string, move: Reposition): Promise<Map<string, Horizon>> {
    const horizons = await this.withPipeline(pipelineId, async (connection, database) => {
      await reposition(connection, ownIn(database), pipelineId, move);
      return horizonsOf(connection, database, pipelineId);
    });
    return horizons ?? new Map();
  }

  async rename(pipelineId: string, name: string): Promise<void> {
    await this.withPipeline(pipelineId, async (connection, database, pipeline) => {
      for (const each of this.warehouse.databases.names) {
        if (((await idOf(connection, each, { ...pipeline, name })) ?? pipelineId) !== pipelineId)
          throw new Failure(
            'fatal',
            `The warehouse knows a pipeline ${name}. To forget it, run DROP PIPELINE ${pipelineLabel({ ...pipeline, name })}.`,
          );
      }
      await rename(connection, database, pipelineId, name);
    });
  }

  async clearRejected(pipelineId: string): Promise<void> {
    await this.withPipeline(pipelineId, (connection, database) =>
      connection.run(`DELETE FROM ${ownIn(database)}.rejects WHERE pipeline_id = $1`, [pipelineId]),
    );
  }

  retire(pipeline: PipelineName): Promise<boolean> {
    return this.warehouse.transaction(async (connection) => {
      for (const database of this.warehouse.databases.names) {
        const id = await idOf(connection, database, pipeline);
        if (!id) continue;
        await retire(connection, database, id);
        return true;
      }
      return false;
    });
  }

  /** Works in one transaction on the database that knows a pipeline, if any does. */
  private withPipeline<Result>(
    pipelineId: string,
    work: (connection: Connection, database: string, pipeline: PipelineName) => Promise<Result>,
  ): Promise<Result | undefined> {
    return this.warehouse.transaction(async (connection) => {
      for (const database of this.warehouse.databases.names) {
        const [found] = await connection.rows<[string, string]>(
          `SELECT database_name, name FROM ${ownIn(database)}.pipelines WHERE id = $1`,
          [pipelineId],
        );
        if (found) return work(connection, database, { database: found[0], name: found[1] });
      }
      return undefined;
    });
  }
}

/** What a pipeline's SQL was made from. */
function shapeOf({ columns }: Table): string {
  return JSON.stringify(columns.map(({ name, type, nullable, defaultSql }) => [name, type, nullable, defaultSql]));
}
