import { PenstockError } from '../../src/core/errors.ts';
import type { Connection } from './connection.ts';

export const DATABASE = 'warehouse';
export const DEFAULT_SCHEMA = 'public';
/** Where Penstock keeps its own tables. */
export const OWN = `${DATABASE}._penstock`;

const FORMAT_VERSION = 1;

const TABLES = `
  CREATE SCHEMA IF NOT EXISTS ${DATABASE}.${DEFAULT_SCHEMA};
  CREATE SCHEMA ${OWN};
  CREATE TABLE ${OWN}.format AS SELECT ${FORMAT_VERSION} AS version;
  CREATE TABLE ${OWN}.pipelines (
    id VARCHAR NOT NULL, database_name VARCHAR NOT NULL, name VARCHAR NOT NULL, fingerprint VARCHAR NOT NULL,
    epoch BIGINT NOT NULL, tables VARCHAR NOT NULL);
  CREATE TABLE ${OWN}.horizons (
    pipeline_id VARCHAR, stream_id VARCHAR, epoch BIGINT NOT NULL, position BIGINT NOT NULL,
    loaded BIGINT NOT NULL, filtered BIGINT NOT NULL, rejected BIGINT NOT NULL, name VARCHAR NOT NULL, place VARCHAR NOT NULL,
    PRIMARY KEY (pipeline_id, stream_id));
  CREATE TABLE ${OWN}.rejects (
    pipeline_id VARCHAR NOT NULL, stream_id VARCHAR NOT NULL, source_name VARCHAR NOT NULL, record_number BIGINT NOT NULL,
    position BIGINT NOT NULL, column_name VARCHAR, error_message VARCHAR NOT NULL, raw BLOB NOT NULL, context VARCHAR,
    blocking BOOLEAN NOT NULL, created_at TIMESTAMP NOT NULL);
  CREATE TABLE ${OWN}.events (
    pipeline_id VARCHAR NOT NULL, id VARCHAR NOT NULL, event_type VARCHAR NOT NULL, source_name VARCHAR NOT NULL,
    old_position BIGINT, new_position BIGINT NOT NULL, created_at TIMESTAMP NOT NULL);
  CREATE TABLE ${OWN}.definitions (type VARCHAR NOT NULL, name VARCHAR NOT NULL, definition VARCHAR NOT NULL)`;

/** Creates Penstock's tables in a new warehouse, and refuses one of a later format. */
export async function ensureSchema(connection: Connection, path: string): Promise<void> {
  const [[exists]] = await connection.rows(
    `SELECT count(*) FROM duckdb_schemas() WHERE database_name = '${DATABASE}' AND schema_name = '_penstock'`,
  );
  if (!exists) {
    await connection.transaction(() => connection.run(TABLES));
    return;
  }
  const [[version]] = await connection.rows(`SELECT version FROM ${OWN}.format`);
  if (version !== FORMAT_VERSION) {
    throw new PenstockError(
      `${path} has format version ${version}, and this Penstock reads version ${FORMAT_VERSION}. Upgrade Penstock.`,
    );
  }
}
