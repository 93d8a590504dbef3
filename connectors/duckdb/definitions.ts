import { isNested } from '../../src/core/column-type.ts';
import { matchName } from '../../src/core/names.ts';
import { quoteText } from '../../src/core/sql-text.ts';
import type { TableName } from '../../src/core/target.ts';
import { carriedLengths, type TextLengths } from '../../src/core/text-lengths.ts';
import type { Connection } from './connection.ts';
import { commentStatement, lengthsIn, markIn, qualified } from './marks.ts';
import { DEFAULT_SCHEMA, ownIn } from './schema.ts';
import { rowsAbout, type StoredTable } from './tables.ts';

interface Created extends TableName {
  readonly type: string;
}

interface Length {
  readonly column: string;
  readonly lengths?: TextLengths;
  readonly isAdded?: boolean;
}

const keyOf = ({ type, schema, name }: Created): string[] => [type, `${schema}.${name}`.toLowerCase()];

/** The text that an object was created with, whatever has been altered since. */
export async function recordedDefinition(connection: Connection, created: Created): Promise<string | undefined> {
  const [found] = await connection.rows<[string]>(
    `SELECT definition FROM ${ownIn(created.database)}.definitions WHERE type = $1 AND name = $2`,
    keyOf(created),
  );
  return found?.[0];
}

export async function recordDefinition(connection: Connection, created: Created, definition: string): Promise<void> {
  const [type, name] = keyOf(created).map(quoteText);
  const own = ownIn(created.database);
  await connection.run(`DELETE FROM ${own}.definitions WHERE type = ${type} AND name = ${name};
    INSERT INTO ${own}.definitions VALUES (${type}, ${name}, ${quoteText(definition)})`);
}

/** Whether any recorded definition matches a pattern. */
export async function isMentioned(
  connection: Connection,
  databases: readonly string[],
  pattern: RegExp,
): Promise<boolean> {
  const all = databases.map((database) => `FROM ${ownIn(database)}.definitions`).join(' UNION ALL ');
  const found = await connection.rows(`SELECT 1 FROM (${all}) WHERE regexp_matches(definition, $1, 'i') LIMIT 1`, [
    pattern.source,
  ]);
  return found.length > 0;
}

/** Whether these columns and constraints would make the table that exists. */
export async function isSameTable(
  connection: Connection,
  table: StoredTable,
  columns: string,
  lengths: readonly Length[],
): Promise<boolean> {
  const declared = (name: string): TextLengths | undefined =>
    lengths.find(({ column }) => column.toLowerCase() === name.toLowerCase())?.lengths;
  // A nested column that an earlier version made has no mark, whatever lengths it declared.
  const marked = table.columns.filter(({ type, comment }) => !isNested(type) || lengthsIn(comment));
  if (marked.some(({ name, comment }) => lengthsIn(comment) !== declared(name))) return false;
  const probe = { database: table.database, schema: DEFAULT_SCHEMA, name: '_penstock_probe' };
  await connection.run('BEGIN');
  try {
    await connection.run(`CREATE TABLE ${qualified(probe)} ${columns}`);
    const [[kinds]] = await connection.rows(
      `SELECT count(DISTINCT lower(sql[strpos(sql, '('):])) FROM duckdb_tables() 
       WHERE (${rowsAbout(probe)}) OR (${rowsAbout(table)})`,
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
  table: StoredTable,
  lengths: readonly Length[],
): Promise<void> {
  for (const { column: name, lengths: declared } of lengths) {
    const column = columnOf(table, name);
    if (column && lengthsIn(column.comment) !== declared)
      await connection.run(commentStatement(table, column.name, column.comment, declared));
  }
}

/** The lengths of a table's columns after an ALTER TABLE that declares `declared`. */
export function alteredLengths(before: StoredTable, after: StoredTable, declared: readonly Length[]): Length[] {
  return after.columns.flatMap(({ name, type }): Length[] => {
    const old = before.columns.find((column) => column.name === name);
    const own = declared.find(({ column }) => columnOf(after, column)?.name === name);
    if (old && (!own || own.isAdded)) return [{ column: name, lengths: carriedLengths(old.type, type, own?.lengths) }];
    return own ? [own] : [];
  });
}

/** Sets a user's comment where a mark must be kept beside it, and says whether it did. */
export async function keepComment(
  connection: Connection,
  table: StoredTable,
  comment: { readonly column?: string; readonly text: string },
): Promise<boolean> {
  const column = comment.column === undefined ? undefined : columnOf(table, comment.column);
  const mark = markIn((comment.column === undefined ? table : column)?.comment ?? null);
  if (!mark) return false;
  await connection.run(commentStatement(table, column?.name, comment.text, mark));
  return true;
}
