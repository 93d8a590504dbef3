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

/** Puts each block's rows in its table. The caller holds the transaction. */
export async function writeRows(connection: Connection, rows: readonly TableRows[]): Promise<void> {
  const written = new Set<TableRows>();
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
      await connection.insert(`INSERT INTO ${qualified(table)} (${names}) SELECT ${names} FROM (${query})`);
    }
  }
}
