import { createHash } from 'node:crypto';
import { escapeLiteral } from 'pg';
import type { Amendment, PipelineRecord } from '../../src/core/destination.ts';
import { fenced } from '../../src/core/errors.ts';
import type { Removal } from '../../src/core/removal.ts';
import type { RecordKey, ReplayCounts, Standing } from '../../src/core/replay.ts';
import { type Horizon, recordCount } from '../../src/core/stream.ts';
import type { Advance, RejectedRecord } from '../../src/core/target.ts';
import { bufferOf } from '../../src/core/vector.ts';
import { evictSilent } from './evict.ts';
import { keepIdentities, LOCK_CLASS, OWN_SCHEMA } from './own-schema.ts';
import type { Session } from './session.ts';

const [PIPELINES, HORIZONS, REJECTS, REPLAYS] = ['pipelines', 'horizons', 'rejects', 'replays'].map(
  (name) => `${OWN_SCHEMA}.${name}`,
);
const HORIZON_COLUMNS = ['source_name', 'epoch', 'position', 'loaded', 'filtered', 'rejected', 'place'];
/** What a statement for a commit's rejected records holds at most, unless one record is larger. */
const REJECTS_BYTES = 16 * 1024 * 1024;

const escaped = (character: string): string => `\\u${character.charCodeAt(0).toString(16).padStart(4, '0')}`;
/** A database in any encoding can store this. */
const asciiJson = (value: unknown): string => JSON.stringify(value).replace(/[^ -~]/g, escaped);
/** Rows travel as an array for each column. */
const columnsOf = (rows: readonly (readonly unknown[])[]): unknown[][] =>
  rows[0].map((_, index) => rows.map((row) => row[index]));

/** The relation `given`, of the `keysOf` that follow the first parameter. */
const KEYS =
  'unnest($2::text[], $3::bigint[], $4::bigint[]) WITH ORDINALITY AS given (stream_id, position, record_number, number)';
const IS_GIVEN = `pipeline_id = $1
  AND (kept.stream_id, kept.position, kept.record_number) = (given.stream_id, given.position, given.record_number)`;
const keysOf = (records: readonly RecordKey[]): unknown[][] =>
  columnsOf(records.map(({ streamId, position, recordNumber }) => [streamId, position, recordNumber]));

/** One pipeline's rows in the schema `_penstock`. The caller holds a transaction, and takes `lock` before it writes. */
export class Ledger {
  private readonly session: Session;
  private readonly pipeline: string;
  /** Above 0, which is the schema's own. */
  private readonly lockKey: number;

  constructor(session: Session, pipeline: string) {
    this.session = session;
    this.pipeline = pipeline;
    this.lockKey = createHash('sha256').update(pipeline).digest().readUInt32BE() >>> 1 || 1;
  }

  /**
   * Waits out every other transaction of the pipeline, and gives its record as they left it. Those that
   * `isShared` wait only for the others, so that nodes can commit their own streams side by side.
   */
  async lock(isShared = false): Promise<PipelineRecord | undefined> {
    const [stored] = await this.session.query<{ record: string }>(
      `SELECT pg_advisory_xact_lock${isShared ? '_shared' : ''}(${LOCK_CLASS}, ${this.lockKey});
       SELECT record FROM ${PIPELINES} WHERE name = ${escapeLiteral(this.pipeline)}`,
    );
    return stored && JSON.parse(stored.record);
  }

  async lockAs(own: PipelineRecord | undefined, isShared = false): Promise<PipelineRecord | undefined> {
    const stored = await this.lock(isShared);
    if (stored?.id !== own?.id || stored?.epoch !== own?.epoch) throw fenced();
    return stored;
  }

  /** As `lockAs`, for a commit that `beginsRenamable`. Gives the record as that commit leaves it. */
  async lockToBegin(own: PipelineRecord): Promise<PipelineRecord> {
    const stored = await this.lockAs(own);
    if (stored?.beginnings !== own.beginnings) throw fenced();
    const record = { ...own, beginnings: (own.beginnings ?? 0) + 1 };
    await this.session.query(`UPDATE ${PIPELINES} SET record = $2 WHERE name = $1`, [this.pipeline, asciiJson(record)]);
    return record;
  }

  /** Ends the transactions that have the lock and whose clients are silent. */
  evict(): Promise<void> {
    return evictSilent(this.session, this.lockKey);
  }

  async horizons(): Promise<Map<string, Horizon>> {
    const rows = await this.session.query<Record<string, string>>(`SELECT * FROM ${HORIZONS} WHERE pipeline = $1`, [
      this.pipeline,
    ]);
    return new Map(
      rows.map((row) => {
        const [epoch, loaded, filtered, rejected] = [row.epoch, row.loaded, row.filtered, row.rejected].map(Number);
        return [
          row.stream_id,
          { loaded, filtered, rejected, epoch, name: row.source_name, place: JSON.parse(row.place) },
        ];
      }),
    );
  }

  /** How many rejected records are kept and not replayed, by stream id. */
  async rejectCounts(): Promise<Map<string, number>> {
    const rows = await this.session.query<{ stream_id: string; count: string }>(
      `SELECT stream_id, count(*) FROM ${REJECTS} WHERE pipeline_id = (SELECT id FROM ${PIPELINES} WHERE name = $1)
       AND replayed_at IS NULL GROUP BY 1`,
      [this.pipeline],
    );
    return new Map(rows.map(({ stream_id, count }) => [stream_id, Number(count)]));
  }

  async replayCounts(): Promise<ReplayCounts[]> {
    const rows = await this.session.query<Record<string, string>>(
      `SELECT * FROM ${REPLAYS} WHERE pipeline_id = (SELECT id FROM ${PIPELINES} WHERE name = $1)`,
      [this.pipeline],
    );
    return rows.map(({ stream_id, loaded, filtered }) => [stream_id, Number(loaded), Number(filtered)]);
  }

  async standingsOf(pipelineId: string, records: readonly RecordKey[]): Promise<Standing[]> {
    const rows = await this.session.query<{ standing: Standing | null }>(
      `SELECT (SELECT CASE WHEN replayed_at IS NULL THEN 'waiting' ELSE 'replayed' END FROM ${REJECTS} AS kept
         WHERE ${IS_GIVEN} LIMIT 1) AS standing FROM ${KEYS} ORDER BY number`,
      [pipelineId, ...keysOf(records)],
    );
    return rows.map(({ standing }) => standing ?? 'gone');
  }

  async markReplayed(pipelineId: string, records: readonly RecordKey[]): Promise<void> {
    const marked = await this.session.query(
      `UPDATE ${REJECTS} AS kept SET replayed_at = now() FROM ${KEYS} WHERE ${IS_GIVEN} AND replayed_at IS NULL RETURNING 1`,
      [pipelineId, ...keysOf(records)],
    );
    if (marked.length !== records.length) throw fenced();
  }

  async countReplayed(pipelineId: string, counts: readonly ReplayCounts[]): Promise<void> {
    await this.session.query(
      `INSERT INTO ${REPLAYS} AS stored SELECT $1, * FROM unnest($2::text[], $3::bigint[], $4::bigint[])
       ON CONFLICT (pipeline_id, stream_id)
       DO UPDATE SET loaded = stored.loaded + excluded.loaded, filtered = stored.filtered + excluded.filtered`,
      [pipelineId, ...columnsOf(counts)],
    );
  }

  async advance(advances: readonly Advance[]): Promise<void> {
    if (advances.length === 0) return;
    const stale = await this.session.query(
      `SELECT FROM unnest($2::text[], $3::bigint[], $4::bigint[]) AS given (stream_id, position, records)
       LEFT JOIN LATERAL (SELECT * FROM ${HORIZONS} WHERE pipeline = $1 AND stream_id = given.stream_id LIMIT 1 FOR UPDATE) AS stored ON true
       WHERE (stored.position, loaded + filtered + rejected) IS DISTINCT FROM (given.position, records)`,
      [
        this.pipeline,
        ...columnsOf(advances.map(({ streamId, from }) => [streamId, from?.place.position, from && recordCount(from)])),
      ],
    );
    if (stale.length > 0) throw fenced();
    // A first horizon has no row to lock, so its key decides.
    const firsts = advances.flatMap(({ streamId, from }) => (from ? [] : [streamId]));
    await this.setHorizons(
      advances.map(({ streamId, to }) => [streamId, to]),
      firsts,
    );
  }

  /** Puts other counts in the horizons that `advance` has written. */
  recount(advances: readonly Advance[]): Promise<void> {
    return this.setHorizons(advances.map(({ streamId, to }) => [streamId, to]));
  }

  async reject(pipelineId: string, records: readonly RejectedRecord[]): Promise<void> {
    const unstorable = this.session.takesUnicode ? /\0/g : /[^\t\n -~]/g;
    let [rows, bytes] = [[] as unknown[][], 0];
    for (const [
      index,
      { streamId, sourceName, recordNumber, position, column, message, raw, context },
    ] of records.entries()) {
      const [shown, reading] = [
        message.replace(unstorable, escaped),
        context === undefined ? null : asciiJson(context),
      ];
      rows.push([streamId, sourceName, recordNumber, position, column, shown, bufferOf(raw), reading]);
      bytes += raw.length + (reading?.length ?? 0);
      if (bytes < REJECTS_BYTES && index < records.length - 1) continue;
      await this.session.query(
        `INSERT INTO ${REJECTS} (pipeline_id, stream_id, source_name, record_number, position, column_name, error_message, raw, context)
         SELECT $1, * FROM unnest($2::text[], $3::text[], $4::bigint[], $5::bigint[], $6::text[], $7::text[], $8::bytea[], $9::text[])`,
        [pipelineId, ...columnsOf(rows)],
      );
      [rows, bytes] = [[], 0];
    }
  }

  async remove(pipelineId: string, { streamIds, forgets }: Removal): Promise<void> {
    const { session, pipeline } = this;
    for (const table of [REJECTS, REPLAYS])
      await session.query(`DELETE FROM ${table} WHERE pipeline_id = $1 AND stream_id = ANY($2)`, [
        pipelineId,
        streamIds,
      ]);
    if (!forgets) return;
    const gone = await session.query(
      `DELETE FROM ${HORIZONS} WHERE pipeline = $1 AND stream_id = ANY($2) RETURNING 1`,
      [pipeline, streamIds],
    );
    if (gone.length !== streamIds.length) throw fenced();
  }

  async amend({ record, horizons }: Amendment, before: PipelineRecord | undefined): Promise<void> {
    const { session, pipeline } = this;
    await session.query(`DELETE FROM ${PIPELINES} WHERE name = $1`, [pipeline]);
    if (!record) {
      await session.query(`DELETE FROM ${HORIZONS} WHERE pipeline = $1`, [pipeline]);
      // A renamed pipeline keeps its rejected records, under its id.
      for (const table of [REJECTS, REPLAYS])
        await session.query(
          `DELETE FROM ${table} WHERE pipeline_id = $1 AND NOT EXISTS (SELECT FROM ${PIPELINES} WHERE id = $1)`,
          [before?.id],
        );
      return;
    }
    await session.query(`INSERT INTO ${PIPELINES} VALUES ($1, $2, $3, $4)`, [
      pipeline,
      record.id,
      record.epoch,
      asciiJson(record),
    ]);
    await keepIdentities(session, record.tables);
    if (horizons.size === 0) return;
    await session.query(`DELETE FROM ${HORIZONS} WHERE pipeline = $1 AND stream_id = ANY($2)`, [
      pipeline,
      [...horizons.keys()],
    ]);
    await this.setHorizons([...horizons].filter((entry): entry is [string, Horizon] => entry[1] !== undefined));
    await session.query(`DELETE FROM ${REPLAYS} WHERE pipeline_id = $1 AND stream_id = ANY($2)`, [
      record.id,
      [...horizons.keys()].filter((streamId) => !horizons.get(streamId)),
    ]);
    // What will be read again will be rejected again.
    await session.query(
      `DELETE FROM ${REJECTS} AS stored USING unnest($2::text[], $3::bigint[]) AS given (stream_id, position)
       WHERE pipeline_id = $1 AND stored.stream_id = given.stream_id AND stored.position >= given.position`,
      [
        record.id,
        ...columnsOf(Array.from(horizons, ([streamId, horizon]) => [streamId, horizon?.place.position ?? 0])),
      ],
    );
  }

  /** It is fenced if one of `firsts` has a horizon. */
  private async setHorizons(
    horizons: readonly (readonly [string, Horizon])[],
    firsts: readonly string[] = [],
  ): Promise<void> {
    if (horizons.length === 0) return;
    const rows = horizons.map(([streamId, { name, epoch, place, loaded, filtered, rejected }]) => [
      streamId,
      name,
      epoch,
      place.position,
      loaded,
      filtered,
      rejected,
      asciiJson(place),
    ]);
    const written = await this.session.query(
      `INSERT INTO ${HORIZONS} (pipeline, stream_id, ${HORIZON_COLUMNS})
       SELECT $1, * FROM unnest($2::text[], $3::text[], $4::bigint[], $5::bigint[], $6::bigint[], $7::bigint[], $8::bigint[], $9::text[])
       ON CONFLICT (pipeline, stream_id) DO UPDATE SET ${HORIZON_COLUMNS.map((name) => `${name} = excluded.${name}`)}
       WHERE excluded.stream_id <> ALL($10::text[]) RETURNING 1`,
      [this.pipeline, ...columnsOf(rows), firsts],
    );
    if (written.length < rows.length) throw fenced();
  }
}
