import type { Reposition } from '../../src/core/target.ts';
import type { Connection } from './connection.ts';
import { rowsOf } from './given-rows.ts';

const STREAMS = rowsOf('stream VARCHAR, name VARCHAR, position BIGINT, place VARCHAR');

const record = (own: string): string => `
  INSERT INTO ${own}.events
  SELECT $1, $3, $4, given.name, stored.position, given.position, CAST(now() AS TIMESTAMP) FROM ${STREAMS}
  LEFT JOIN ${own}.horizons AS stored ON stored.pipeline_id = $1 AND stored.stream_id = given.stream ORDER BY given.stream`;
const move = (own: string): string => `
  INSERT INTO ${own}.horizons
  SELECT $1, stream, pipelines.epoch, position, 0, 0, 0, stream, place FROM ${STREAMS} JOIN ${own}.pipelines ON pipelines.id = $1
  ON CONFLICT DO UPDATE SET position = excluded.position, place = excluded.place`;

/** Moves or forgets horizons under a new epoch, which fences every writer. The caller holds the transaction. */
export async function reposition(
  connection: Connection,
  own: string,
  pipelineId: string,
  { id, places, forgotten = [] }: Reposition,
): Promise<void> {
  const done = await connection.rows(`SELECT 1 FROM ${own}.events WHERE id = $1 LIMIT 1`, [id]);
  if (done.length > 0) return;
  await connection.run(`UPDATE ${own}.pipelines SET epoch = epoch + 1 WHERE id = $1`, [pipelineId]);
  await connection.run(`UPDATE ${own}.horizons SET epoch = epoch + 1 WHERE pipeline_id = $1`, [pipelineId]);

  const moved = JSON.stringify(
    places.map(([stream, place]) => ({ stream, name: stream, position: place.position, place: JSON.stringify(place) })),
  );
  await connection.run(record(own), [pipelineId, moved, id, 'SET OFFSETS']);
  await connection.run(move(own), [pipelineId, moved]);

  const gone = JSON.stringify(forgotten.map(([stream, name]) => ({ stream, name, position: 0, place: null })));
  await connection.run(record(own), [pipelineId, gone, id, 'DROP FILE']);
  for (const table of ['horizons', 'rejects', 'replays']) {
    await connection.run(
      `DELETE FROM ${own}.${table} WHERE pipeline_id = $1 AND stream_id IN (SELECT stream FROM ${STREAMS})`,
      [pipelineId, gone],
    );
  }
}
