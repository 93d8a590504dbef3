import type { UniqueKey } from '../../src/core/merge.ts';
import { quoteName } from '../../src/core/sql-text.ts';
import type { Table } from '../../src/core/target.ts';
import { createGraves, gravesName, listOf, netStatements } from '../merge/statements.ts';
import { type Changes, KEY, type MergeTable, type Violation } from '../merge/store.ts';
import type { Connection } from './connection.ts';
import type { Constraint } from './constraints.ts';
import { qualified } from './marks.ts';
import { checkChanges } from './merge-check.ts';
import { OWN_SCHEMA } from './schema.ts';
import { markOf } from './tables.ts';

/** A table of the warehouse, on a connection whose transaction is open. */
export class DuckDbMergeTable implements MergeTable {
  readonly takesAnyRow: boolean;
  readonly checked: readonly string[];
  private readonly connection: Connection;
  private readonly table: Table;
  private readonly constraints: readonly Constraint[];

  constructor(connection: Connection, table: Table, constraints: readonly Constraint[]) {
    this.connection = connection;
    this.table = table;
    this.constraints = constraints;
    this.takesAnyRow = constraints.length === 1;
    this.checked = constraints.flatMap(({ columns }) => columns);
  }

  async find(keys: string, key: UniqueKey, columns: readonly string[]): Promise<string> {
    return `SELECT ${[`given.${KEY}`, ...listOf(columns, 'stored.')]} FROM ${qualified(this.table)} AS stored
      JOIN ${keys} AS given ON ${await this.match(key, keys)}`;
  }

  check(changes: Changes): Promise<Violation[]> {
    return checkChanges(this.connection, this.table, this.constraints, changes);
  }

  async write(changes: Changes): Promise<Violation[]> {
    const source = `(${changes.query})`;
    const target = { ...this.table, name: qualified(this.table) };
    const match = await this.match(changes.key, source);
    // DuckDB updates rows a hundred times faster in the order that they are stored in.
    const arranged = (rows: string): string =>
      `(SELECT given.* FROM ${target.name} AS stored JOIN ${rows} AS given ON ${match} ORDER BY stored.rowid)`;
    for (const statement of netStatements(changes, target, source, [match], arranged))
      await this.connection[statement.startsWith('INSERT') ? 'insert' : 'run'](statement);
    return [];
  }

  async graves(key: UniqueKey, version: string): Promise<MergeTable> {
    const { connection, table } = this;
    const name = gravesName(await markOf(connection, table), key, version);
    const graves = { ...table, schema: OWN_SCHEMA, name };
    await connection.run(createGraves(qualified(graves), qualified(table), key, version));
    return new DuckDbMergeTable(connection, graves, []);
  }

  /** Keys are compared by their bytes, as an index does. Only `=` lets DuckDB use one, or pass over row groups. */
  private async match({ columns, matchesNulls }: UniqueKey, given: string): Promise<string> {
    const tests = listOf(columns).map((name) => `bool_or(${name} IS NULL)`);
    const [hasNulls] =
      matchesNulls && tests.length > 0 ? await this.connection.rows(`SELECT ${tests} FROM ${given}`) : [[]];
    const equalities = columns.flatMap((column, index) => {
      const [name, equals] = [quoteName(column), hasNulls[index] ? 'IS NOT DISTINCT FROM' : '='];
      const isText = this.table.columns.some((each) => each.name === column && each.type.kind === 'text');
      const plain = `stored.${name} ${equals} given.${name}`;
      return isText ? [plain, `encode(stored.${name}) ${equals} encode(given.${name})`] : [plain];
    });
    return equalities.join(' AND ') || 'true';
  }
}
