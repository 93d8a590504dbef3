import { escapeIdentifier } from 'pg';
import { type Removal, removeRows } from '../../src/core/removal.ts';
import type { Table } from '../../src/core/target.ts';
import type { Session } from './session.ts';
import type { ServerTable } from './tables.ts';

/** The caller holds the transaction. */
export function removeFileRows(
  session: Session,
  removal: Removal,
  tableOf: (table: Table) => Promise<ServerTable>,
): Promise<void> {
  return removeRows(removal, async ({ table, column }, values) => {
    const { sql } = await tableOf(table);
    const [{ count }] = await session.query<{ count: string }>(
      `WITH gone AS (DELETE FROM ${sql} WHERE ${escapeIdentifier(column)} = ANY($1::text[]) RETURNING 1) SELECT count(*) FROM gone`,
      [values],
    );
    return Number(count);
  });
}
