import { storedName, type UniqueKey } from '../../src/core/merge.ts';
import { quoteName } from '../../src/core/sql-text.ts';
import { listOf } from './statements.ts';
import { KEY, type Site } from './store.ts';

export const EXISTS = '"#exists"';
/** The `ORDER` of the last row of the batch that has a key. `KEY` is that of the first. */
export const LAST = '"#last order"';

/** A query for `KEY`, `EXISTS` and some columns, by their `storedName`, of the stored rows that have these keys. */
export async function storedRows(
  { table }: Site,
  keys: string,
  key: UniqueKey,
  columns: readonly string[],
): Promise<string> {
  const items = columns.map((name) => `${quoteName(name)} AS ${storedName(name)}`);
  return `SELECT ${[KEY, `true AS ${EXISTS}`, ...items]} FROM (${await table.find(keys, key, columns)})`;
}

/** The condition that no NULL keeps a row's key from equalling another. */
export function isComparable({ columns, matchesNulls }: UniqueKey): string {
  return matchesNulls
    ? 'true'
    : listOf(columns)
        .map((name) => `${name} IS NOT NULL`)
        .join(' AND ');
}
