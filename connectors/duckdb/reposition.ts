import type { Reposition } from '../../src/core/target.ts';
import type { Connection } from './connection.ts';
import { OWN } from './schema.ts';
import { rowsOf } from './writer.ts';

const PLACES = rowsOf('stream VARCHAR, position BIGINT, place VARCHAR');

const RECORD = `
  INSERT INTO ${OWN}.events
  SELECT $1, $3, 'SET OFFSETS', given.stream, stored.position, given.position, CAST(now() AS TIMESTAMP) FROM ${PLACES}
  LEFT JOIN ${OWN}.horizons AS stored ON stored.pipeline_id = $1 AND stored.stream_id = given.stream ORDER BY given.stream`;
const MOVE = `
  INSERT INTO ${OWN}.horizons
  SELECT $1, stream, pipelines.epoch, position, 0, 0, 0, stream, place FROM ${PLACES} JOIN ${OWN}.pipelines ON pipelines.id = $1
  ON CONFLICT DO UPDATE SET position = excluded.position, place = excluded.place`;

/** Moves horizons under a new epoch, which fences every writer. The caller holds the transaction. */
export async function reposition(
  connection: Connection,
  pipelineId: string,
  { id, places }: Reposition,
): Promise<void> {
  const done = await connection.rows(`SELECT 1 FROM ${OWN}.events WHERE id = $1 LIMIT 1`, [id]);
  if (done.length > 0) return;
  const given = JSON.stringify(
    places.map(([stream, place]) => ({ stream, position: place.position, place: JSON.stringify(place) })),
  );
  await connection.run(`UPDATE ${OWN}.pipelines SET epoch = epoch + 1 WHERE id = $1`, [pipelineId]);
  await connection.run(`UPDATE ${OWN}.horizons SET epoch = epoch + 1 WHERE pipeline_id = $1`, [pipelineId]);
  await connection.run(RECORD, [pipelineId, given, id]);
  await connection.run(MOVE, [pipelineId, given]);
}
