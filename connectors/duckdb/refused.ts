import type { Rejection } from '../../src/core/format.ts';
import { ROW_NUMBER } from '../../src/core/sql-engine.ts';
import { quoteName, quoteText } from '../../src/core/sql-text.ts';
import { type Table, type TableRows, tableLabel } from '../../src/core/target.ts';
import type { Connection } from './connection.ts';
import { qualified } from './marks.ts';
import { DATABASE } from './schema.ts';

interface Constraint {
  readonly type: string;
  readonly columns: readonly string[];
  readonly expression: string | null;
  readonly referenced: Table;
  readonly referencedColumns: readonly string[];
}

async function constraintsOf(connection: Connection, table: Table): Promise<Constraint[]> {
  const where = `database_name = '${DATABASE}' AND schema_name = ${quoteText(table.schema)} AND table_name = ${quoteText(table.name)}`;
  const rows = await connection.rows<[string, string[], string | null, string | null, string[]]>(
    `SELECT constraint_type, constraint_column_names, expression, referenced_table, referenced_column_names FROM duckdb_constraints() WHERE ${where}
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

/** Names the rows that break a CHECK, a key or a foreign key, with one query for each. */
export async function findRefused(
  connection: Connection,
  blocks: readonly TableRows[],
): Promise<Map<number, Rejection>> {
  const refused = new Map<number, Rejection>();
  const repeats: { row: number; first: number; rejection: Rejection }[] = [];
  const labels = blocks.map(({ table }) => tableLabel(table));

  for (const label of new Set(labels)) {
    const ownBlocks = blocks.filter((_, index) => labels[index] === label);
    const [{ table }] = ownBlocks;
    for (const { type, columns, expression, referenced, referencedColumns } of await constraintsOf(connection, table)) {
      // A constraint on a column that the table fills in is left to the runtime's halving.
      const giving = ownBlocks.filter((block) => columns.every((column) => block.columns.includes(column)));
      if (giving.length === 0 || columns.length === 0) continue;
      const names = columns.map(quoteName);
      const rows = `(${giving.map(({ query }) => `SELECT ${ROW_NUMBER}, ${names.join(', ')} FROM (${query})`).join(' UNION ALL ')}) AS new`;
      const shown = `concat_ws(', ', ${names.map((name) => `left(CAST(new.${name} AS VARCHAR), 100)`).join(', ')})`;
      const isWhole = names.map((name) => `new.${name} IS NOT NULL`).join(' AND ');
      const isIn = (other: Table, otherColumns: readonly string[]): string =>
        `EXISTS (FROM ${qualified(other)} AS old WHERE ${names.map((name, index) => `old.${quoteName(otherColumns[index])} = new.${name}`).join(' AND ')})`;
      const rejection = (value: string, why: string): Rejection => ({
        column: columns.join(', '),
        message: `(${value}) ${why}`,
      });
      const refuse = async (condition: string, why: string): Promise<void> => {
        for (const [row, value] of await connection.rows<[number, string]>(
          `SELECT ${ROW_NUMBER}, ${shown} FROM ${rows} WHERE ${condition}`,
        )) {
          if (!refused.has(row)) refused.set(row, rejection(value, why));
        }
      };

      if (type === 'CHECK')
        await refuse(`NOT ${expression}`, `violates the CHECK constraint ${expression} of ${label}`);
      if (type === 'FOREIGN KEY' && !labels.includes(tableLabel(referenced))) {
        await refuse(
          `${isWhole} AND NOT ${isIn(referenced, referencedColumns)}`,
          `violates a FOREIGN KEY constraint: it is not in ${tableLabel(referenced)}`,
        );
      }
      if (type !== 'PRIMARY KEY' && type !== 'UNIQUE') continue;
      const why = `is a duplicate key, and violates a ${type} constraint of ${label}`;
      await refuse(isIn(table, columns), why);
      const found = await connection.rows<[number, number, string]>(
        `SELECT ${ROW_NUMBER}, min(${ROW_NUMBER}) OVER (PARTITION BY ${names.join(', ')}) AS first, ${shown} FROM ${rows} WHERE ${isWhole} QUALIFY ${ROW_NUMBER} > first`,
      );
      for (const [row, first, value] of found) repeats.push({ row, first, rejection: rejection(value, why) });
    }
  }

  // A repeat is refused only if the row that it repeats will load, so doubtful ones wait for the next round.
  const doubtful = new Set([...refused.keys(), ...repeats.map(({ row }) => row)]);
  for (const { row, first, rejection } of repeats)
    if (!doubtful.has(first) && !refused.has(row)) refused.set(row, rejection);
  return refused;
}
