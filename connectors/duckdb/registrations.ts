import { Failure } from '../../src/core/errors.ts';
import { pipelineLabel } from '../../src/core/pipeline-label.ts';
import type { Horizon } from '../../src/core/stream.ts';
import { type PipelineName, type Registration, type Table, tableLabel } from '../../src/core/target.ts';
import type { Connection } from './connection.ts';
import { markIn } from './marks.ts';
import { ownIn } from './schema.ts';
import { markOf, type StoredTable } from './tables.ts';

// What one database knows of the pipelines that load its tables. The caller holds the transaction.

/** The mark that each of a pipeline's tables had, by `markKey`. */
type TableMarks = Record<string, string | undefined>;

export interface Registered {
  readonly database: string;
  readonly pipelineId: string;
  readonly epoch: number;
  readonly horizons: Map<string, Horizon>;
  readonly marks: TableMarks;
}

const NAMED = 'lower(database_name) = lower($1) AND lower(name) = lower($2)';

export const markKey = (table: Table): string => tableLabel(table).toLowerCase();

export function lostTable(table: Table, pipeline: PipelineName): Failure {
  return new Failure(
    'fatal',
    `Table ${tableLabel(table)} was dropped or replaced, and the rows that were loaded went with it. To load afresh, run DROP PIPELINE ${pipelineLabel(pipeline)} and create it again.`,
  );
}

export async function idOf(
  connection: Connection,
  database: string,
  pipeline: PipelineName,
): Promise<string | undefined> {
  const [found] = await connection.rows<[string]>(`SELECT id FROM ${ownIn(database)}.pipelines WHERE ${NAMED}`, [
    pipeline.database,
    pipeline.name,
  ]);
  return found?.[0];
}

/** Whether a pipeline loads this table. */
export async function isLoaded(connection: Connection, { database, comment }: StoredTable): Promise<boolean> {
  const mark = markIn(comment);
  if (!mark) return false;
  const found = await connection.rows(`FROM ${ownIn(database)}.pipelines WHERE contains(tables, $1) LIMIT 1`, [mark]);
  return found.length > 0;
}

export async function register(
  connection: Connection,
  database: string,
  registration: Registration,
  replace: boolean,
): Promise<Registered> {
  const own = ownIn(database);
  const { name, fingerprint } = registration;
  // With the same id and another name, or another source, this is a backup from before that change.
  const [known] = await connection.rows<[string, string, number, string, boolean]>(
    `SELECT id, fingerprint, epoch, tables, ${NAMED} AS named FROM ${own}.pipelines WHERE named OR id = $3 ORDER BY named DESC`,
    [registration.database, name, registration.id],
  );
  const [pipelineId, knownFingerprint, knownEpoch, knownMarks] = known ?? [registration.id, fingerprint, 1, '{}'];
  const isReplaced = known && (replace || (knownFingerprint !== fingerprint && pipelineId === registration.id));
  if (knownFingerprint !== fingerprint && !isReplaced) {
    throw new Failure(
      'fatal',
      `The warehouse knows pipeline ${name} with another source (${knownFingerprint}). Use CREATE OR REPLACE to keep its position, or DROP PIPELINE ${pipelineLabel(registration)} to start afresh.`,
    );
  }
  if (known && !known[4]) await rename(connection, database, pipelineId, name);
  const epoch = isReplaced ? knownEpoch + 1 : knownEpoch;
  if (isReplaced)
    await connection.run(`UPDATE ${own}.horizons SET epoch = epoch + 1 WHERE pipeline_id = $1`, [pipelineId]);
  const horizons = known ? await horizonsOf(connection, database, pipelineId) : new Map<string, Horizon>();

  const before = JSON.parse(knownMarks) as TableMarks;
  const marks: TableMarks = {};
  const hasLoaded = [...horizons.values()].some(({ loaded }) => loaded > 0);
  for (const table of registration.tables) {
    const mark = await markOf(connection, table);
    if (hasLoaded && (before[markKey(table)] ?? mark) !== mark) throw lostTable(table, registration);
    marks[markKey(table)] = mark;
  }
  const values = [pipelineId, fingerprint, epoch, JSON.stringify(marks)];
  if (!known) {
    const row = [...values, registration.database, name];
    await connection.run(`INSERT INTO ${own}.pipelines VALUES ($1, $5, $6, $2, $3, $4)`, row);
  } else if (isReplaced || values[3] !== knownMarks)
    await connection.run(`UPDATE ${own}.pipelines SET fingerprint = $2, epoch = $3, tables = $4 WHERE id = $1`, values);
  return { database, pipelineId, epoch, horizons, marks };
}

export async function rename(
  connection: Connection,
  database: string,
  pipelineId: string,
  name: string,
): Promise<void> {
  await connection.run(`UPDATE ${ownIn(database)}.pipelines SET name = $2 WHERE id = $1`, [pipelineId, name]);
}

export async function retire(connection: Connection, database: string, pipelineId: string): Promise<void> {
  const own = ownIn(database);
  // A delete would not conflict with a commit under way. Raising the epoch does.
  await connection.run(`UPDATE ${own}.pipelines SET epoch = epoch + 1 WHERE id = $1`, [pipelineId]);
  await connection.run(`DELETE FROM ${own}.pipelines WHERE id = $1`, [pipelineId]);
  for (const table of ['horizons', 'rejects', 'replays', 'events'])
    await connection.run(`DELETE FROM ${own}.${table} WHERE pipeline_id = $1`, [pipelineId]);
}

export async function horizonsOf(
  connection: Connection,
  database: string,
  pipelineId: string,
): Promise<Map<string, Horizon>> {
  const rows = await connection.rows<[string, number, number, number, number, string, string]>(
    `SELECT stream_id, epoch, loaded, filtered, rejected, name, place FROM ${ownIn(database)}.horizons WHERE pipeline_id = $1`,
    [pipelineId],
  );
  return new Map(
    rows.map(([id, epoch, loaded, filtered, rejected, name, place]) => [
      id,
      { epoch, loaded, filtered, rejected, name, place: JSON.parse(place) },
    ]),
  );
}
