import { describeTable, type StoredTable } from '../../../connectors/duckdb/tables.ts';
import { StatementError } from '../../core/errors.ts';
import { matchName } from '../../core/names.ts';
import type { TableName } from '../../core/target.ts';
import { located } from '../../plan/lower/lowering.ts';
import type { Copy } from '../../sql/databend/statement.ts';
import type { LoadedColumn } from '../../sql/databend/values.ts';
import type { StageContext } from './execute.ts';

/** The table of a COPY, and the columns that it fills, in order. */
export async function loadedTable(
  copy: Copy,
  name: TableName | undefined,
  { engine, warehouse }: StageContext,
): Promise<{ readonly table: StoredTable; readonly columns: LoadedColumn[] }> {
  await located(copy.tableAt, () => engine.destinations.refuseTable(copy.table));
  const hiding = 'FROM duckdb_tables() WHERE temporary AND lower(table_name) = lower($1)';
  if (copy.table.length === 1 && (await warehouse.connection.rows(hiding, [...copy.table])).length > 0)
    throw new StatementError('COPY INTO cannot load a temporary table. Use INSERT INTO … SELECT.', copy.tableAt);
  const table = await located(copy.tableAt, () => describeTable(warehouse.connection, name, copy.table));
  const writable = table.columns.filter(({ generated }) => !generated);
  const names = writable.map(({ name }) => name);
  const columns = (copy.columns ?? writable).map(({ name }) => ({
    name,
    isBinary: writable[matchName(names, name)[0]]?.type.kind === 'blob',
  }));
  return { table, columns };
}
