import { lastSentParcel } from '../../../connectors/duckdb/reject-outbox.ts';
import { ownIn } from '../../../connectors/duckdb/schema.ts';
import type { CatalogEntry } from '../../state/catalog.ts';
import { Placements } from '../../targets/placements.ts';
import { remoteKey } from '../../targets/remote-pipeline.ts';
import type { Engine } from '../engine.ts';

const NOWHERE = { line: 1, column: 1 };

/** Removes a pipeline's rejected records that are older than this from every target. One that is down holds up no other. */
export async function expireRejected(engine: Engine, entry: CatalogEntry, seconds: number): Promise<void> {
  const placement = await new Placements(engine.store).get(entry.id);
  const remotes = [...(placement?.remotes ?? []), ...(placement?.left ?? [])];
  const outcomes = await Promise.allSettled([
    expireInWarehouse(engine, entry, seconds),
    ...remotes.map(async ({ connection, tables }) => {
      const open = await engine.destinations.connect(connection, entry.database);
      await open?.destination.expireRejected?.(remoteKey(entry), tables, seconds);
    }),
  ]);
  for (const outcome of outcomes) if (outcome.status === 'rejected') throw outcome.reason;
}

/** The record that a run failed at stays, and so do those that a BAD_DATA_TARGET is not known to have. */
function expireInWarehouse({ pipelines, warehouse }: Engine, { database, name }: CatalogEntry, seconds: number) {
  // In turn, so that a replay does not lose the records that it has chosen.
  return pipelines.unchanging({ database, name, at: NOWHERE }, async (entry) => {
    const isSent = pipelines.planner.statementOf(entry).spec.badData ? `parcel <= ${lastSentParcel(entry.id)}` : 'true';
    await warehouse.borrow((connection) =>
      connection.run(
        `DELETE FROM ${ownIn(entry.loads ?? database)}.rejects WHERE pipeline_id = $1 AND NOT blocking AND ${isSent}
          AND created_at < CAST(now() AS TIMESTAMP) - to_seconds(${seconds})`,
        [entry.id],
      ),
    );
  });
}
