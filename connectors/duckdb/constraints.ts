import { quoteName } from '../../src/core/sql-text.ts';
import type { Table } from '../../src/core/target.ts';
import type { Connection } from './connection.ts';
import { qualified } from './marks.ts';
import { rowsAbout } from './tables.ts';

/** A column of a key, or an expression of a unique index. */
export interface KeyPart {
  readonly sql: string;
  readonly isText: boolean;
}

export interface Constraint {
  readonly type: string;
  /** The columns that it reads. */
  readonly columns: readonly string[];
  readonly parts: readonly KeyPart[];
  readonly expression: string | null;
  readonly referenced: Table;
  readonly referencedColumns: readonly string[];
}

const STRING_OR_NAME = /'[^']*'|"((?:[^"]|"")*)"|([\p{L}_][\p{L}\d_$]*)(?![\p{L}\d_$(])/gu;

export function isUniqueKey({ type }: Constraint): boolean {
  return type === 'PRIMARY KEY' || type === 'UNIQUE';
}

/** An index compares bytes, whatever its column's collation. */
export function asIndexed({ sql, isText }: KeyPart): string {
  return isText ? `encode(${sql})` : sql;
}

/** All but NOT NULL. */
export async function constraintsOf(connection: Connection, table: Table): Promise<Constraint[]> {
  const rows = await connection.rows<[string, string[], string | null, string | null, string[]]>(
    `SELECT constraint_type, constraint_column_names, expression, referenced_table, referenced_column_names
     FROM duckdb_constraints() WHERE constraint_type <> 'NOT NULL' AND ${rowsAbout(table)}
     UNION ALL SELECT 'INDEX', CAST(expressions AS VARCHAR[]), NULL, NULL, [] FROM duckdb_indexes() WHERE is_unique AND ${rowsAbout(table)}`,
  );
  const constraints: Constraint[] = [];
  for (const [type, items, expression, referenced, referencedColumns] of rows) {
    constraints.push({
      ...(type === 'INDEX'
        ? await indexOn(connection, table, items)
        : { type, ...onColumns(table, [...new Set(items)]) }),
      expression,
      referenced: { ...table, name: referenced ?? '' },
      referencedColumns,
    });
  }
  return constraints;
}

function onColumns(table: Table, columns: readonly string[]): Pick<Constraint, 'columns' | 'parts'> {
  const isText = (name: string): boolean =>
    table.columns.some((each) => each.name === name && each.type.kind === 'text');
  return { columns, parts: columns.map((name) => ({ sql: quoteName(name), isText: isText(name) })) };
}

async function indexOn(
  connection: Connection,
  table: Table,
  expressions: readonly string[],
): Promise<Pick<Constraint, 'type' | 'columns' | 'parts'>> {
  const list = expressions.join(', ');
  const types = await connection.describe(`SELECT ${list} FROM ${qualified(table)}`);
  const named = Array.from(list.matchAll(STRING_OR_NAME), ([, quoted, bare]) =>
    (quoted?.replaceAll('""', '"') ?? bare)?.toLowerCase(),
  );
  return {
    type: 'UNIQUE',
    columns: table.columns.map(({ name }) => name).filter((name) => named.includes(name.toLowerCase())),
    parts: expressions.map((sql, index) => ({ sql, isText: types[index].kind === 'text' })),
  };
}

/** Whether a row has the key of a row of `relation`, where that key is `theirs`. */
export function isKeyIn(parts: readonly KeyPart[], relation: string, theirs = parts.map(({ sql }) => sql)): string {
  const equalities = parts.flatMap((part, index) => {
    const other = { ...part, sql: `"#key${index}"` };
    // The plain comparison lets DuckDB pass over row groups.
    const plain = `${other.sql} = ${part.sql}`;
    return part.isText ? [plain, `${asIndexed(other)} = ${asIndexed(part)}`] : [plain];
  });
  const keys = theirs.map((sql, index) => `${sql} AS "#key${index}"`);
  return `EXISTS (FROM (SELECT ${keys.join(', ')} FROM ${relation}) WHERE ${equalities.join(' AND ')})`;
}

/** A key with a NULL in it equals no other. */
export function isWhole(parts: readonly KeyPart[]): string {
  return parts.map(({ sql }) => `${sql} IS NOT NULL`).join(' AND ');
}
