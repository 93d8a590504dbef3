import { createSystemTables } from '../../../connectors/duckdb/system-tables.ts';
import { createSystemViews } from '../../../connectors/duckdb/system-views.ts';
import type { Warehouse } from '../../../connectors/duckdb/warehouse.ts';
import type { Pipelines } from '../pipelines.ts';
import type { ErrorRetention } from '../retention/error-retention.ts';
import { retentionTable } from '../retention/system-table.ts';
import { pipelineTables } from './pipeline-tables.ts';
import { streamTables } from './stream-tables.ts';

/** The tables of `sys`, and ours in `information_schema`. */
export class SystemSchema {
  private readonly warehouse: Warehouse;
  private readonly pipelines: Pipelines;
  /** The databases that the views read. */
  private viewed = '';
  private making: Promise<void> = Promise.resolve();

  private constructor(warehouse: Warehouse, pipelines: Pipelines) {
    this.warehouse = warehouse;
    this.pipelines = pipelines;
  }

  static async create(warehouse: Warehouse, pipelines: Pipelines, retention: ErrorRetention): Promise<SystemSchema> {
    const tables = [...pipelineTables(pipelines), ...streamTables(pipelines), retentionTable(pipelines, retention)];
    await warehouse.borrow((connection) => createSystemTables(connection, tables));
    return new SystemSchema(warehouse, pipelines);
  }

  /** Takes in the databases and pipelines that are new. */
  async refresh(): Promise<void> {
    const { pipelines } = this;
    this.making = this.making.catch(() => {}).then(() => this.makeViews());
    await Promise.all([this.making, ...pipelines.all().map(({ id }) => pipelines.ledgers.of(id))]);
  }

  private async makeViews(): Promise<void> {
    const { names } = this.warehouse.databases;
    if (this.viewed === JSON.stringify(names)) return;
    await this.warehouse.borrow((connection) => createSystemViews(connection, names));
    this.viewed = JSON.stringify(names);
  }
}
