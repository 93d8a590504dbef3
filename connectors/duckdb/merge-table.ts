import { storedName, type UniqueKey } from '../../src/core/merge.ts';
import { foldName } from '../../src/core/names.ts';
import { quoteName } from '../../src/core/sql-text.ts';
import type { Table } from '../../src/core/target.ts';
import { listOf, netStatements } from '../merge/statements.ts';
import { ADDRESS, type Changes, EXISTS, type MergeTable, type Violation } from '../merge/store.ts';
import type { Connection } from './connection.ts';
import { isUniqueKey, type KeyPart } from './constraints.ts';
import { qualified } from './marks.ts';
import type { Catalog, Rules } from './merge-catalog.ts';
import { checkChanges } from './merge-check.ts';

interface MergeParts {
  readonly connection: Connection;
  readonly catalog: Catalog;
}

/** A table of the warehouse, on a connection whose transaction is open. */
export class DuckDbMergeTable implements MergeTable {
  readonly checked: readonly string[];
  private readonly parts: MergeParts;
  private readonly table: Table;
  private readonly rules: Rules;
  /** For each column of the key, whether the batch has a NULL there that must be matched. */
  private hasNulls: readonly unknown[] = [];

  constructor(parts: MergeParts, table: Table, rules: Rules) {
    this.parts = parts;
    this.table = table;
    this.rules = rules;
    this.checked = rules.constraints.flatMap(({ columns }) => columns);
  }

  async isEmpty(): Promise<boolean> {
    return (await this.parts.connection.rows(`SELECT 1 FROM ${qualified(this.table)} LIMIT 1`)).length === 0;
  }

  async enforces(key: UniqueKey): Promise<boolean> {
    // An index spells a name with quotes only where it needs them.
    const isKeyColumn = ({ sql }: KeyPart): boolean =>
      key.columns.some((name) => [name, quoteName(name)].map(foldName).includes(foldName(sql)));
    return this.rules.constraints.some((each) => isUniqueKey(each) && each.parts.every(isKeyColumn));
  }

  async takesAll(): Promise<boolean> {
    return this.rules.constraints.length === 1 && !this.rules.mindsDeletes;
  }

  async withStored(rows: string, key: UniqueKey, columns: readonly string[]): Promise<string> {
    const { connection } = this.parts;
    const tests = listOf(key.columns).map((name) => `bool_or(${name} IS NULL)`);
    if (key.matchesNulls && tests.length > 0) [this.hasNulls] = await connection.rows(`SELECT ${tests} FROM (${rows})`);
    const items = columns.map((name) => `stored.${quoteName(name)} AS ${storedName(name)}`);
    return `SELECT ${['given.*', `${EXISTS} IS NOT NULL AS ${EXISTS}`, ADDRESS, ...items]} FROM (${rows}) AS given
      LEFT JOIN (SELECT *, true AS ${EXISTS}, rowid AS ${ADDRESS} FROM ${qualified(this.table)}) AS stored ON ${this.match(key)}`;
  }

  check(changes: Changes): Promise<Violation[]> {
    return checkChanges(this.parts.connection, this.table, this.rules.constraints, changes);
  }

  async write(changes: Changes): Promise<Violation[]> {
    const target = { ...this.table, name: qualified(this.table) };
    // DuckDB updates rows a hundred times faster in the order that they are stored in.
    const statements = netStatements(
      changes,
      target,
      `(${changes.query})`,
      [this.match(changes.key)],
      `ORDER BY ${ADDRESS}`,
    );
    for (const statement of statements)
      await this.parts.connection[statement.startsWith('INSERT') ? 'insert' : 'run'](statement);
    return [];
  }

  async graves(key: UniqueKey, version: string): Promise<MergeTable> {
    const graves = await this.parts.catalog.gravesOf(this.table, key, version);
    return new DuckDbMergeTable(this.parts, graves, { constraints: [], mindsDeletes: false });
  }

  /** Keys are compared by their bytes, as an index does. Only `=` lets DuckDB use one, or pass over row groups. */
  private match({ columns }: UniqueKey): string {
    const equalities = columns.flatMap((column, index) => {
      const [name, equals] = [quoteName(column), this.hasNulls[index] ? 'IS NOT DISTINCT FROM' : '='];
      const isText = this.table.columns.some((each) => each.name === column && each.type.kind === 'text');
      const plain = `stored.${name} ${equals} given.${name}`;
      return isText ? [plain, `encode(stored.${name}) ${equals} encode(given.${name})`] : [plain];
    });
    return equalities.join(' AND ') || 'true';
  }
}
