import { concatMap, debounceTime, ignoreElements, type Observable } from 'rxjs';
import { Failure, fenced, isRowFailure } from '../../src/core/errors.ts';
import type { Rejection } from '../../src/core/format.ts';
import type { RecordKey, ReplayWriter, Standing } from '../../src/core/replay.ts';
import { type Horizon, recordCount } from '../../src/core/stream.ts';
import type { Advance, Commit, TableRows } from '../../src/core/target.ts';
import type { Connection } from './connection.ts';
import { rowsOf } from './given-rows.ts';
import { findRefused } from './refused.ts';
import { stageRejects } from './rejects.ts';
import { ownIn } from './schema.ts';
import type { SchemaChanges } from './schema-changes.ts';
import { checkReplaced, writeRows } from './table-rows.ts';
import type { Warehouse } from './warehouse.ts';

const ADVANCES = rowsOf(`stream VARCHAR, old_epoch BIGINT, old_position BIGINT, old_records BIGINT,
  epoch BIGINT, position BIGINT, loaded BIGINT, filtered BIGINT, rejected BIGINT, name VARCHAR, place VARCHAR`);

// Transactions conflict only over the same column of a row, so this updates the one that fencing raises.
const holdPipeline = (own: string): string => `UPDATE ${own}.pipelines SET epoch = $2 WHERE id = $1 AND epoch = $2`;
const insertHorizons = (own: string): string =>
  `INSERT INTO ${own}.horizons SELECT $1, stream, epoch, position, loaded, filtered, rejected, name, place FROM ${ADVANCES}`;
const updateHorizons = (own: string): string => `
  UPDATE ${own}.horizons AS stored SET epoch = given.epoch, position = given.position, loaded = given.loaded,
    filtered = given.filtered, rejected = given.rejected, name = given.name, place = given.place
  FROM ${ADVANCES}
  WHERE stored.pipeline_id = $1 AND stored.stream_id = given.stream AND stored.epoch = given.old_epoch
    AND stored.position = given.old_position AND stored.loaded + stored.filtered + stored.rejected = given.old_records`;

export interface Hold {
  readonly warehouse: Warehouse;
  /** The one that has the pipeline's tables. */
  readonly database: string;
  readonly pipelineId: string;
  readonly epoch: number;
  readonly horizons: ReadonlyMap<string, Horizon>;
  /** Throws unless the tables are still those that the pipeline was bound to. */
  verifyTables(connection: Connection): Promise<void>;
}

export class DuckDbWriter implements ReplayWriter {
  readonly pipelineId: string;
  readonly epoch: number;
  readonly horizons: ReadonlyMap<string, Horizon>;
  /** A full row group goes straight to the file, where a partial one is logged and rewritten later. */
  readonly groupRows = 122_880;
  readonly invalidated: Observable<never>;
  private readonly connection: Connection;
  private readonly hold: Hold;
  private readonly own: string;
  private readonly changes: SchemaChanges;
  private readonly prepared: Promise<void>;
  private verifiedAt: number | undefined;

  /** `verifiedAt` is the version of the schema at which `hold` was taken. */
  constructor(connection: Connection, hold: Hold, changes: SchemaChanges, verifiedAt: number | undefined) {
    this.connection = connection;
    this.hold = hold;
    this.own = ownIn(hold.database);
    this.changes = changes;
    this.verifiedAt = verifiedAt;
    // While the first batch is being read. A failure shows again when the statement is run.
    this.prepared = this.prepare().catch(() => {});
    this.pipelineId = hold.pipelineId;
    this.epoch = hold.epoch;
    this.horizons = hold.horizons;
    this.invalidated = changes.completed.pipe(
      debounceTime(10),
      concatMap(() => hold.warehouse.transaction(hold.verifyTables)),
      ignoreElements(),
    );
  }

  async commit({ rows, rejected, advances, advancesSkipping, blocker, replayed, removal }: Commit): Promise<void> {
    const { connection, changes } = this;
    await this.prepared;
    await checkReplaced(connection, rows);
    const kept = blocker ? [blocker] : rejected;
    const rejects =
      kept.length > 0
        ? await stageRejects(this.hold.warehouse, this.pipelineId, kept, blocker !== undefined)
        : undefined;
    const merging = rows.some(({ merge }) => merge) ? await import('./merge.ts') : undefined;
    const { cacheTrimmer, logKeeper } = this.hold.warehouse.traffic;
    if (merging) cacheTrimmer.spare();
    await cacheTrimmer.trim(connection);
    const marking = replayed && (await import('./replays.ts'));
    const removing = removal && (await import('./removal.ts'));
    const before = changes.version;
    const transact = (): Promise<void> =>
      connection.load(async () => {
        // A replay is fenced by its marks. Holding the pipeline would conflict with a run's commits.
        if (!replayed && (await connection.run(holdPipeline(this.own), [this.pipelineId, this.epoch])) !== 1)
          throw fenced();
        if (changes.version === undefined || changes.version !== this.verifiedAt)
          await this.hold.verifyTables(connection);
        this.verifiedAt = before;
        const version = changes.version === before ? before : undefined;
        // A merge goes first, since the horizons count the rows that it skips.
        const skipped = await merging?.mergeRows(connection, rows, { pipelineId: this.pipelineId, advances }, version);
        await this.advance((skipped && advancesSkipping?.(skipped)) ?? advances);
        if (replayed) await marking?.markReplayed(connection, this.own, this.pipelineId, replayed, skipped ?? []);
        if (removal && !(await removing?.remove(connection, this.own, this.pipelineId, removal))) throw fenced();
        if (!merging) await writeRows(connection, rows);
        await rejects?.insert(connection, this.hold.database);
      });
    try {
      const admitted = (): Promise<void> => logKeeper.admit(connection, transact);
      await (merging ? merging.inTurnOn(rows, admitted) : admitted());
    } catch (error) {
      // The first horizon of a stream, inserted by two writers, shows as a key violation at COMMIT.
      throw isRowFailure(error) &&
        advances.some(({ streamId }) => error.message.includes(`${this.pipelineId}, ${streamId}`))
        ? fenced()
        : error;
    } finally {
      rejects?.release();
    }
  }

  async findRefused(rows: readonly TableRows[]): Promise<ReadonlyMap<number, Rejection>> {
    await this.prepared;
    return findRefused(this.connection, rows);
  }

  async standingsOf(records: readonly RecordKey[]): Promise<Standing[]> {
    await this.prepared;
    return (await import('./replays.ts')).standingsOf(this.connection, this.own, this.pipelineId, records);
  }

  close(): void {
    this.hold.warehouse.closeAfter(this.prepared.then(() => this.connection.close()));
  }

  private async prepare(): Promise<void> {
    for (const sql of [holdPipeline, insertHorizons, updateHorizons]) await this.connection.prepare(sql(this.own));
  }

  private async advance(advances: readonly Advance[]): Promise<void> {
    for (const [sql, isFirst] of [
      [insertHorizons(this.own), true],
      [updateHorizons(this.own), false],
    ] as const) {
      const given = advances
        .filter(({ from }) => (from === undefined) === isFirst)
        .map(({ streamId, from, to }) => ({
          stream: streamId,
          epoch: to.epoch,
          loaded: to.loaded,
          filtered: to.filtered,
          rejected: to.rejected,
          name: to.name,
          position: to.place.position,
          place: JSON.stringify(to.place),
          old_epoch: from?.epoch ?? null,
          old_position: from?.place.position ?? null,
          old_records: from ? recordCount(from) : null,
        }));
      if (given.length === 0) continue;
      const changed = await this.connection
        .run(sql, [this.pipelineId, JSON.stringify(given)])
        .catch((error: unknown) => {
          throw isRowFailure(error)
            ? /duplicate key/i.test(error.message)
              ? fenced()
              : new Failure('fatal', error.message)
            : error;
        });
      if (changed !== given.length) throw fenced();
    }
  }
}
