import type { SystemTable } from '../../../connectors/duckdb/system-tables.ts';
import type { CatalogEntry } from '../../state/catalog.ts';
import type { Pipelines } from '../pipelines.ts';

/** A table with some rows for each pipeline, between its names and, unless it has `id`, its `pipeline_id`. */
export function tableOf(
  pipelines: Pipelines,
  name: string,
  columns: SystemTable['columns'],
  rowsOf: (entry: CatalogEntry) => ReturnType<SystemTable['rows']>,
): SystemTable {
  return {
    name,
    columns: {
      database_name: 'text',
      pipeline_name: 'text',
      ...columns,
      ...(columns.id ? {} : { pipeline_id: 'text' }),
    },
    rows: () =>
      pipelines.all().flatMap((entry) =>
        rowsOf(entry).map((row) => ({
          ...row,
          database_name: entry.database,
          pipeline_name: entry.name,
          pipeline_id: entry.id,
        })),
      ),
  };
}
