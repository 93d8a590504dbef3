import { Failure } from '../../src/core/errors.ts';
import type { RecordKey, Replayed, Standing } from '../../src/core/replay.ts';
import type { Connection } from './connection.ts';
import { rowsOf } from './given-rows.ts';

const KEYS = rowsOf('number INTEGER, stream VARCHAR, position BIGINT, record BIGINT');
const COUNTS = rowsOf('stream VARCHAR, loaded BIGINT, filtered BIGINT');
const IS_GIVEN = `kept.pipeline_id = $1 AND NOT kept.blocking AND kept.stream_id = given.stream
  AND kept.position = given.position AND kept.record_number = given.record`;

const keysOf = (records: readonly RecordKey[]): string =>
  JSON.stringify(
    records.map(({ streamId: stream, position, recordNumber: record }, number) => ({
      number,
      stream,
      position,
      record,
    })),
  );

/** The warehouse keeps a record through a rewind, after which the pipeline may load it by itself. */
const isRewound = (own: string): string => `EXISTS (FROM ${own}.events AS move
  WHERE move.pipeline_id = kept.pipeline_id AND move.event_type = 'SET OFFSETS' AND move.source_name = kept.stream_id
    AND move.new_position <= kept.position AND move.created_at >= kept.created_at)`;

export async function standingsOf(
  connection: Connection,
  own: string,
  pipelineId: string,
  records: readonly RecordKey[],
): Promise<Standing[]> {
  // A record that was rejected again after a rewind is kept twice, and the later one counts.
  const found = await connection.rows<[number, Standing]>(
    `SELECT number, arg_max(CASE WHEN replayed_at IS NOT NULL THEN 'replayed' WHEN ${isRewound(own)} THEN 'rewound' ELSE 'waiting' END, created_at)
    FROM ${own}.rejects AS kept, ${KEYS} WHERE ${IS_GIVEN} AND connection IS NULL GROUP BY 1`,
    [pipelineId, keysOf(records)],
  );
  const standings = new Map(found);
  return records.map((_, number) => standings.get(number) ?? 'gone');
}

const marking = (own: string): string => `UPDATE ${own}.rejects AS kept SET replayed_at = CAST(now() AS TIMESTAMP)
  FROM ${KEYS} WHERE ${IS_GIVEN} AND replayed_at IS NULL`;

/** The caller holds the transaction that writes the records' rows. */
export async function markReplayed(
  connection: Connection,
  own: string,
  pipelineId: string,
  { records, countsSkipping }: Replayed,
  skipped: readonly number[],
): Promise<void> {
  const marked = await connection.run(`${marking(own)} AND connection IS NULL AND NOT ${isRewound(own)}`, [
    pipelineId,
    keysOf(records),
  ]);
  if (marked !== records.length) throw new Failure('fenced', 'another writer has replayed or removed these records');
  const counts = countsSkipping(skipped).map(([stream, loaded, filtered]) => ({ stream, loaded, filtered }));
  await connection.run(`INSERT INTO ${own}.replays SELECT $1, stream, loaded, filtered FROM ${COUNTS}`, [
    pipelineId,
    JSON.stringify(counts),
  ]);
}

/** Shows a destination's marks in the copies of its records. Nothing is decided by these. */
export async function markCopies(
  connection: Connection,
  own: string,
  pipelineId: string,
  origin: string,
  records: readonly RecordKey[],
): Promise<void> {
  await connection.run(`${marking(own)} AND connection = $3`, [pipelineId, keysOf(records), origin]);
}
