import { ROW_NUMBER } from '../../src/core/sql-engine.ts';
import { quoteName } from '../../src/core/sql-text.ts';
import type { TableRows } from '../../src/core/target.ts';
import type { Connection } from './connection.ts';
import { asIndexed, type Constraint, isKeyIn, isWhole } from './constraints.ts';
import { qualified } from './marks.ts';

const INCOMING = 'temp.main."#incoming"';
/** Among the rows of one record, which several blocks or an explosion give. */
const ORDER = [ROW_NUMBER, '"#block"', '"#place"'];

/**
 * Writes one table's rows as if each in turn deleted every row that shares a key with it, and was
 * then inserted. So a stored row goes if any new one has a key of its own, and a new row stays
 * if it is the last with each of its keys. ON CONFLICT would keep an arbitrary one, and knows one key only.
 */
export async function replaceRows(
  connection: Connection,
  blocks: readonly TableRows[],
  keys: readonly Constraint[],
): Promise<void> {
  const { table } = blocks[0];
  const wanted = new Set([...blocks, ...keys].flatMap(({ columns }) => columns));
  const columns = table.columns.filter(({ name }) => wanted.has(name));
  const queries = blocks.map((block, index) => {
    const values = columns.map(({ name, type, defaultSql = 'NULL' }) =>
      block.columns.includes(name) ? quoteName(name) : `CAST(${defaultSql} AS ${type.sql}) AS ${quoteName(name)}`,
    );
    return `SELECT ${ROW_NUMBER}, ${index} AS "#block", row_number() OVER () AS "#place", ${values.join(', ')} FROM (${block.query})`;
  });
  // Computed once, since a key may come from a volatile function.
  await connection.run(`CREATE TEMPORARY TABLE ${INCOMING} AS ${queries.join(' UNION ALL ')}`);
  for (const { parts } of keys)
    await connection.run(`DELETE FROM ${qualified(table)} WHERE ${isKeyIn(parts, INCOMING)}`);

  const latestFirst = ORDER.map((name) => `${name} DESC`).join(', ');
  const isLast = keys.map(
    ({ parts }) =>
      `(NOT (${isWhole(parts)}) OR row_number() OVER (PARTITION BY ${parts.map(asIndexed).join(', ')} ORDER BY ${latestFirst}) = 1)`,
  );
  const names = columns.map(({ name }) => quoteName(name)).join(', ');
  await connection.insert(
    `INSERT INTO ${qualified(table)} (${names}) SELECT ${names} FROM ${INCOMING} QUALIFY ${isLast.join(' AND ')} ORDER BY ${ORDER.join(', ')}`,
  );
  await connection.run(`DROP TABLE ${INCOMING}`);
}
