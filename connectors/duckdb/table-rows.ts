import { Failure } from '../../src/core/errors.ts';
import { quoteName } from '../../src/core/sql-text.ts';
import type { TableRows } from '../../src/core/target.ts';
import type { Connection } from './connection.ts';
import { constraintsOf, isUniqueKey } from './constraints.ts';
import { qualified } from './marks.ts';
import { findRefused } from './refused.ts';
import { replaceRows } from './replace.ts';

const replaces = ({ onDuplicate }: TableRows): boolean => onDuplicate === 'replace';

/**
 * A row that a later one replaces never meets the table's other constraints. It must still be
 * refused, or its fate would depend on where batches end. This cannot be part of a transaction.
 */
export async function checkReplaced(connection: Connection, rows: readonly TableRows[]): Promise<void> {
  const [rejection] = rows.some(replaces) ? (await findRefused(connection, rows)).values() : [];
  if (rejection) throw new Failure('row', rejection.message);
}

/**
 * Puts each block's rows in its table. The caller holds the transaction.
 * DuckDB commits a large insert by attaching its row groups, which an older snapshot can see for an instant. It takes a
 * slower way, with no such instant, where the transaction has deleted a row of its own. `isAtOnce` sees to that.
 */
export async function writeRows(connection: Connection, rows: readonly TableRows[], isAtOnce = false): Promise<void> {
  const written = new Set<TableRows>();
  const primed = new Set<string>();
  for (const block of rows) {
    if (written.has(block)) continue;
    const { table, columns, query } = block;
    const keys = replaces(block) ? (await constraintsOf(connection, table)).filter(isUniqueKey) : [];
    if (keys.length > 0) {
      const together = rows.filter((other) => replaces(other) && qualified(other.table) === qualified(table));
      await replaceRows(connection, together, keys);
      for (const other of together) written.add(other);
    } else {
      const names = columns.map(quoteName).join(', ');
      const name = qualified(table);
      const insert = `INSERT INTO ${name} (${names}) SELECT ${names} FROM (${query})`;
      if (isAtOnce && !primed.has(name) && (await connection.run(`${insert} LIMIT 1`)) > 0) {
        await connection.run(`DELETE FROM ${name} WHERE rowid = (SELECT max(rowid) FROM ${name})`);
        primed.add(name);
      }
      await connection.run(insert);
    }
  }
}
