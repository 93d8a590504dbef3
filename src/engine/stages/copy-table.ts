import { describeTable, type StoredTable } from '../../../connectors/duckdb/tables.ts';
import { matchName } from '../../core/names.ts';
import { located } from '../../plan/lower/lowering.ts';
import type { Copy } from '../../sql/databend/statement.ts';
import type { LoadedColumn } from '../../sql/databend/values.ts';
import type { StageContext } from './execute.ts';

/** The table of a COPY, and the columns that it fills, in order. */
export async function loadedTable(
  copy: Copy,
  { warehouse }: StageContext,
): Promise<{ readonly table: StoredTable; readonly columns: LoadedColumn[] }> {
  const name = await warehouse.names.resolve(copy.table);
  const table = await located(copy.tableAt, () => describeTable(warehouse.connection, name, copy.table));
  const writable = table.columns.filter(({ generated }) => !generated);
  const names = writable.map(({ name }) => name);
  const columns = (copy.columns ?? writable).map(({ name }) => ({
    name,
    isBinary: writable[matchName(names, name)[0]]?.type.kind === 'blob',
  }));
  return { table, columns };
}
