import { Failure } from '../../src/core/errors.ts';
import type { Rejection } from '../../src/core/format.ts';
import type { Json } from '../../src/core/json.ts';
import { ROW_NUMBER } from '../../src/core/sql-engine.ts';
import { quoteName } from '../../src/core/sql-text.ts';
import { type Table, type TableRows, tableLabel } from '../../src/core/target.ts';
import type { Connection } from './connection.ts';
import { asIndexed, type Constraint, constraintsOf, isKeyIn, isUniqueKey, isWhole } from './constraints.ts';
import { qualified } from './marks.ts';

/** A row's part in a key that several rows of the batch have. */
interface Claim {
  /** The constraint, and the rank of that key in the batch. */
  readonly key: string;
  readonly rejection: Rejection;
}

/** What the batch's rows do to one constraint of one table. */
export class Examination {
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
    const { type, expression, referenced, referencedColumns, parts } = this.constraint;
    const label = tableLabel(this.table);
    if (type === 'CHECK')
      return this.where(`NOT ${expression}`, `violates the CHECK constraint ${expression} of ${label}`);
    if (type !== 'FOREIGN KEY') return this.where(isKeyIn(parts, qualified(this.table)), this.duplicate());
    if (isReferenceLoaded) return [];
    return this.where(
      `${isWhole(parts)} AND NOT ${isKeyIn(parts, qualified(referenced), referencedColumns.map(quoteName))}`,
      `violates a FOREIGN KEY constraint: it is not in ${tableLabel(referenced)}`,
    );
  }

  /** The rows that share a key with another. */
  async claims(id: number): Promise<[number, Claim][]> {
    if (!isUniqueKey(this.constraint)) return [];
    const { parts } = this.constraint;
    const key = parts.map(asIndexed).join(', ');
    const found = await this.connection.rows<[number, number, string]>(
      `SELECT ${ROW_NUMBER}, dense_rank() OVER (ORDER BY ${key}), ${this.shown()} FROM ${this.rows} WHERE ${isWhole(parts)}
       QUALIFY count(*) OVER (PARTITION BY ${key}) > 1`,
    );
    return found.map(([row, rank, value]) => [
      row,
      { key: `${id} ${rank}`, rejection: this.rejection(value, this.duplicate()) },
    ]);
  }

  private async where(condition: string, why: string): Promise<[number, Rejection][]> {
    const found = await this.connection.rows<[number, string]>(
      `SELECT ${ROW_NUMBER}, ${this.shown()} FROM ${this.rows} WHERE ${condition}`,
    );
    return found.map(([row, value]) => [row, this.rejection(value, why)]);
  }

  private shown(): string {
    return `concat_ws(', ', ${this.constraint.columns.map((name) => `left(CAST(${quoteName(name)} AS VARCHAR), 100)`).join(', ')})`;
  }

  private duplicate(): string {
    return `is a duplicate key, and violates a ${this.constraint.type} constraint of ${tableLabel(this.table)}`;
  }

  private rejection(value: Json, why: string): Rejection {
    const kind = isUniqueKey(this.constraint) ? 'duplicate' : 'constraint';
    return { kind, column: this.constraint.columns.join(', '), message: `(${value}) ${why}` };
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
    const ownBlocks = blocks.filter(({ merge }, index) => labels[index] === label && !merge);
    // A merge names its own, when it knows the stored rows.
    if (ownBlocks.length === 0) continue;
    for (const constraint of await constraintsOf(connection, ownBlocks[0].table).catch(unlessUnbound)) {
      // So is one on a column that the table fills in.
      const giving = ownBlocks
        .filter((block) => constraint.columns.every((column) => block.columns.includes(column)))
        .filter(({ onDuplicate }) => onDuplicate !== 'replace' || !isUniqueKey(constraint));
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
