import { randomBytes } from 'node:crypto';
import { Failure } from '../../src/core/errors.ts';
import type { Horizon } from '../../src/core/stream.ts';
import {
  type PipelineName,
  type Registration,
  type Reposition,
  type Table,
  type Target,
  type TargetWriter,
  tableLabel,
} from '../../src/core/target.ts';
import type { Connection } from './connection.ts';
import { commentStatement, markIn } from './marks.ts';
import { reposition } from './reposition.ts';
import { OWN } from './schema.ts';
import { commentOn, describeTable, findTable } from './tables.ts';
import type { Warehouse } from './warehouse.ts';
import { DuckDbWriter } from './writer.ts';

/** The mark that each of a pipeline's tables had, by the table's name in lower case. */
type TableMarks = Record<string, string | undefined>;

interface Registered {
  readonly pipelineId: string;
  readonly epoch: number;
  readonly horizons: Map<string, Horizon>;
  readonly marks: TableMarks;
}

const NAMED = 'lower(database_name) = lower($1) AND lower(name) = lower($2)';
const keyOf = (table: Table): string => tableLabel(table).toLowerCase();

function lostTable(table: Table, { name }: PipelineName): Failure {
  return new Failure(
    'fatal',
    `Table ${tableLabel(table)} was dropped or replaced, and the rows that were loaded went with it. To load afresh, run DROP PIPELINE ${name} and create it again.`,
  );
}

/** The embedded warehouse as a target. */
export class DuckDbTarget implements Target {
  private readonly warehouse: Warehouse;
  private readonly described = new Map<string, Table>();
  /** The version of the schema that each description was read at. */
  private readonly versions = new WeakMap<Table, number | undefined>();

  constructor(warehouse: Warehouse) {
    this.warehouse = warehouse;
  }

  async describeTable(name: readonly string[]): Promise<Table> {
    const { version } = this.warehouse.changes;
    const key = JSON.stringify(name);
    const known = this.described.get(key);
    if (known && version !== undefined && this.versions.get(known) === version) return known;
    const table = await this.warehouse.borrow((connection) => describeTable(connection, name));
    this.described.set(key, table);
    this.versions.set(table, version);
    return table;
  }

  register(registration: Registration, replace: boolean): Promise<Registered> {
    return this.warehouse.borrow((connection) =>
      connection.transaction(() => register(connection, registration, replace)),
    );
  }

  async acquire(registration: Registration): Promise<TargetWriter> {
    const { warehouse } = this;
    const verifiedAt = warehouse.changes.version;
    const registered = await this.register(registration, false);
    const verifyTables = async (connection: Connection): Promise<void> => {
      for (const table of registration.tables) {
        const stored = await findTable(connection, [table.schema, table.name]);
        if (!stored || markIn(stored.comment) !== registered.marks[keyOf(table)]) throw lostTable(table, registration);
        const typesOf = ({ columns }: Table): string =>
          JSON.stringify(columns.map(({ name, type, nullable }) => [name, type, nullable]));
        if (typesOf(stored) !== typesOf(table))
          throw new Failure('retry', `the columns of ${tableLabel(table)} have changed`);
      }
    };
    await warehouse.borrow(async (connection) => {
      if (verifiedAt === undefined || registration.tables.some((table) => this.versions.get(table) !== verifiedAt))
        await verifyTables(connection);
      await connection.run(`DELETE FROM ${OWN}.rejects WHERE blocking AND pipeline_id = $1`, [registered.pipelineId]);
    });
    const hold = { ...registered, warehouse, verifyTables };
    const writer = new DuckDbWriter(await warehouse.connect(), hold, warehouse.changes, verifiedAt);
    warehouse.staging.expect(writer.groupRows * 2);
    return writer;
  }

  reposition(pipelineId: string, move: Reposition): Promise<Map<string, Horizon>> {
    return this.warehouse.borrow(async (connection) => {
      await connection.transaction(() => reposition(connection, pipelineId, move));
      return horizonsOf(connection, pipelineId);
    });
  }

  retire({ database, name }: PipelineName): Promise<boolean> {
    return this.warehouse.borrow((connection) =>
      connection.transaction(async () => {
        // A delete would not conflict with a commit under way. Raising the epoch does.
        const [found] = await connection.rows<[string]>(`SELECT id FROM ${OWN}.pipelines WHERE ${NAMED}`, [
          database,
          name,
        ]);
        if (!found) return false;
        await connection.run(`UPDATE ${OWN}.pipelines SET epoch = epoch + 1 WHERE id = $1`, found);
        await connection.run(`DELETE FROM ${OWN}.pipelines WHERE id = $1`, found);
        await connection.run(`DELETE FROM ${OWN}.horizons WHERE pipeline_id = $1`, found);
        await connection.run(`DELETE FROM ${OWN}.rejects WHERE pipeline_id = $1`, found);
        await connection.run(`DELETE FROM ${OWN}.events WHERE pipeline_id = $1`, found);
        return true;
      }),
    );
  }
}

async function register(connection: Connection, registration: Registration, replace: boolean): Promise<Registered> {
  const { database, name, fingerprint } = registration;
  const [known] = await connection.rows<[string, string, number, string]>(
    `SELECT id, fingerprint, epoch, tables FROM ${OWN}.pipelines WHERE ${NAMED}`,
    [database, name],
  );
  const [pipelineId, knownFingerprint, knownEpoch, knownMarks] = known ?? [registration.id, fingerprint, 1, '{}'];
  // With the same id, this warehouse is a backup from before the pipeline was replaced.
  const isReplaced = known && (replace || (knownFingerprint !== fingerprint && pipelineId === registration.id));
  if (knownFingerprint !== fingerprint && !isReplaced) {
    throw new Failure(
      'fatal',
      `The warehouse knows pipeline ${name} with another source (${knownFingerprint}). Use CREATE OR REPLACE to keep its position, or DROP PIPELINE ${name} to start afresh.`,
    );
  }
  const epoch = isReplaced ? knownEpoch + 1 : knownEpoch;
  if (isReplaced)
    await connection.run(`UPDATE ${OWN}.horizons SET epoch = epoch + 1 WHERE pipeline_id = $1`, [pipelineId]);
  const horizons = known ? await horizonsOf(connection, pipelineId) : new Map<string, Horizon>();

  const before = JSON.parse(knownMarks) as TableMarks;
  const marks: TableMarks = {};
  const hasLoaded = [...horizons.values()].some(({ loaded }) => loaded > 0);
  for (const table of registration.tables) {
    const mark = await markOf(connection, table);
    if (hasLoaded && (before[keyOf(table)] ?? mark) !== mark) throw lostTable(table, registration);
    marks[keyOf(table)] = mark;
  }
  const values = [pipelineId, fingerprint, epoch, JSON.stringify(marks)];
  if (!known)
    await connection.run(`INSERT INTO ${OWN}.pipelines VALUES ($1, $5, $6, $2, $3, $4)`, [...values, database, name]);
  else if (isReplaced || values[3] !== knownMarks)
    await connection.run(`UPDATE ${OWN}.pipelines SET fingerprint = $2, epoch = $3, tables = $4 WHERE id = $1`, values);
  return { pipelineId, epoch, horizons, marks };
}

/** A table's mark, which it is given here if it has none. */
async function markOf(connection: Connection, table: Table): Promise<string> {
  const comment = await commentOn(connection, table);
  const known = markIn(comment);
  if (known) return known;
  const mark = randomBytes(8).toString('hex');
  await connection.run(commentStatement(table, undefined, comment, mark));
  return mark;
}

async function horizonsOf(connection: Connection, pipelineId: string): Promise<Map<string, Horizon>> {
  const rows = await connection.rows<[string, number, number, number, number, string, string]>(
    `SELECT stream_id, epoch, loaded, filtered, rejected, name, place FROM ${OWN}.horizons WHERE pipeline_id = $1`,
    [pipelineId],
  );
  return new Map(
    rows.map(([id, epoch, loaded, filtered, rejected, name, place]) => [
      id,
      { epoch, loaded, filtered, rejected, name, place: JSON.parse(place) },
    ]),
  );
}
