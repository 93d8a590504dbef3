import { PenstockError } from '../../src/core/errors.ts';
import { suggest } from '../../src/core/names.ts';
import { quoteText } from '../../src/core/sql-text.ts';
import type { Table, TableColumn } from '../../src/core/target.ts';
import type { Connection } from './connection.ts';
import { lengthIn, qualified } from './marks.ts';
import { DATABASE, DEFAULT_SCHEMA } from './schema.ts';

export interface StoredTable extends Table {
  readonly comment: string | null;
  readonly columns: readonly (TableColumn & { readonly comment: string | null })[];
}

/** A name's schema and table, without the warehouse's own name in front. */
export function splitName(
  name: readonly string[],
  defaultSchema = DEFAULT_SCHEMA,
): [schema: string, table: string] | undefined {
  const parts = name.length > 1 && name[0].toLowerCase() === DATABASE ? name.slice(1) : name;
  return parts.length === 1 ? [defaultSchema, parts[0]] : parts.length === 2 ? [parts[0], parts[1]] : undefined;
}

export async function findTable(connection: Connection, name: readonly string[]): Promise<StoredTable | undefined> {
  const parts = splitName(name);
  if (!parts) return undefined;
  const [found] = await connection.rows<[string, string, string | null, number]>(
    `SELECT schema_name, table_name, comment, table_oid FROM duckdb_tables()
     WHERE database_name = '${DATABASE}' AND lower(schema_name) = lower(${quoteText(parts[0])}) AND lower(table_name) = lower(${quoteText(parts[1])})`,
  );
  if (!found) return undefined;
  const [schema, table, comment, oid] = found;
  const types = await connection.describe(`FROM ${qualified({ schema, name: table })}`);
  const columns = await connection.rows<[string, boolean, boolean, boolean, string | null]>(
    `SELECT column_name, is_nullable, column_default IS NOT NULL, is_generated, comment FROM duckdb_columns() WHERE table_oid = ${oid} ORDER BY column_index`,
  );
  return {
    schema,
    name: table,
    comment,
    columns: columns.map(([name, nullable, hasDefault, generated, comment], index) => {
      const type = types[index];
      return {
        name,
        nullable,
        hasDefault,
        generated,
        comment,
        type: type.kind === 'text' ? { ...type, maxLength: lengthIn(comment) } : type,
      };
    }),
  };
}

export async function describeTable(connection: Connection, name: readonly string[]): Promise<StoredTable> {
  const table = await findTable(connection, name);
  if (table && table.schema !== '_penstock') return table;
  const known = await connection.rows<[string]>(
    `SELECT IF(schema_name = '${DEFAULT_SCHEMA}' AND ${name.length === 1}, '', schema_name || '.') || table_name
     FROM duckdb_tables() WHERE database_name = '${DATABASE}' AND schema_name <> '_penstock'`,
  );
  throw new PenstockError(`There is no table ${name.join('.')} to load.${suggest(name.join('.'), known.flat())}`);
}

export async function commentOn(connection: Connection, { schema, name }: Table): Promise<string | null> {
  const [found] = await connection.rows<[string | null]>(
    `SELECT comment FROM duckdb_tables() WHERE database_name = '${DATABASE}' AND schema_name = $1 AND table_name = $2`,
    [schema, name],
  );
  return found?.[0] ?? null;
}
