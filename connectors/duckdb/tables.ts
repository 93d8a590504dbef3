import { randomBytes } from 'node:crypto';
import { PenstockError } from '../../src/core/errors.ts';
import type { UniqueKey } from '../../src/core/merge.ts';
import { foldName, suggest } from '../../src/core/names.ts';
import { quoteName, quoteText } from '../../src/core/sql-text.ts';
import type { Table, TableColumn, TableName } from '../../src/core/target.ts';
import { withLengths } from '../../src/core/text-lengths.ts';
import type { Connection } from './connection.ts';
import { commentStatement, lengthsIn, markIn, qualified } from './marks.ts';
import { DEFAULT_SCHEMA, OWN_SCHEMA } from './schema.ts';

export interface StoredTable extends Table {
  readonly comment: string | null;
  readonly columns: readonly (TableColumn & { readonly comment: string | null })[];
}

/** The condition for a table's rows in `duckdb_tables()` and its like. */
export function rowsAbout({ database, schema, name }: TableName): string {
  return `database_name = ${quoteText(database)} AND schema_name = ${quoteText(schema)} AND table_name = ${quoteText(name)}`;
}

/** It takes several queries, so call it in a transaction where the table may be altered meanwhile. */
export async function findTable(connection: Connection, wanted: TableName): Promise<StoredTable | undefined> {
  const { database } = wanted;
  const [found] = await connection.rows<[string, string, string | null, number]>(
    `SELECT schema_name, table_name, comment, index_count FROM duckdb_tables() WHERE database_name = ${quoteText(database)}
     AND lower(schema_name) = lower(${quoteText(wanted.schema)}) AND lower(table_name) = lower(${quoteText(wanted.name)})`,
  );
  if (!found) return undefined;
  const table = { database, schema: found[0], name: found[1], comment: found[2] };
  const types = await connection.describe(`FROM ${qualified(table)}`);
  const rows = await connection.rows<[string, boolean, string | null, boolean, string | null]>(
    `SELECT column_name, is_nullable, column_default, is_generated, comment FROM duckdb_columns() WHERE ${rowsAbout(table)} ORDER BY column_index`,
  );
  const columns: StoredTable['columns'][number][] = [];
  for (const [index, [name, nullable, fallback, generated, comment]] of rows.entries()) {
    const type = types[index];
    columns.push({
      name,
      nullable,
      hasDefault: fallback !== null,
      defaultSql: fallback === null || generated ? undefined : await portable(connection, table, fallback),
      generated,
      comment,
      type: withLengths(type, lengthsIn(comment)),
    });
  }
  return { ...table, columns, keys: found[3] > 0 ? await keysOf(connection, table, columns) : [] };
}

async function keysOf(connection: Connection, table: TableName, columns: readonly TableColumn[]): Promise<UniqueKey[]> {
  const found = await connection.rows<[string[], boolean, boolean]>(
    `SELECT constraint_column_names, constraint_type = 'PRIMARY KEY', false FROM duckdb_constraints()
     WHERE constraint_type IN ('PRIMARY KEY', 'UNIQUE') AND ${rowsAbout(table)}
     UNION ALL SELECT CAST(expressions AS VARCHAR[]), false, true FROM duckdb_indexes() WHERE is_unique AND ${rowsAbout(table)}`,
  );
  return found.flatMap(([parts, isPrimary, isSql]) => {
    const names = parts.flatMap(
      (part) =>
        columns.find(({ name }) =>
          [name, isSql && quoteName(name)].some((each) => each && foldName(each) === foldName(part)),
        )?.name ?? [],
    );
    return names.length === parts.length ? [{ columns: names, isPrimary }] : [];
  });
}

/** A default looks for its sequence beside its table, and a query in the current schema. */
async function portable(connection: Connection, { database, schema }: TableName, sql: string): Promise<string> {
  const call = /(?<=^(?:[^']|'[^']*')*\bnextval\()'(?:(\w+)\.)?(\w+|"(?:[^"']|''|"")+")'/.exec(sql);
  if (!call) return sql;
  const sequence = call[2].replace(/^"|"$/g, '').replace(/(["'])\1/g, '$1');
  const [found] = await connection.rows<[string, string]>(
    `SELECT schema_name, sequence_name FROM duckdb_sequences() WHERE database_name = $1 AND lower(sequence_name) = lower($2)
     ORDER BY lower(schema_name) <> lower($3), schema_name <> '${DEFAULT_SCHEMA}'`,
    [database, sequence, call[1] ?? schema],
  );
  if (!found) return sql;
  const name = quoteText([database, ...found].map(quoteName).join('.'));
  return sql.slice(0, call.index) + name + sql.slice(call.index + call[0].length);
}

/** `written` is the name as the user gave it, for the message. */
export async function describeTable(
  connection: Connection,
  name: TableName | undefined,
  written: readonly string[],
): Promise<StoredTable> {
  const table = name && (await findTable(connection, name));
  if (table && table.schema !== OWN_SCHEMA) return table;
  const known = await connection.rows<[string]>(
    `SELECT IF(schema_name = '${DEFAULT_SCHEMA}' AND ${written.length === 1}, '', schema_name || '.') || table_name
     FROM duckdb_tables() WHERE database_name = ${quoteText(name?.database ?? '')} AND schema_name <> '${OWN_SCHEMA}'`,
  );
  const label = written.join('.');
  throw new PenstockError(`There is no table ${label} to load.${suggest(label, known.flat())}`);
}

/** A table's mark, which it is given here if it has none. */
export async function markOf(connection: Connection, table: TableName): Promise<string> {
  const [found] = await connection.rows<[string | null]>(
    `SELECT comment FROM duckdb_tables() WHERE ${rowsAbout(table)}`,
  );
  const comment = found?.[0] ?? null;
  const known = markIn(comment);
  if (known) return known;
  const mark = randomBytes(8).toString('hex');
  await connection.run(commentStatement(table, undefined, comment, mark));
  return mark;
}
