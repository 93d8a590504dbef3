import { PenstockError } from '../../src/core/errors.ts';
import { quoteName } from '../../src/core/sql-text.ts';
import type { TableColumn } from '../../src/core/target.ts';

/** `run` works in a transaction, and gives rows. */
export async function addColumns(
  run: (sql: string) => Promise<readonly unknown[]>,
  table: string,
  columns: readonly TableColumn[],
  typeOf: (column: TableColumn) => string,
): Promise<void> {
  if (columns.some(({ isRollupState }) => isRollupState) && (await run(`SELECT 1 FROM ${table} LIMIT 1`)).length > 0) {
    const names = columns.map(({ name }) => name).join(', ');
    throw new PenstockError(
      `The rollup needs to add ${names} to ${table}, and cannot tell what they hold for the rows that are there. Load an empty table.`,
    );
  }
  for (const column of columns)
    await run(`ALTER TABLE ${table} ADD COLUMN IF NOT EXISTS ${quoteName(column.name)} ${typeOf(column)}`);
}
