import { matchName } from '../../src/core/names.ts';
import { quoteText } from '../../src/core/sql-text.ts';
import type { Connection } from './connection.ts';
import { commentStatement, lengthIn, lengthMark, markIn } from './marks.ts';
import { DATABASE, OWN } from './schema.ts';
import { findTable, type StoredTable, splitName } from './tables.ts';

interface Created {
  readonly type: string;
  /** As `resolveName` gives it. */
  readonly name: readonly string[];
}

interface Length {
  readonly column: string;
  readonly maxLength?: number;
}

/** An object's schema and name. Undefined in another database, which a transaction cannot write beside ours. */
export async function resolveName(
  connection: Connection,
  name: readonly string[],
): Promise<[schema: string, name: string] | undefined> {
  const isAttached = `EXISTS (FROM duckdb_databases() WHERE lower(database_name) = lower(${quoteText(name[0])}) AND database_name <> '${DATABASE}')`;
  const [[schema, isElsewhere]] = await connection.rows<[string, boolean]>(
    `SELECT current_schema(), current_database() <> '${DATABASE}'${name.length > 1 ? ` OR ${isAttached}` : ''}`,
  );
  return isElsewhere ? undefined : splitName(name, schema);
}

async function findOwnTable(connection: Connection, name: readonly string[]): Promise<StoredTable | undefined> {
  const resolved = await resolveName(connection, name);
  return resolved && findTable(connection, resolved);
}

const keyOf = ({ type, name }: Created): string[] => [type, name.join('.').toLowerCase()];

/** The text that an object was created with, whatever has been altered since. */
export async function recordedDefinition(connection: Connection, created: Created): Promise<string | undefined> {
  const [found] = await connection.rows<[string]>(
    `SELECT definition FROM ${OWN}.definitions WHERE type = $1 AND name = $2`,
    keyOf(created),
  );
  return found?.[0];
}

export async function recordDefinition(connection: Connection, created: Created, definition: string): Promise<void> {
  const [type, name] = keyOf(created).map(quoteText);
  await connection.run(`DELETE FROM ${OWN}.definitions WHERE type = ${type} AND name = ${name};
    INSERT INTO ${OWN}.definitions VALUES (${type}, ${name}, ${quoteText(definition)})`);
}

/** Whether any recorded definition has this word in it. */
export async function isMentioned(connection: Connection, word: string): Promise<boolean> {
  const found = await connection.rows(
    `SELECT 1 FROM ${OWN}.definitions WHERE contains(lower(definition), $1) LIMIT 1`,
    [word],
  );
  return found.length > 0;
}

/** Whether these columns and constraints would make the table that exists. */
export async function isSameTable(
  connection: Connection,
  table: StoredTable,
  columns: string,
  lengths: readonly Length[],
): Promise<boolean> {
  const declared = (name: string): number | undefined =>
    lengths.find(({ column }) => column.toLowerCase() === name.toLowerCase())?.maxLength;
  if (table.columns.some(({ name, comment }) => lengthIn(comment) !== declared(name))) return false;
  await connection.run('BEGIN');
  try {
    await connection.run(`CREATE TABLE _penstock_probe ${columns}`);
    const [[kinds]] = await connection.rows(
      `SELECT count(DISTINCT lower(sql[strpos(sql, '('):])) FROM duckdb_tables() WHERE database_name = '${DATABASE}'
       AND (table_name = '_penstock_probe' OR (schema_name = ${quoteText(table.schema)} AND table_name = ${quoteText(table.name)}))`,
    );
    return kinds === 1;
  } catch {
    return false;
  } finally {
    await connection.run('ROLLBACK');
  }
}

function columnOf({ columns }: StoredTable, name: string): StoredTable['columns'][number] | undefined {
  return columns[
    matchName(
      columns.map((column) => column.name),
      name,
    )[0]
  ];
}

export async function keepLengths(
  connection: Connection,
  lengths: { readonly table: readonly string[]; readonly columns: readonly Length[] },
): Promise<void> {
  const table = lengths.columns.length > 0 ? await findOwnTable(connection, lengths.table) : undefined;
  if (!table) return;
  for (const { column: name, maxLength } of lengths.columns) {
    const column = columnOf(table, name);
    if (column && lengthIn(column.comment) !== maxLength)
      await connection.run(commentStatement(table, column.name, column.comment, lengthMark(maxLength)));
  }
}

/** Sets a user's comment where a mark must be kept beside it, and says whether it did. */
export async function keepComment(
  connection: Connection,
  comment: { readonly table: readonly string[]; readonly column?: string; readonly text: string },
): Promise<boolean> {
  const table = await findOwnTable(connection, comment.table);
  const column = table && comment.column !== undefined ? columnOf(table, comment.column) : undefined;
  const mark = markIn((comment.column === undefined ? table : column)?.comment ?? null);
  if (!table || !mark) return false;
  await connection.run(commentStatement(table, column?.name, comment.text, mark));
  return true;
}
