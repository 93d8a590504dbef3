import { concatMap, debounceTime, ignoreElements, type Observable } from 'rxjs';
import { Failure, isRowFailure } from '../../src/core/errors.ts';
import type { Rejection } from '../../src/core/format.ts';
import { quoteName } from '../../src/core/sql-text.ts';
import { type Horizon, recordCount } from '../../src/core/stream.ts';
import type { Advance, Commit, RejectedRecord, TableRows, TargetWriter } from '../../src/core/target.ts';
import type { Connection } from './connection.ts';
import { qualified } from './marks.ts';
import { findRefused } from './refused.ts';
import { OWN } from './schema.ts';
import type { SchemaChanges } from './schema-changes.ts';

const REJECT_BYTES_AT_ONCE = 4 * 1024 * 1024;

/** Many rows travel as one JSON parameter. */
export const rowsOf = (fields: string): string =>
  `(SELECT unnest(CAST(CAST($2 AS JSON) AS STRUCT(${fields})[]), recursive := true)) AS given`;
const ADVANCES = rowsOf(`stream VARCHAR, old_epoch BIGINT, old_position BIGINT, old_records BIGINT,
  epoch BIGINT, position BIGINT, loaded BIGINT, filtered BIGINT, rejected BIGINT, name VARCHAR, place VARCHAR`);

// Transactions conflict only over the same column of a row, so this updates the one that fencing raises.
const HOLD_PIPELINE = `UPDATE ${OWN}.pipelines SET epoch = $2 WHERE id = $1 AND epoch = $2`;
const INSERT_HORIZONS = `INSERT INTO ${OWN}.horizons SELECT $1, stream, epoch, position, loaded, filtered, rejected, name, place FROM ${ADVANCES}`;
const UPDATE_HORIZONS = `
  UPDATE ${OWN}.horizons AS stored SET epoch = given.epoch, position = given.position, loaded = given.loaded,
    filtered = given.filtered, rejected = given.rejected, name = given.name, place = given.place
  FROM ${ADVANCES}
  WHERE stored.pipeline_id = $1 AND stored.stream_id = given.stream AND stored.epoch = given.old_epoch
    AND stored.position = given.old_position AND stored.loaded + stored.filtered + stored.rejected = given.old_records`;
const INSERT_REJECTS = `
  INSERT INTO ${OWN}.rejects SELECT $1, stream, source, number, position, "column", message, from_base64(raw), context, $3, CAST(now() AS TIMESTAMP)
  FROM ${rowsOf('stream VARCHAR, source VARCHAR, number BIGINT, position BIGINT, "column" VARCHAR, message VARCHAR, raw VARCHAR, context VARCHAR')}`;

export interface Hold {
  readonly pipelineId: string;
  readonly epoch: number;
  readonly horizons: ReadonlyMap<string, Horizon>;
  /** Throws unless the tables are still those that the pipeline was bound to. */
  verifyTables(connection: Connection): Promise<void>;
  /** Runs a check between commits, on a connection that is not the writer's. */
  aside(work: (connection: Connection) => Promise<void>): Promise<void>;
}

export class DuckDbWriter implements TargetWriter {
  readonly pipelineId: string;
  readonly epoch: number;
  readonly horizons: ReadonlyMap<string, Horizon>;
  /** A full row group goes straight to the file, where a partial one is logged and rewritten later. */
  readonly groupRows = 122_880;
  readonly invalidated: Observable<never>;
  private readonly connection: Connection;
  private readonly hold: Hold;
  private readonly changes: SchemaChanges;
  private verifiedAt: number | undefined;

  /** `verifiedAt` is the version of the schema at which `hold` was taken. */
  constructor(connection: Connection, hold: Hold, changes: SchemaChanges, verifiedAt: number | undefined) {
    this.connection = connection;
    this.hold = hold;
    this.changes = changes;
    this.verifiedAt = verifiedAt;
    this.pipelineId = hold.pipelineId;
    this.epoch = hold.epoch;
    this.horizons = hold.horizons;
    this.invalidated = changes.completed.pipe(
      debounceTime(10),
      concatMap(() => hold.aside(hold.verifyTables)),
      ignoreElements(),
    );
  }

  async commit({ rows, rejected, advances, blocker }: Commit): Promise<void> {
    const { connection, changes } = this;
    const before = changes.version;
    try {
      await connection.transaction(async () => {
        if ((await connection.run(HOLD_PIPELINE, [this.pipelineId, this.epoch])) !== 1) throw fenced();
        if (changes.version === undefined || changes.version !== this.verifiedAt)
          await this.hold.verifyTables(connection);
        this.verifiedAt = before;
        await this.advance(advances);
        for (const { table, columns, query } of rows) {
          const names = columns.map(quoteName).join(', ');
          await connection.run(`INSERT INTO ${qualified(table)} (${names}) SELECT ${names} FROM (${query})`);
        }
        await this.keep(rejected, false);
        if (blocker) await this.keep([blocker], true);
      });
    } catch (error) {
      // The first horizon of a stream, inserted by two writers, shows as a key violation at COMMIT.
      throw isRowFailure(error) &&
        advances.some(({ streamId }) => error.message.includes(`${this.pipelineId}, ${streamId}`))
        ? fenced()
        : error;
    }
  }

  findRefused(rows: readonly TableRows[]): Promise<ReadonlyMap<number, Rejection>> {
    return findRefused(this.connection, rows);
  }

  close(): void {
    this.connection.close();
  }

  private async advance(advances: readonly Advance[]): Promise<void> {
    for (const [sql, isFirst] of [
      [INSERT_HORIZONS, true],
      [UPDATE_HORIZONS, false],
    ] as const) {
      const given = advances
        .filter(({ from }) => (from === undefined) === isFirst)
        .map(({ streamId, from, to }) => ({
          ...to,
          stream: streamId,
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

  private async keep(records: readonly RejectedRecord[], blocking: boolean): Promise<void> {
    for (let next = 0; next < records.length; ) {
      const given = [];
      for (let bytes = 0; next < records.length && bytes < REJECT_BYTES_AT_ONCE; next++) {
        const { streamId, sourceName, recordNumber, position, column, message, raw, context } = records[next];
        bytes += raw.length + message.length + sourceName.length + 200;
        given.push({
          stream: streamId,
          source: sourceName,
          number: recordNumber,
          position,
          column: column ?? null,
          message: Buffer.from(message).toString(),
          raw: Buffer.from(raw.buffer, raw.byteOffset, raw.length).toString('base64'),
          context: context === undefined ? null : JSON.stringify(context),
        });
      }
      await this.connection.run(INSERT_REJECTS, [this.pipelineId, JSON.stringify(given), blocking]);
    }
  }
}

function fenced(): Failure {
  return new Failure('fenced', 'another writer has moved this pipeline on');
}
