import type { ColumnType } from '../../src/core/column-type.ts';
import { Failure, PenstockError } from '../../src/core/errors.ts';
import type { TableColumn } from '../../src/core/target.ts';

const MOST_NAME_BYTES = 63;
const SAME_TYPES = /^(BOOLEAN|SMALLINT|INTEGER|BIGINT|DECIMAL\(\d+,\d+\)|DATE|TIME|TIMESTAMP|TIMESTAMPTZ|UUID)$/;
const OTHER_TYPES: Readonly<Record<string, string>> = {
  DOUBLE: 'float8',
  FLOAT: 'float4',
  VARCHAR: 'text',
  BLOB: 'bytea',
};

/** The type in PostgreSQL of a column that a rollup adds. */
export function declarationOf({ name, type }: TableColumn): string {
  if (Buffer.byteLength(name) > MOST_NAME_BYTES)
    throw new PenstockError(`The rollup needs a column ${name}, which is too long a name for PostgreSQL.`);
  const sql = SAME_TYPES.test(type.sql) ? type.sql : OTHER_TYPES[type.sql];
  if (sql) return sql;
  throw new PenstockError(
    `The rollup needs a column ${name} of type ${type.sql}, which PostgreSQL lacks. Cast the aggregate's argument.`,
  );
}

/** How a stored value comes back exactly: PostgreSQL's SQL to write it as text, and DuckDB's to read that. */
export function returnOf(
  { name, type }: Pick<TableColumn, 'name' | 'type'>,
  stored: string,
  text: string,
): readonly [string, string] {
  if (type.kind === 'blob') return [`encode(${stored}, 'hex')`, `unhex(${text})`];
  if (type.sql === 'GEOMETRY') return [`encode(ST_AsBinary(${stored}), 'hex')`, `ST_GeomFromWKB(unhex(${text}))`];
  if (type.kind === 'text' && type.isNumeral) return [`${stored}::numeric::text`, text];
  if (type.kind !== 'list') return [`${stored}::text`, `CAST(${text} AS ${type.sql})`];
  if (/^(BLOB|GEOMETRY)/.test(type.sql))
    throw new Failure(
      'fatal',
      `The stored value of ${name} cannot be read, since it is an array of ${type.element.sql}.`,
    );
  return [`to_json(${stored}::text[])::text`, `CAST(CAST(CAST(${text} AS JSON) AS ${asTexts(type)}) AS ${type.sql})`];
}

function asTexts(type: ColumnType): string {
  return type.kind === 'list' ? `${asTexts(type.element)}[]` : 'VARCHAR';
}
