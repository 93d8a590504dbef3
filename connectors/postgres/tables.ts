import { escapeLiteral } from 'pg';
import type { ColumnType } from '../../src/core/column-type.ts';
import type { RemoteName } from '../../src/core/destination.ts';
import { PenstockError } from '../../src/core/errors.ts';
import { suggest } from '../../src/core/names.ts';
import { quoteName } from '../../src/core/sql-text.ts';
import type { Table, TableColumn, TableName } from '../../src/core/target.ts';
import { type Carrier, carrierOf, type ServerType } from './carriers.ts';
import { keysOf } from './merge-keys.ts';
import { identityOf, OWN_SCHEMA } from './own-schema.ts';
import type { Session } from './session.ts';

export interface ServerColumn {
  readonly name: string;
  /** Its type, as it was declared. */
  readonly declared: string;
  readonly carrier: Carrier;
}

export interface ServerTable {
  readonly description: Omit<Table, 'database' | 'connection'>;
  readonly oid: number;
  /** Its name in SQL. */
  readonly sql: string;
  readonly columns: ReadonlyMap<string, ServerColumn>;
  /** COPY refuses such a table. */
  readonly hasRowSecurity: boolean;
  /** Differs when anything else here would. */
  readonly shape: string;
}

type Name = Pick<TableName, 'schema' | 'name'>;

interface Attribute {
  readonly name: string;
  readonly declared: string;
  readonly type: number;
  readonly modifier: number;
  readonly dimensions: number;
  readonly required: boolean;
  readonly fallback: string | null;
  readonly isIdentity: boolean;
  readonly generated: boolean;
}

const qualified = ({ schema, name }: Name): string => `${quoteName(schema)}.${quoteName(name)}`;

/** What PostgreSQL makes of a name with no quotes. */
export const folded = (name: string): string => name.replace(/[A-Z]/g, (letter) => letter.toLowerCase());

const RELATIONS = `SELECT c.oid, nspname AS schema, relname AS name FROM pg_class c JOIN pg_namespace n ON n.oid = relnamespace
  WHERE relkind IN ('r', 'p', 'v', 'm', 'f') AND nspname !~ '^(pg_|information_schema$|${OWN_SCHEMA}$)'
    AND CASE WHEN $1::text IS NULL THEN pg_table_is_visible(c.oid) ELSE lower(nspname) = lower($1) END`;

/** A trigger before each inserted row, which is type 7, may fill a column that is NOT NULL. */
const attributesOf = (oid: number): string => `SELECT attname AS name, format_type(atttypid, atttypmod) AS declared,
    atttypid AS type, atttypmod AS modifier, attndims AS dimensions,
    (attnotnull OR typnotnull) AND NOT EXISTS (SELECT FROM pg_trigger WHERE tgrelid = attrelid AND tgtype & 7 = 7) AS required,
    coalesce(pg_get_expr(adbin, adrelid), typdefault) AS fallback, attidentity <> '' AS "isIdentity",
    attgenerated <> '' OR attidentity = 'a' AS generated
  FROM pg_attribute JOIN pg_type t ON t.oid = atttypid LEFT JOIN pg_attrdef ON adrelid = attrelid AND adnum = attnum
  WHERE attrelid = ${oid} AND attnum > 0 AND NOT attisdropped ORDER BY attnum`;

const TYPES = `SELECT oid, format_type(oid, -1) AS sql, typtypmod AS modifier, typndims AS dimensions,
    CASE WHEN typtype = 'd' THEN typbasetype WHEN typinput = 'array_in'::regproc THEN typelem ELSE 0 END AS inner,
    CASE WHEN typtype = 'd' THEN 'domain' WHEN typtype = 'e' THEN 'enum' WHEN typinput = 'array_in'::regproc THEN 'array'
      WHEN typnamespace = 'pg_catalog'::regnamespace OR (SELECT probin LIKE '%postgis%' FROM pg_proc WHERE oid = typinput)
      THEN typname ELSE 'other' END AS family
  FROM pg_type WHERE oid = ANY($1)`;

/** What a table, or one of its partitions, is if it cannot keep rows and horizons together. */
const unfitness = (oid: string | number): string => `(SELECT min(CASE WHEN relkind = 'f' THEN 'a foreign table'
    WHEN relkind IN ('v', 'm') THEN 'a view' WHEN relpersistence = 'u' AND relkind = 'r' THEN 'unlogged' END)
  FROM pg_class WHERE oid = ANY(ARRAY(SELECT relid::oid FROM pg_partition_tree(${oid})) || ${oid}::oid))`;

/** The shape of the table that has this name now. */
export async function shapeOf(session: Session, name: Name): Promise<string | null> {
  const relation = `to_regclass(${escapeLiteral(qualified(name))})`;
  const [{ shape }] = await session.query<{ shape: string | null }>(
    `SELECT concat(${relation}::oid, row_security_active(${relation}), ${unfitness(relation)}) || string_agg(
       (attname, atttypid, atttypmod, attnotnull, attidentity, attgenerated, d.oid)::text, '' ORDER BY attnum) AS shape
     FROM pg_attribute LEFT JOIN pg_attrdef d ON adrelid = attrelid AND adnum = attnum WHERE attrelid = ${relation} AND attnum > 0`,
  );
  return shape;
}

/** A name means the table that is spelled so, or else the one in lower case, or else the only one that differs by case. */
async function findRelation(session: Session, written: RemoteName): Promise<Name & { oid: number }> {
  const label = [session.address.connection, ...written].join('.');
  if (written.length > 2)
    throw new PenstockError(`${label} has too many parts. The connection's URL names the database.`);
  const schema = written.length === 2 ? written[0] : null;
  const name = written[written.length - 1];
  let found = await session.query<Name & { oid: number }>(`${RELATIONS} AND lower(relname) = lower($2)`, [
    schema,
    name,
  ]);
  for (const [part, wanted] of [
    ['schema', schema ?? ''],
    ['name', name],
  ] as const) {
    const spelled = (spelling: string): typeof found => found.filter((each) => each[part] === spelling);
    found = [spelled(wanted), spelled(folded(wanted))].find(({ length }) => length > 0) ?? found;
  }
  if (found.length === 1) return found[0];
  if (found.length > 1) throw new PenstockError(`${label} could be ${found.map(qualified).join(' or ')}.`);
  const known = await session.query<Name>(`${RELATIONS} AND NOT relispartition LIMIT 10000`, [schema]);
  throw new PenstockError(
    `There is no table ${label} to load.${suggest(
      name,
      known.map((each) => each.name),
    )}`,
  );
}

async function typesOf(session: Session, oids: readonly number[]): Promise<Map<number, ServerType>> {
  const types = new Map<number, ServerType>();
  for (let wanted = oids; wanted.length > 0; ) {
    const found = await session.query<ServerType>(TYPES, [wanted]);
    for (const type of found) types.set(type.oid, type);
    wanted = found.map(({ inner }) => inner).filter((oid) => oid !== 0 && !types.has(oid));
  }
  return types;
}

/** A default that means the same to DuckDB: a constant, the time or a random UUID. */
function portable(fallback: string | null, { kind }: ColumnType): string | undefined {
  if (fallback === null || kind === 'list' || kind === 'blob') return undefined;
  if (/^(-?[\d.]+|true|false|now\(\)|CURRENT_(DATE|TIMESTAMP)|gen_random_uuid\(\))$/.test(fallback)) return fallback;
  return /^('(?:[^'\\]|'')*')::[\w ."]+$/.exec(fallback)?.[1];
}

/** It takes several queries, and a restore may put another table in this one's place between them. */
export async function describeTable(session: Session, written: RemoteName): Promise<ServerTable> {
  for (;;) {
    const table = await describeOnce(session, written);
    if ((await session.query(`SELECT FROM pg_class WHERE oid = ${table.oid}`)).length > 0) return table;
  }
}

async function describeOnce(session: Session, written: RemoteName): Promise<ServerTable> {
  const { oid, schema, name } = await findRelation(session, written);
  // Taken first, so that a change meanwhile shows at the next commit.
  const shape = (await shapeOf(session, { schema, name })) ?? '';
  const [{ unfit, hasRowSecurity }] = await session.query<{ unfit: string | null; hasRowSecurity: boolean }>(
    `SELECT ${unfitness(oid)} AS unfit, row_security_active(${oid}) AS "hasRowSecurity"`,
  );
  if (unfit) {
    throw new PenstockError(
      `${session.address.connection}.${schema}.${name}, or a partition of it, is ${unfit}, so its rows could be lost apart from the record of what was loaded. Load an ordinary table.`,
    );
  }
  const attributes = await session.query<Attribute>(attributesOf(oid));
  const types = await typesOf(
    session,
    attributes.map(({ type }) => type),
  );
  const own = attributes.map(({ name, declared, type, modifier, dimensions }) => ({
    name,
    declared,
    carrier: carrierOf(types, type, modifier, dimensions),
  }));
  const columns = attributes.map(({ name, required, fallback, isIdentity, generated }, index): TableColumn => {
    const { type } = own[index].carrier;
    const hasDefault = fallback !== null || isIdentity;
    return { name, type, nullable: !required, hasDefault, defaultSql: portable(fallback, type), generated };
  });
  return {
    oid,
    shape,
    hasRowSecurity,
    sql: qualified({ schema, name }),
    columns: new Map(own.map((column) => [column.name, column])),
    description: {
      schema,
      name,
      identity: await identityOf(session, oid, { schema, name }),
      columns,
      keys: await keysOf(session, oid),
    },
  };
}
