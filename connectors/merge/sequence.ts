import { DELETES, type Merge, storedName } from '../../src/core/merge.ts';
import { quoteName } from '../../src/core/sql-text.ts';
import { CLEARS, EFFECT, EXISTS, KEY, NET, ORDER } from './store.ts';

/** The index of a row's block, among those of its table. */
export const BLOCK = '"#block"';
/** The version at which the key was last deleted. */
export const GRAVE = '"#grave"';
/** The `ORDER` of the key's change before this one. */
export const PREVIOUS = '"#previous"';
/** How many rows of the batch have the key. */
export const DEPTH = '"#depth"';

const IN_ORDER = `PARTITION BY ${KEY} ORDER BY ${ORDER}`;
const EARLIER = `${IN_ORDER} ROWS BETWEEN UNBOUNDED PRECEDING AND 1 PRECEDING`;

/** Windows sort, which a batch with no key twice can do without. */
const windowed =
  (repeats: boolean) =>
  (call: string, window: string, alone: string): string =>
    repeats ? `${call} OVER (${window})` : alone;

/** The rows whose version is above all before it. */
export function newerOf(rows: string, version: string, repeats: boolean): string {
  const own = quoteName(version);
  const newest = `greatest(${windowed(repeats)(`max(${own})`, EARLIER, 'NULL')}, ${storedName(version)}, ${GRAVE})`;
  return `FROM (${rows}) ${repeats ? 'QUALIFY' : 'WHERE'} coalesce(${own} > ${newest}, true)`;
}

/**
 * Decides what each row does, as if those before it had been written. It adds `PREVIOUS`,
 * `EFFECT`, `NET` and `CLEARS` to the rows that do anything. None of that needs a row's
 * values: its key is taken if the last row that had it was no delete.
 */
export function sequenceOf(rows: string, merges: readonly Merge[], repeats: boolean): string {
  const over = windowed(repeats);
  const isTaken = `coalesce(${over(`lag(NOT ${DELETES})`, IN_ORDER, 'NULL')}, ${EXISTS})`;
  const isIn = (wanted: Merge['action']): string =>
    `(${merges.flatMap(({ action }, index) => (action === wanted ? `${BLOCK} = ${index}` : [])).join(' OR ') || 'false'})`;
  const made = merges.some(({ action }) => action === 'skip')
    ? `FROM (SELECT *, ${isIn('skip')} AND NOT ${DELETES} AND ${isTaken} AS "#skips" FROM (${rows})) WHERE NOT "#skips"`
    : rows;
  const soFar = (test: string): string => over(`bool_or(${test})`, `${IN_ORDER} ROWS UNBOUNDED PRECEDING`, test);
  const hadDelete = merges.some(({ deletes }) => deletes) ? soFar(DELETES) : 'false';
  const hadReplace = merges.length > 1 ? soFar(isIn('replace')) : isIn('replace');
  const windows = [
    `${over(`lag(${ORDER})`, IN_ORDER, 'CAST(NULL AS BIGINT)')} AS ${PREVIOUS}`,
    `${over(`lead(${ORDER})`, IN_ORDER, 'NULL')} IS NULL AS "#last"`,
    `${merges.some(({ deletes }) => deletes) ? isTaken : `(${PREVIOUS} IS NOT NULL OR ${EXISTS})`} AS "#taken"`,
    `${hadDelete} AS "#cleared"`,
    `${hadReplace} AS "#replaced"`,
  ];
  return `SELECT * EXCLUDE ("#last", "#taken", "#cleared", "#replaced"),
      CASE WHEN ${DELETES} THEN 'delete' WHEN NOT "#taken" THEN 'insert' WHEN ${isIn('replace')} THEN 'replace' ELSE 'update' END AS ${EFFECT},
      CASE WHEN NOT "#last" OR ${DELETES} THEN NULL WHEN "#cleared" OR NOT ${EXISTS} THEN 'insert' WHEN "#replaced" THEN 'replace' ELSE 'update' END AS ${NET},
      "#last" AND "#cleared" AND ${EXISTS} AS ${CLEARS}
    FROM (SELECT *, ${windows} FROM (${made}))`;
}
