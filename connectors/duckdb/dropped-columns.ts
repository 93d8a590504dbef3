import type { TableColumn } from '../../src/core/target.ts';
import type { Connection } from './connection.ts';
import { recordDefinition, recordedDefinition } from './definitions.ts';
import { markIn } from './marks.ts';
import type { StoredTable } from './tables.ts';

// A pipeline goes on without a column that was dropped, but not without one that was renamed, whose
// values it would lose. DuckDB's catalog cannot tell the two apart, so a drop is recorded as it is made.

/** Under the table's mark, which outlasts a rename. Only a table that is loaded has one. */
function recordOf({ database, comment }: StoredTable): Parameters<typeof recordedDefinition>[1] | undefined {
  const mark = markIn(comment);
  return mark ? { type: 'DROPPED COLUMNS', database, schema: '', name: mark } : undefined;
}

export async function droppedColumnsOf(connection: Connection, table: StoredTable): Promise<TableColumn[]> {
  const record = recordOf(table);
  return JSON.parse((record && (await recordedDefinition(connection, record))) ?? '[]');
}

/** Belongs in the transaction of the ALTER TABLE that made `after` of `before`. */
export async function recordDroppedColumns(
  connection: Connection,
  before: StoredTable,
  after: StoredTable,
): Promise<void> {
  const record = recordOf(after);
  if (!record) return;
  const known = await droppedColumnsOf(connection, after);
  const names = new Set(after.columns.map(({ name }) => name.toLowerCase()));
  const candidates = after.columns.length < before.columns.length ? [...known, ...before.columns] : known;
  const dropped = candidates.filter(({ name }) => !names.has(name.toLowerCase()));
  if (dropped.length !== known.length) await recordDefinition(connection, record, JSON.stringify(dropped));
}
