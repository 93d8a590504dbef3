import { Failure } from '../../src/core/errors.ts';
import type { Rejection } from '../../src/core/format.ts';
import type { Json } from '../../src/core/json.ts';
import { ROW_NUMBER } from '../../src/core/sql-engine.ts';
import { quoteName } from '../../src/core/sql-text.ts';
import { type Table, type TableRows, tableLabel } from '../../src/core/target.ts';
import type { Connection } from './connection.ts';
import { qualified } from './marks.ts';
import { rowsAbout } from './tables.ts';

interface Constraint {
  readonly type: string;
  readonly columns: readonly string[];
  readonly expression: string | null;
  readonly referenced: Table;
  readonly referencedColumns: readonly string[];
}

/** A row's part in a key that several rows of the batch have. */
interface Claim {
  /** The constraint, and the first row with that key. */
  readonly key: string;
  readonly rejection: Rejection;
}

async function constraintsOf(connection: Connection, table: Table): Promise<Constraint[]> {
  const where = rowsAbout(table);
  const rows = await connection.rows<[string, string[], string | null, string | null, string[]]>(
    `SELECT constraint_type, constraint_column_names, expression, referenced_table, referenced_column_names
     FROM duckdb_constraints() WHERE constraint_type <> 'NOT NULL' AND ${where}
     UNION ALL SELECT 'UNIQUE', list_transform(string_split(expressions[2:-2], ', '), lambda name: trim(name, '''"')), NULL, NULL, []
     FROM duckdb_indexes() WHERE is_unique AND ${where}`,
  );
  return rows.map(([type, columns, expression, referenced, referencedColumns]) => ({
    type,
    columns: [...new Set(columns)],
    expression,
    referenced: { ...table, name: referenced ?? '' },
    referencedColumns,
  }));
}

/** What the batch's rows do to one constraint of one table. */
class Examination {
  private readonly connection: Connection;
  private readonly table: Table;
  private readonly constraint: Constraint;
  /** The rows, under the table's own name, which a CHECK may use. */
  private readonly rows: string;

  constructor(connection: Connection, blocks: readonly TableRows[], constraint: Constraint) {
    const names = constraint.columns.map(quoteName).join(', ');
    this.connection = connection;
    this.table = blocks[0].table;
    this.constraint = constraint;
    this.rows = `(${blocks.map(({ query }) => `SELECT ${ROW_NUMBER}, ${names} FROM (${query})`).join(' UNION ALL ')}) AS ${quoteName(this.table.name)}`;
  }

  /** The rows that break it whatever becomes of the others. */
  async broken(isReferenceLoaded: boolean): Promise<[number, Rejection][]> {
    const { type, expression, referenced, referencedColumns, columns } = this.constraint;
    const label = tableLabel(this.table);
    if (type === 'CHECK')
      return this.where(`NOT ${expression}`, `violates the CHECK constraint ${expression} of ${label}`);
    if (type !== 'FOREIGN KEY') return this.where(this.isIn(this.table, columns), this.duplicate());
    if (isReferenceLoaded) return [];
    return this.where(
      `${this.isWhole()} AND NOT ${this.isIn(referenced, referencedColumns)}`,
      `violates a FOREIGN KEY constraint: it is not in ${tableLabel(referenced)}`,
    );
  }

  /** The rows that share a key with another. */
  async claims(id: number): Promise<[number, Claim][]> {
    if (this.constraint.type === 'CHECK' || this.constraint.type === 'FOREIGN KEY') return [];
    const found = await this.connection.rows<[number, number, string]>(
      `SELECT ${ROW_NUMBER}, min(${ROW_NUMBER}) OVER "#key", ${this.shown()} FROM ${this.rows} WHERE ${this.isWhole()}
       WINDOW "#key" AS (PARTITION BY ${this.keyOf(quoteName(this.table.name), this.constraint.columns)}) QUALIFY count(*) OVER "#key" > 1`,
    );
    return found.map(([row, first, value]) => [
      row,
      { key: `${id} ${first}`, rejection: this.rejection(value, this.duplicate()) },
    ]);
  }

  private async where(condition: string, why: string): Promise<[number, Rejection][]> {
    const found = await this.connection.rows<[number, string]>(
      `SELECT ${ROW_NUMBER}, ${this.shown()} FROM ${this.rows} WHERE ${condition}`,
    );
    return found.map(([row, value]) => [row, this.rejection(value, why)]);
  }

  /** An index compares bytes, whatever its column's collation. */
  private keyOf(relation: string, names: readonly string[]): string[] {
    const isText = (index: number): boolean =>
      this.table.columns.some(({ name, type }) => name === this.constraint.columns[index] && type.kind === 'text');
    return names.map((name, index) => `${isText(index) ? 'encode' : ''}(${relation}.${quoteName(name)})`);
  }

  private isIn(other: Table, otherColumns: readonly string[]): string {
    const stored = this.keyOf('"#stored"', otherColumns);
    const equalities = this.keyOf(quoteName(this.table.name), this.constraint.columns).map(
      (value, index) => `${stored[index]} = ${value}`,
    );
    return `EXISTS (FROM ${qualified(other)} AS "#stored" WHERE ${equalities.join(' AND ')})`;
  }

  private isWhole(): string {
    return this.constraint.columns.map((name) => `${quoteName(name)} IS NOT NULL`).join(' AND ');
  }

  private shown(): string {
    return `concat_ws(', ', ${this.constraint.columns.map((name) => `left(CAST(${quoteName(name)} AS VARCHAR), 100)`).join(', ')})`;
  }

  private duplicate(): string {
    return `is a duplicate key, and violates a ${this.constraint.type} constraint of ${tableLabel(this.table)}`;
  }

  private rejection(value: Json, why: string): Rejection {
    return { column: this.constraint.columns.join(', '), message: `(${value}) ${why}` };
  }
}

/** A constraint that cannot be put as a query is left to the runtime's halving, which meets any real fault again. */
function unlessUnbound(error: unknown): [] {
  if (error instanceof Failure && error.kind === 'fatal') return [];
  throw error;
}

/** Names the rows that break a CHECK, a key or a foreign key, with a query or two for each. */
export async function findRefused(
  connection: Connection,
  blocks: readonly TableRows[],
): Promise<Map<number, Rejection>> {
  const refused = new Map<number, Rejection>();
  const claims = new Map<number, Claim[]>();
  const labels = blocks.map(({ table }) => tableLabel(table));
  let examined = 0;

  for (const label of new Set(labels)) {
    const ownBlocks = blocks.filter((_, index) => labels[index] === label);
    for (const constraint of await constraintsOf(connection, ownBlocks[0].table).catch(unlessUnbound)) {
      // So is one on a column that the table fills in.
      const giving = ownBlocks.filter((block) => constraint.columns.every((column) => block.columns.includes(column)));
      if (giving.length === 0 || constraint.columns.length === 0) continue;
      const examination = new Examination(connection, giving, constraint);
      const broken = await examination.broken(labels.includes(tableLabel(constraint.referenced))).catch(unlessUnbound);
      for (const [row, rejection] of broken) if (!refused.has(row)) refused.set(row, rejection);
      for (const [row, claim] of await examination.claims(++examined).catch(unlessUnbound))
        claims.set(row, [...(claims.get(row) ?? []), claim]);
    }
  }

  // A key goes to the first row that will load.
  const taken = new Set<string>();
  for (const [row, own] of [...claims].sort(([left], [right]) => left - right)) {
    if (refused.has(row)) continue;
    const lost = own.find(({ key }, index) => taken.has(key) || own.findIndex((other) => other.key === key) !== index);
    if (lost) refused.set(row, lost.rejection);
    else for (const { key } of own) taken.add(key);
  }
  return refused;
}
