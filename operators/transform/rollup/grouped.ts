import { isStateColumn, LAST_ROW, type Merge, storedName } from '../../../src/core/merge.ts';
import { ROW_NUMBER } from '../../../src/core/sql-engine.ts';
import { quoteName } from '../../../src/core/sql-text.ts';
import type { Table, TableRows } from '../../../src/core/target.ts';

/** A rollup's rows for one batch: the partial aggregates of each group of `records`. */
export function grouped(table: Table, records: string, partials: readonly string[], merge: Merge): TableRows {
  const { key, assignments, reads } = merge;
  const keys = key.columns.map(quoteName);
  const items = [`min(${ROW_NUMBER}) AS ${ROW_NUMBER}`, `max(${ROW_NUMBER}) AS ${LAST_ROW}`, ...keys, ...partials];
  const query = `SELECT ${items} FROM (${records}) ${keys.length > 0 ? `GROUP BY ${keys}` : 'HAVING count(*) > 0'}`;
  const columns = [...key.columns, ...assignments.map(({ column }) => column)];

  const visible = table.columns.filter(({ name }) => columns.includes(name) && !isStateColumn(name));
  const values = visible.map(({ name }) => assignments.find(({ column }) => column === name)?.sql ?? quoteName(name));
  const nothingStored = table.columns
    .filter(({ name }) => reads.includes(name))
    .map(({ name, type }) => `CAST(NULL AS ${type.sql}) AS ${storedName(name)}`);
  const shown = {
    columns: visible.map(({ name }) => name),
    query: `SELECT ${[ROW_NUMBER, ...values]} FROM (SELECT ${['*', ...nothingStored]} FROM (${query})) ORDER BY 1`,
  };
  return { table, columns, query, records, merge, shown };
}
