import { type Removal, removeRows } from '../../src/core/removal.ts';
import { quoteName } from '../../src/core/sql-text.ts';
import type { Connection } from './connection.ts';
import { qualified } from './marks.ts';

/** Says whether the horizons to forget were all there. The caller holds the transaction. */
export async function remove(
  connection: Connection,
  own: string,
  pipelineId: string,
  removal: Removal,
): Promise<boolean> {
  const { streamIds, forgets } = removal;
  const clear = (table: string): Promise<number> =>
    connection.run(
      `DELETE FROM ${own}.${table} WHERE pipeline_id = $1 AND stream_id IN (SELECT unnest(CAST(CAST($2 AS JSON) AS VARCHAR[])))`,
      [pipelineId, JSON.stringify(streamIds)],
    );
  if (forgets && (await clear('horizons')) !== streamIds.length) return false;
  await clear('rejects');
  await clear('replays');
  await removeRows(removal, async ({ table, column }, values) => {
    const name = quoteName(column);
    // The column's collation may take two files' names for one.
    const sql = `DELETE FROM ${qualified(table)} WHERE ${name} = $1 AND encode(${name}) = encode($1)`;
    let count = 0;
    for (const value of values) count += await connection.run(sql, [value]);
    return count;
  });
  return true;
}
