import { DATABASE } from '../../connectors/duckdb/schema.ts';
import type { Warehouse } from '../../connectors/duckdb/warehouse.ts';
import { StatementError } from '../core/errors.ts';
import type { Named } from '../core/expression.ts';
import { suggest } from '../core/names.ts';
import { fullPipelineName } from '../core/pipeline-label.ts';
import { announce } from '../runtime/commit-steps.ts';
import type { Catalog } from '../state/catalog.ts';
import type { Pipelines } from './pipelines.ts';

/** Creates and drops databases, in turn with the changes to pipelines. */
export class DatabaseChanges {
  private readonly warehouse: Warehouse;
  private readonly catalog: Catalog;
  private readonly pipelines: Pipelines;

  constructor(warehouse: Warehouse, catalog: Catalog, pipelines: Pipelines) {
    this.warehouse = warehouse;
    this.catalog = catalog;
    this.pipelines = pipelines;
  }

  /** Completes the drops that were left half done. */
  async recover(): Promise<void> {
    for (const database of await this.catalog.databasesBeingDropped()) await this.completeDrop(database);
  }

  /** A database's name as it was created. */
  get({ name, at }: Named): string {
    const { databases } = this.warehouse;
    const found = databases.find(name);
    if (found === undefined)
      throw new StatementError(`There is no database ${name}.${suggest(name, databases.names)}`, at);
    return found;
  }

  create({ name, at }: Named, mayExist: boolean): Promise<void> {
    const { warehouse } = this;
    return this.pipelines.inTurn(async () => {
      // An intent that outlived a failed drop must not meet the new database.
      await this.recover();
      const existing = warehouse.databases.find(name);
      if (existing && !mayExist) throw new StatementError(`Database ${existing} already exists.`, at);
      if (existing) return;
      await warehouse.changes.during(() =>
        warehouse.borrow((connection) => warehouse.databases.create(connection, name)),
      );
    });
  }

  /** Drops a database with its tables and its pipelines. */
  drop(named: Named, ifExists: boolean): Promise<void> {
    return this.pipelines.inTurn(async () => {
      if (ifExists && !this.warehouse.databases.find(named.name)) return;
      const database = this.get(named);
      if (database === DATABASE)
        throw new StatementError(`${DATABASE} is the default database, and cannot be dropped.`, named.at);
      const loader = this.pipelines.all().find(({ loads }) => loads === database);
      if (loader) {
        const name = fullPipelineName(loader);
        throw new StatementError(
          `Pipeline ${name} loads database ${database}. Run DROP PIPELINE ${name} first.`,
          named.at,
        );
      }
      await this.catalog.setDropping(database, true);
      announce(database, 'intended');
      await this.completeDrop(database);
    });
  }

  private async completeDrop(database: string): Promise<void> {
    const { warehouse, pipelines } = this;
    for (const entry of pipelines.all(database)) await pipelines.dropNow(entry);
    await warehouse.changes.during(() =>
      warehouse.borrow((connection) => warehouse.databases.drop(connection, database)),
    );
    await this.catalog.setDropping(database, false);
  }
}
