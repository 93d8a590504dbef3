import { Failure } from '../../src/core/errors.ts';
import type { TableName } from '../../src/core/target.ts';
import { sqlStateOf } from './failures.ts';
import type { Session } from './session.ts';

export const OWN_SCHEMA = '_penstock';
/** The first half of the key of each advisory lock: "pens". */
export const LOCK_CLASS = 0x70656e73;

const FORMAT_VERSION = 1;
const NOT_PERMITTED = '42501';

const TABLES = `
  CREATE TABLE ${OWN_SCHEMA}.format (version int PRIMARY KEY);
  INSERT INTO ${OWN_SCHEMA}.format VALUES (${FORMAT_VERSION});
  CREATE TABLE ${OWN_SCHEMA}.pipelines (name text PRIMARY KEY, id text NOT NULL, epoch bigint NOT NULL, record text NOT NULL);
  CREATE TABLE ${OWN_SCHEMA}.horizons (pipeline text, stream_id text, source_name text NOT NULL, epoch bigint NOT NULL,
    position bigint NOT NULL, loaded bigint NOT NULL, filtered bigint NOT NULL, rejected bigint NOT NULL, place text NOT NULL,
    PRIMARY KEY (pipeline, stream_id));
  CREATE TABLE ${OWN_SCHEMA}.rejects (pipeline_id text NOT NULL, stream_id text NOT NULL, source_name text NOT NULL,
    record_number bigint NOT NULL, position bigint NOT NULL, column_name text, error_message text NOT NULL, raw bytea NOT NULL,
    context text, created_at timestamptz NOT NULL DEFAULT now(), replayed_at timestamptz);
  CREATE INDEX ON ${OWN_SCHEMA}.rejects (pipeline_id, stream_id, position);
  CREATE TABLE ${OWN_SCHEMA}.replays (pipeline_id text, stream_id text, loaded bigint NOT NULL, filtered bigint NOT NULL,
    PRIMARY KEY (pipeline_id, stream_id));
  CREATE TABLE ${OWN_SCHEMA}.tables (relation regclass NOT NULL, name text NOT NULL, identity text NOT NULL);
  -- A publication of all tables would otherwise forbid deleting from those that have no key.
  ALTER TABLE ${OWN_SCHEMA}.rejects REPLICA IDENTITY FULL;
  ALTER TABLE ${OWN_SCHEMA}.tables REPLICA IDENTITY FULL`;

/** The catalog is read as a table, which needs no privilege and no cache that may be stale. */
async function presence(session: Session): Promise<{ hasSchema: boolean; hasTables: boolean }> {
  const [found] = await session.query<{ hasTables: boolean }>(
    `SELECT EXISTS (SELECT FROM pg_class WHERE relnamespace = n.oid AND relname = 'format') AS "hasTables"
     FROM pg_namespace n WHERE nspname = '${OWN_SCHEMA}'`,
  );
  return { hasSchema: found !== undefined, hasTables: found?.hasTables === true };
}

async function explainingRefusal<Result>(work: Promise<Result>, remedy: string): Promise<Result> {
  return work.catch((error: unknown) => {
    if (sqlStateOf(error) !== NOT_PERMITTED) throw error;
    throw new Failure(
      'fatal',
      `${(error as Failure).message}. Penstock records what it has loaded in the schema ${OWN_SCHEMA}. ${remedy}`,
    );
  });
}

async function checkVersion(session: Session): Promise<void> {
  const [{ version }] = await explainingRefusal(
    session.query<{ version: number }>(`SELECT max(version) AS version FROM ${OWN_SCHEMA}.format`),
    `Have its owner run: GRANT USAGE ON SCHEMA ${OWN_SCHEMA} TO <role>; GRANT SELECT, INSERT, UPDATE, DELETE ON ALL TABLES IN SCHEMA ${OWN_SCHEMA} TO <role>`,
  );
  if (version === FORMAT_VERSION) return;
  throw new Failure(
    'fatal',
    `Connection ${session.address.connection}: the schema ${OWN_SCHEMA} has format version ${version}, and this Penstock reads version ${FORMAT_VERSION}. Use a newer Penstock.`,
  );
}

/** Whether any pipeline has made the schema. One of a later format is refused. */
export async function hasLedger(session: Session): Promise<boolean> {
  const { hasTables } = await presence(session);
  if (hasTables) await checkVersion(session);
  return hasTables;
}

/** Makes the schema on first use. The caller holds a transaction. */
export async function ensureSchema(session: Session): Promise<void> {
  if (!(await presence(session)).hasTables) {
    await session.query(`SELECT pg_advisory_xact_lock(${LOCK_CLASS}, 0)`);
    const { hasSchema, hasTables } = await presence(session);
    if (!hasTables) {
      await explainingRefusal(
        session.query(`${hasSchema ? '' : `CREATE SCHEMA ${OWN_SCHEMA};`} ${TABLES}`),
        `Have an administrator run: ${hasSchema ? `GRANT ALL ON SCHEMA ${OWN_SCHEMA} TO` : `CREATE SCHEMA ${OWN_SCHEMA} AUTHORIZATION`} <role>`,
      );
    }
  }
  await checkVersion(session);
}

/**
 * A table is known by the OID that it had when it was first loaded. Restoring a dump gives it another,
 * but a stored `regclass` is dumped by name, and so still leads to the first.
 */
export async function identityOf(
  session: Session,
  oid: number,
  { schema, name }: Pick<TableName, 'schema' | 'name'>,
): Promise<string> {
  const [{ database }] = await session.query<{ database: number }>(
    'SELECT oid AS database FROM pg_database WHERE datname = current_database()',
  );
  const fresh = `${database}.${oid}`;
  if (!(await hasLedger(session))) return fresh;
  const [known] = await session.query<{ identity: string }>(
    `SELECT identity FROM ${OWN_SCHEMA}.tables WHERE relation::oid = $1 AND name = $2`,
    [oid, `${schema}.${name}`],
  );
  return known?.identity ?? fresh;
}

/** Notes the identities of tables, by their labels, for `identityOf`. */
export async function keepIdentities(
  session: Session,
  identities: Readonly<Record<string, string | null>>,
): Promise<void> {
  await session.query(
    `INSERT INTO ${OWN_SCHEMA}.tables SELECT c.oid, given.name, given.identity
     FROM unnest($1::text[], $2::text[]) AS given (name, identity)
     JOIN pg_class c ON c.oid = split_part(given.identity, '.', 2)::oid
     JOIN pg_namespace n ON n.oid = relnamespace AND nspname || '.' || relname = given.name
     WHERE NOT EXISTS (SELECT FROM ${OWN_SCHEMA}.tables t WHERE t.name = given.name AND t.identity = given.identity)`,
    [Object.keys(identities), Object.values(identities)],
  );
}
