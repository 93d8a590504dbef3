// What PostgreSQL's clients send by themselves, in a dialect and about a catalog that the warehouse does not have.

/** Settings that would change nothing here. */
const IDLE_SETTING =
  /^\s*SET\s+(SESSION\s+)?((application_name|extra_float_digits|client_min_messages)\s*(=|TO)\s*('[^']*'|[\w-]+)|(client_encoding|datestyle|standard_conforming_strings|timezone)\s*(=|TO)\s*'?(UTF-?8|ISO(, MDY)?|on|UTC)'?)\s*;?\s*$/i;

/** Another database's default schema goes by that database's name, as in `sys.pipelines`. */
const RELATIONS = `(
  SELECT oid, name, kind, database_name = current_database() AND schema_name = current_schema() AS is_visible,
    IF(database_name = current_database(), schema_name,
      IF(schema_name IN ('main', 'public'), database_name, database_name || '.' || schema_name)) AS schema
  FROM (
    SELECT table_oid AS oid, table_name AS name, 'r' AS kind, database_name, schema_name FROM duckdb_tables()
    UNION ALL SELECT view_oid, view_name, 'v', database_name, schema_name FROM duckdb_views() WHERE NOT internal)
  WHERE schema_name <> '_penstock')`;

function conditionsOf(query: string): string {
  const patterns = query.matchAll(/(relname|nspname) OPERATOR\(pg_catalog\.~\) +(E?'(?:[^']|'')*')/g);
  const kinds = /c\.relkind IN (\([^)]*\))/.exec(query)?.[1];
  return [
    query.includes('pg_table_is_visible') ? 'is_visible' : 'true',
    ...(kinds ? [`kind IN ${kinds}`] : []),
    ...Array.from(
      patterns,
      ([, column, pattern]) => `regexp_matches(${column === 'relname' ? 'name' : 'schema'}, ${pattern}, 'i')`,
    ),
  ].join(' AND ');
}

const oidIn = (query: string): string => /(?:c\.oid|a\.attrelid) = '(\d+)'/.exec(query)?.[1] ?? 'NULL';

/** psql reads these answers by the positions of their columns. */
const PSQL: readonly (readonly [RegExp, (query: string) => string])[] = [
  [
    /^SELECT n\.nspname as "Schema",\n {2}c\.relname as "Name",\n {2}CASE c\.relkind/,
    (query) =>
      `SELECT schema AS "Schema", name AS "Name", IF(kind = 'r', 'table', 'view') AS "Type" FROM ${RELATIONS} WHERE ${conditionsOf(query)} ORDER BY 1, 2`,
  ],
  [
    /^SELECT c\.oid,\n {2}n\.nspname,\n {2}c\.relname\nFROM pg_catalog\.pg_class c/,
    (query) => `SELECT oid, schema, name FROM ${RELATIONS} WHERE ${conditionsOf(query)} ORDER BY 2, 3`,
  ],
  [
    /^SELECT c\.relchecks, c\.relkind, c\.relhasindex, c\.relhasrules/,
    (query) =>
      `SELECT 0, kind, ${'false, '.repeat(7)} '', 0, '', 'p', 'd', NULL FROM ${RELATIONS} WHERE oid = ${oidIn(query)}`,
  ],
  [
    /^SELECT a\.attname,\n {2}pg_catalog\.format_type\(a\.atttypid, a\.atttypmod\)/,
    (query) => {
      const verbose = { attstorage: "'p'", attcompression: "''", attstattarget: 'NULL', col_description: 'NULL' };
      const more = Object.entries(verbose).flatMap(([name, value]) => (query.includes(name) ? `, ${value}` : []));
      return `SELECT column_name, data_type, column_default, NOT is_nullable, NULL, '', ''${more.join('')}
        FROM duckdb_columns() WHERE table_oid = ${oidIn(query)} ORDER BY column_index`;
    },
  ],
  [
    /^SELECT (pol\.polname,|oid, stxrelid::pg_catalog|pubname ?\n|c\.oid::pg_catalog\.regclass|r\.rulename, trim|pg_catalog\.pg_get_viewdef\('\d+'::pg_catalog)/,
    () => 'SELECT 1 WHERE false',
  ],
  [
    /^SELECT n\.nspname AS "Name",\n/,
    (query) => `SELECT schema AS "Name" FROM (
      SELECT schema_name AS schema FROM duckdb_schemas() WHERE database_name = current_database() AND schema_name <> '_penstock')
      WHERE ${conditionsOf(query)} ORDER BY 1`,
  ],
  [
    /^SELECT d\.datname as "Name",\n/,
    () => `SELECT database_name AS "Name" FROM duckdb_databases() WHERE NOT internal ORDER BY 1`,
  ],
];

/** The warehouse's SQL for a client's text, or undefined for a SET that there is nothing to do about. */
export function translated(text: string): string | undefined {
  if (IDLE_SETTING.test(text)) return undefined;
  return PSQL.find(([opening]) => opening.test(text))?.[1](text) ?? text;
}
