import type { Amendment, DestinationHold, PipelineRecord } from '../../src/core/destination.ts';
import { Failure, isRowFailure, isTransient } from '../../src/core/errors.ts';
import { beginsRenamable } from '../../src/core/files.ts';
import type { Rejection } from '../../src/core/format.ts';
import type { RecordKey, Standing } from '../../src/core/replay.ts';
import type { SqlEngine } from '../../src/core/sql-engine.ts';
import { type Horizon, NO_RECORDS, recordCount } from '../../src/core/stream.ts';
import { type Advance, type Commit, type Table, type TableRows, tableLabel } from '../../src/core/target.ts';
import { sqlStateOf } from './failures.ts';
import { Ledger } from './ledger.ts';
import { ensureSchema } from './own-schema.ts';
import { refusedByServer } from './refused.ts';
import type { Session } from './session.ts';
import { Shipment } from './shipment.ts';
import { describeTable, type ServerTable, shapeOf } from './tables.ts';

const LOCK_NOT_AVAILABLE = '55P03';
/** How long an earlier holder's transaction is given to end by itself. */
const PATIENCE_MS = 1500;

function altered(table: Pick<Table, 'schema' | 'name'>): Failure {
  return new Failure('altered', `${tableLabel(table)} has changed`);
}

function recordsIn(advances: readonly Advance[]): number {
  return advances.reduce((sum, { from, to }) => sum + recordCount(to) - recordCount(from ?? NO_RECORDS), 0);
}

export class PostgresHold implements DestinationHold {
  /** The server is the slower side, so it should not wait for a full batch. Batches grow once it is behind. */
  readonly groupRows = 32_768;
  record: PipelineRecord | undefined;
  horizons: ReadonlyMap<string, Horizon> = new Map();
  private readonly session: Session;
  private readonly engine: SqlEngine;
  private readonly ledger: Ledger;
  private readonly release: () => void;
  /** The record as last amended. */
  private own: PipelineRecord | undefined;
  private readonly tables = new Map<Table, ServerTable>();
  /** The last rows that the server was asked about. It names all that it will the first time. */
  private examined: readonly TableRows[] | undefined;
  /** The tables have refused a row that no query of ours suspected. */
  private triesAll = false;
  private isClosed = false;

  private constructor(session: Session, engine: SqlEngine, pipeline: string, release: () => void) {
    this.session = session;
    this.engine = engine;
    this.ledger = new Ledger(session, pipeline);
    this.release = release;
  }

  static async acquire(
    session: Session,
    engine: SqlEngine,
    pipeline: string,
    release: () => void,
  ): Promise<PostgresHold> {
    const hold = new PostgresHold(session, engine, pipeline, release);
    await hold
      .read(`SET LOCAL lock_timeout = ${Math.min(PATIENCE_MS, session.address.timeoutMs)}`)
      .catch(async (error: unknown) => {
        if (sqlStateOf(error) !== LOCK_NOT_AVAILABLE) throw error;
        // Where this role may not end that transaction, the server's own timeouts do.
        await session.rehearsal(() => hold.ledger.evict()).catch(() => {});
        await hold.read();
      });
    return hold;
  }

  async amend(amendment: Amendment): Promise<void> {
    this.checkOpen();
    await this.session.transaction(async () => {
      await this.ledger.lockAs(this.own);
      await this.ledger.amend(amendment, this.own);
    });
    this.own = amendment.record;
  }

  async commit({ rows, rejected, advances, advancesSkipping, replayed, removal }: Commit): Promise<void> {
    const { session, ledger } = this;
    this.checkOpen();
    let { own } = this;
    try {
      await session.transaction(async () => {
        if (own && beginsRenamable(advances)) own = await ledger.lockToBegin(own);
        else await ledger.lockAs(own, !removal && !replayed);
        await ledger.advance(advances);
        const { id } = this.own as PipelineRecord;
        if (removal) {
          await ledger.remove(id, removal);
          await (await import('./removal.ts')).removeFileRows(session, removal, (table) => this.tableOf(table));
        }
        if (replayed) await ledger.markReplayed(id, replayed.records);
        const skipped = await this.writeRows(rows, advances, replayed?.records.length ?? recordsIn(advances));
        if (replayed) await ledger.countReplayed(id, replayed.countsSkipping(skipped));
        if (skipped.length > 0) await ledger.recount(advancesSkipping?.(skipped) ?? []);
        await ledger.reject(id, rejected);
        // Writing has locked the tables, so they stay as they are now.
        await this.verifyTables();
      });
      this.own = own;
    } catch (error) {
      if (isRowFailure(error) && rows === this.examined) this.triesAll = true;
      // A change to a table looks like any other error, and must not be blamed on a row.
      if (!isTransient(error)) await session.rehearsal(() => this.verifyTables());
      throw error;
    }
  }

  async findRefused(rows: readonly TableRows[]): Promise<ReadonlyMap<number, Rejection>> {
    const { session } = this;
    this.checkOpen();
    // A merge names its own, and appended rows may refer to what it would write.
    if (rows === this.examined || rows.some(({ merge }) => merge)) return new Map();
    try {
      return await session.rehearsal(async () => {
        await this.ledger.lockAs(this.own, true);
        const shipments = await this.shipmentsOf(rows);
        const unsendable: [number, Rejection][][] = [];
        for (const shipment of shipments) unsendable.push(await shipment.unsendable());
        if (unsendable.some(({ length }) => length > 0)) return new Map(unsendable.flat());
        this.examined = rows;
        const refused = await refusedByServer(session, shipments, this.triesAll);
        await this.verifyTables();
        return refused;
      });
    } catch (error) {
      // Halving finds the rest, and meets any real fault again.
      if (isTransient(error)) throw error;
      this.examined = rows;
      return new Map();
    }
  }

  standingsOf(records: readonly RecordKey[]): Promise<Standing[]> {
    this.checkOpen();
    return this.session.snapshot(() => this.ledger.standingsOf((this.own as PipelineRecord).id, records));
  }

  close(): void {
    if (!this.isClosed) this.release();
    this.isClosed = true;
  }

  /** A stop may close the hold under a run, and its session may then be another's. */
  private checkOpen(): void {
    if (this.isClosed) throw new Failure('retry', `Connection ${this.session.address.connection} was closed`);
  }

  private read(setting?: string): Promise<void> {
    return this.session.transaction(async () => {
      await ensureSchema(this.session);
      if (setting) await this.session.query(setting);
      this.record = this.own = await this.ledger.lock();
      this.horizons = await this.ledger.horizons();
    });
  }

  /** Gives the rows that changed nothing. */
  private async writeRows(
    rows: readonly TableRows[],
    advances: readonly Advance[],
    records: number,
  ): Promise<number[]> {
    if (rows.some(({ merge }) => merge))
      return (await import('./merge.ts')).mergeRows(
        this.session,
        this.engine,
        rows,
        { pipelineId: (this.own as PipelineRecord).id, advances },
        (table) => this.tableOf(table),
      );
    for (const shipment of await this.shipmentsOf(rows)) await shipment.append(records);
    return [];
  }

  private async shipmentsOf(rows: readonly TableRows[]): Promise<Shipment[]> {
    const shipments: Shipment[] = [];
    for (const block of rows) {
      if (block.onDuplicate)
        throw new Failure('fatal', `${tableLabel(block.table)} is in PostgreSQL, where rows can only be added.`);
      shipments.push(new Shipment(this.session, this.engine, await this.tableOf(block.table), block));
    }
    return shipments;
  }

  /** The table as the pipeline was planned for it. */
  private async tableOf(planned: Table): Promise<ServerTable> {
    const known = this.tables.get(planned);
    if (known) return known;
    const table = await describeTable(this.session, [planned.schema, planned.name]).catch((error: unknown) => {
      throw error instanceof Failure || isTransient(error) ? error : altered(planned);
    });
    const { identity, columns } = table.description;
    if (identity !== planned.identity || JSON.stringify(columns) !== JSON.stringify(planned.columns))
      throw altered(planned);
    this.tables.set(planned, table);
    return table;
  }

  private async verifyTables(): Promise<void> {
    for (const [planned, { shape }] of this.tables)
      if ((await shapeOf(this.session, planned)) !== shape) throw altered(planned);
  }
}
