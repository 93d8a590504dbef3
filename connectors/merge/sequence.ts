import { DELETES, type Merge, storedName } from '../../src/core/merge.ts';
import { quoteName } from '../../src/core/sql-text.ts';
import { EXISTS } from './keys.ts';
import { CLEARS, EFFECT, KEY, NET, ORDER } from './store.ts';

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

/**
 * Decides what each row does, as if those before it had been written. It adds `PREVIOUS`,
 * `EFFECT`, `NET` and `CLEARS` to the rows that do anything. None of that needs a row's
 * values but its version: a row counts if its version is above all before it, and its key is taken
 * if the last row that counted was no delete.
 */
export function sequenceOf(rows: string, merges: readonly Merge[], repeats: boolean): string {
  // Windows sort, which a batch with no key twice can do without.
  const over = (call: string, window: string, alone: string): string => (repeats ? `${call} OVER (${window})` : alone);
  const { version } = merges[0];
  const own = quoteName(version ?? '');
  const newest = `greatest(${over(`max(${own})`, EARLIER, 'NULL')}, ${storedName(version ?? '')}, ${GRAVE})`;
  const counted = version
    ? `SELECT * FROM (SELECT *, coalesce(${own} > ${newest}, true) AS "#counts" FROM (${rows})) WHERE "#counts"`
    : rows;
  const isTaken = `coalesce(${over(`lag(NOT ${DELETES})`, IN_ORDER, 'NULL')}, ${EXISTS})`;
  const isIn = (wanted: Merge['action']): string =>
    `(${merges.flatMap(({ action }, index) => (action === wanted ? `${BLOCK} = ${index}` : [])).join(' OR ') || 'false'})`;
  const made = merges.some(({ action }) => action === 'skip')
    ? `FROM (SELECT *, ${isIn('skip')} AND NOT ${DELETES} AND ${isTaken} AS "#skips" FROM (${counted})) WHERE NOT "#skips"`
    : counted;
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
