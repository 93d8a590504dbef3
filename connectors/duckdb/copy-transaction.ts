import { Failure, messageOf } from '../../src/core/errors.ts';
import type { Rejection } from '../../src/core/format.ts';
import { grouped } from '../../src/core/names.ts';
import { quoteName } from '../../src/core/sql-text.ts';
import { type Table, type TableRows, tableLabel } from '../../src/core/target.ts';
import type { Connection } from './connection.ts';
import { CopyLedger, type CopyRecord } from './copy-ledger.ts';
import { markIn, qualified } from './marks.ts';
import { findRefused } from './refused.ts';
import type { Adapter } from './staging.ts';
import { findTable } from './tables.ts';
import type { Warehouse } from './warehouse.ts';

export interface CopyTarget {
  readonly table: Table;
  readonly mark: string;
}

/**
 * The one transaction of a COPY. Any error of DuckDB's aborts it, so it cannot find a bad row by
 * failing. A careful one tries each batch outside first, and is for a load that has failed once.
 */
export class CopyTransaction {
  /** Why it was aborted. */
  failure: Failure | undefined;
  private readonly warehouse: Warehouse;
  private readonly connection: Connection;
  private readonly target: CopyTarget;
  private readonly isCareful: boolean;
  private adapter: Adapter | undefined;

  /** It takes over the connection. */
  constructor(warehouse: Warehouse, connection: Connection, target: CopyTarget, isCareful: boolean) {
    this.warehouse = warehouse;
    this.connection = connection;
    this.target = target;
    this.isCareful = isCareful;
  }

  async insert(rows: TableRows, expected: number): Promise<void> {
    if (this.isCareful) {
      await this.warehouse.query(`SELECT bit_xor(hash(COLUMNS(*))) FROM (${rows.query})`);
      const [refusal] = (await this.findRefused([rows])).values();
      if (refusal) throw new Failure('row', refusal.message);
    }
    await this.inside(async (adapt) => {
      const names = rows.columns.map(quoteName).join(', ');
      const inserted = await this.connection.insert(
        `INSERT INTO ${qualified(rows.table)} (${names}) SELECT ${names} FROM (${adapt(rows.query)})`,
      );
      if (inserted !== expected)
        throw new Error(`${grouped(inserted)} rows of a batch of ${grouped(expected)} reached the table`);
    });
  }

  async findRefused(blocks: readonly TableRows[]): Promise<ReadonlyMap<number, Rejection>> {
    if (!this.isCareful) return new Map();
    return this.inside((adapt) =>
      findRefused(
        this.connection,
        blocks.map((block) => ({ ...block, query: adapt(block.query) })),
      ),
    );
  }

  /** Writing the ledger also proves that the transaction is alive: COMMIT of an aborted one would report success. */
  commit(record: CopyRecord): Promise<void> {
    const { connection, target } = this;
    return this.inside(async () => {
      await new CopyLedger(connection, target.table.database).record(target.mark, record);
      const leave = connection.commitsUnseen ? await this.warehouse.traffic.parallelCommits.enter() : undefined;
      await connection.run('COMMIT').finally(leave);
    });
  }

  interrupt(): void {
    this.connection.raw.interrupt();
  }

  /** Rolls back what is not committed. */
  async close(): Promise<void> {
    await this.connection.run('ROLLBACK').catch(() => {});
    this.connection.close();
  }

  private async inside<Result>(work: (adapt: Adapter) => Promise<Result>): Promise<Result> {
    if (this.failure) throw this.failure;
    try {
      this.adapter ??= await this.begin();
      return await work(this.adapter);
    } catch (error) {
      this.failure = new Failure('fatal', messageOf(error), error);
      throw this.failure;
    }
  }

  /** It begins with the first batch, by when staging has most of what the others need. */
  private async begin(): Promise<Adapter> {
    const { connection } = this;
    const { table, mark } = this.target;
    const adapter = this.warehouse.staging.adapterFor(connection);
    // Queries cannot wait for a whole COPY, so its COMMIT waits for them, where they are sure to end.
    connection.commitsUnseen = !this.warehouse.traffic.isShared;
    await connection.run('BEGIN');
    const now = await findTable(connection, table);
    const shapeOf = ({ columns }: Table): string => JSON.stringify(columns.map(({ name, type }) => [name, type]));
    if (!now || markIn(now.comment) !== mark || shapeOf(now) !== shapeOf(table))
      throw new Error(`${tableLabel(table)} was dropped or changed meanwhile`);
    return adapter;
  }
}
