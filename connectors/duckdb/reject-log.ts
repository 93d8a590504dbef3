import type { Horizon } from '../../src/core/stream.ts';
import type { RejectLog } from '../../src/core/target.ts';
import { rowsOf } from './given-rows.ts';
import { stageRejects } from './rejects.ts';
import { ownIn } from './schema.ts';
import type { Warehouse } from './warehouse.ts';

/** A relation, `given`, of the `positionsIn` that are the second parameter. */
export const HORIZONS = rowsOf('stream VARCHAR, position BIGINT');

export function positionsIn(horizons: ReadonlyMap<string, Horizon | undefined>): string {
  return JSON.stringify(
    Array.from(horizons, ([stream, horizon]) => ({ stream, position: horizon?.place.position ?? 0 })),
  );
}

export function rejectLog(warehouse: Warehouse, database: string, pipelineId: string): RejectLog {
  return {
    async add(origin, records, blocking) {
      const staged = await stageRejects(warehouse, pipelineId, records, blocking, origin);
      await warehouse.borrow((connection) => staged.insert(connection, database)).finally(staged.release);
    },

    async keepBefore(origin, horizons, onlyThese = false) {
      const isAmong = (condition: string): string =>
        `EXISTS (FROM ${HORIZONS} WHERE given.stream = kept.stream_id AND ${condition})`;
      const isUncovered = onlyThese
        ? isAmong('kept.position >= given.position')
        : `NOT ${isAmong('kept.position < given.position')}`;
      await warehouse.borrow((connection) =>
        connection.run(
          `DELETE FROM ${ownIn(database)}.rejects AS kept WHERE pipeline_id = $1 AND connection = $3 AND ${isUncovered}`,
          [pipelineId, positionsIn(horizons), origin],
        ),
      );
    },
  };
}
