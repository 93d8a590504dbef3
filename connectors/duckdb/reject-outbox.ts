import type { RejectOutbox } from '../../src/core/target.ts';
import { KEPT_COLUMNS, type Kept, recordOf } from './kept-records.ts';
import { HORIZONS, positionsIn } from './reject-log.ts';
import { ownIn } from './schema.ts';
import type { Warehouse } from './warehouse.ts';

const PARCEL_BYTES = 16 * 1024 * 1024;
/** What a record weighs besides its own bytes. */
const RECORD_BYTES = 1024;

/** By pipeline id. Only the BAD_DATA_TARGET stores it, so it is known once the pipeline has run in this process. */
const lastSent = new Map<string, number>();

export const lastSentParcel = (pipelineId: string): number => lastSent.get(pipelineId) ?? 0;

export function rejectOutbox(warehouse: Warehouse, database: string, pipelineId: string): RejectOutbox {
  const rejects = `${ownIn(database)}.rejects`;
  const isWaiting = 'pipeline_id = $1 AND parcel IS NULL AND NOT blocking';
  return {
    async waitingStreams() {
      const sql = `SELECT DISTINCT stream_id FROM ${rejects} WHERE ${isWaiting}`;
      return new Set((await warehouse.borrow((connection) => connection.rows<[string]>(sql, [pipelineId]))).flat());
    },

    async pack(horizons, after) {
      // Several targets' copies of one record are peers in the window, and so share a parcel.
      const sql = `UPDATE ${rejects} SET parcel = packed.number FROM (
          SELECT kept.rowid AS id,
            1 + greatest(CAST($3 AS BIGINT), (SELECT max(parcel) FROM ${rejects} WHERE pipeline_id = $1))
              + sum(octet_length(raw) + ${RECORD_BYTES}) OVER (ORDER BY stream_id, kept.position) // ${PARCEL_BYTES} AS number
          FROM ${rejects} AS kept, ${HORIZONS}
          WHERE ${isWaiting} AND given.stream = stream_id AND kept.position < given.position) AS packed
        WHERE rejects.rowid = packed.id`;
      await warehouse.borrow((connection) => connection.run(sql, [pipelineId, positionsIn(horizons), after]));
    },

    async parcelAfter(after) {
      lastSent.set(pipelineId, after);
      const sql = `SELECT DISTINCT ON (stream_id, position, record_number) parcel, ${KEPT_COLUMNS}
        FROM ${rejects}
        WHERE pipeline_id = $1 AND parcel = (SELECT min(parcel) FROM ${rejects} WHERE pipeline_id = $1 AND parcel > $2)
        ORDER BY stream_id, position, record_number, created_at`;
      const rows = await warehouse.borrow((connection) => connection.rows<[number, ...Kept]>(sql, [pipelineId, after]));
      return rows.length > 0 ? { number: rows[0][0], records: rows.map(([, ...kept]) => recordOf(kept)) } : undefined;
    },
  };
}
