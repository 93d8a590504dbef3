import { type Table, tableLabel } from '../../core/target.ts';
import type { CatalogEntry } from '../../state/catalog.ts';
import type { Engine } from '../engine.ts';

/** The pipelines that load a table. */
export function loadersOf(engine: Engine, table: Table): CatalogEntry[] {
  const label = tableLabel(table);
  return engine.pipelines.all().filter(({ database, loads, tables }) => {
    if (table.connection) return tables.includes(label);
    return (loads ?? database) === table.database && tables.includes(loads ? `${loads}.${label}` : label);
  });
}
