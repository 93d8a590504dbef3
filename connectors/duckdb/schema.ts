import { PenstockError } from '../../src/core/errors.ts';
import { DEFAULT_DATABASE } from '../../src/core/pipeline-label.ts';
import { quoteName, quoteText } from '../../src/core/sql-text.ts';
import type { Connection } from './connection.ts';

export const DATABASE = DEFAULT_DATABASE;
export const DEFAULT_SCHEMA = 'public';
export const OWN_SCHEMA = '_penstock';

/** Where Penstock keeps its own tables. Each database has them, since a transaction writes to one file. */
export function ownIn(database: string): string {
  return `${quoteName(database)}.${OWN_SCHEMA}`;
}

const replaysIn = (own: string): string =>
  `CREATE TABLE ${own}.replays (pipeline_id VARCHAR NOT NULL, stream_id VARCHAR NOT NULL, loaded BIGINT NOT NULL, filtered BIGINT NOT NULL)`;

/** What brings a database from each version to the next, from version 1. */
const MIGRATIONS = [
  (own: string): string =>
    `ALTER TABLE ${own}.rejects ADD COLUMN connection VARCHAR; ALTER TABLE ${own}.rejects ADD COLUMN parcel BIGINT;
    ALTER TABLE ${own}.rejects ADD COLUMN replayed_at TIMESTAMP; ${replaysIn(own)}`,
];
const FORMAT_VERSION = MIGRATIONS.length + 1;

const tablesIn = (own: string): string => `
  CREATE SCHEMA ${own};
  CREATE TABLE ${own}.format AS SELECT ${FORMAT_VERSION} AS version;
  CREATE TABLE ${own}.pipelines (
    id VARCHAR NOT NULL, database_name VARCHAR NOT NULL, name VARCHAR NOT NULL, fingerprint VARCHAR NOT NULL,
    epoch BIGINT NOT NULL, tables VARCHAR NOT NULL);
  CREATE TABLE ${own}.horizons (
    pipeline_id VARCHAR, stream_id VARCHAR, epoch BIGINT NOT NULL, position BIGINT NOT NULL,
    loaded BIGINT NOT NULL, filtered BIGINT NOT NULL, rejected BIGINT NOT NULL, name VARCHAR NOT NULL, place VARCHAR NOT NULL,
    PRIMARY KEY (pipeline_id, stream_id));
  CREATE TABLE ${own}.rejects (
    pipeline_id VARCHAR NOT NULL, stream_id VARCHAR NOT NULL, source_name VARCHAR NOT NULL, record_number BIGINT NOT NULL,
    position BIGINT NOT NULL, column_name VARCHAR, error_message VARCHAR NOT NULL, raw BLOB NOT NULL, context VARCHAR,
    blocking BOOLEAN NOT NULL, created_at TIMESTAMP NOT NULL, connection VARCHAR, parcel BIGINT, replayed_at TIMESTAMP);
  ${replaysIn(own)};
  CREATE TABLE ${own}.events (
    pipeline_id VARCHAR NOT NULL, id VARCHAR NOT NULL, event_type VARCHAR NOT NULL, source_name VARCHAR NOT NULL,
    old_position BIGINT, new_position BIGINT NOT NULL, created_at TIMESTAMP NOT NULL);
  CREATE TABLE ${own}.definitions (type VARCHAR NOT NULL, name VARCHAR NOT NULL, definition VARCHAR NOT NULL)`;

/** Creates Penstock's tables in a new database, brings an earlier format up to date, and refuses a later one. */
export async function ensureSchema(connection: Connection, database: string, path: string): Promise<void> {
  const own = ownIn(database);
  const [[exists]] = await connection.rows(
    `SELECT count(*) FROM duckdb_schemas() WHERE database_name = ${quoteText(database)} AND schema_name = '${OWN_SCHEMA}'`,
  );
  if (!exists) {
    const schema = `CREATE SCHEMA IF NOT EXISTS ${quoteName(database)}.${DEFAULT_SCHEMA};`;
    await connection.transaction(() => connection.run(schema + tablesIn(own)));
    return;
  }
  const [[version]] = await connection.rows<[number]>(`SELECT version FROM ${own}.format`);
  if (version > FORMAT_VERSION) {
    throw new PenstockError(
      `${path} has format version ${version}, and this Penstock reads version ${FORMAT_VERSION}. Upgrade Penstock.`,
    );
  }
  if (version === FORMAT_VERSION) return;
  const steps = [
    ...MIGRATIONS.slice(version - 1).map((step) => step(own)),
    `UPDATE ${own}.format SET version = ${FORMAT_VERSION}`,
  ];
  await connection.transaction(() => connection.run(steps.join(';')));
}
