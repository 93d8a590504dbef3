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
/** How many changes the key has. */
export const DEPTH = '"#depth"';

const IN_ORDER = `PARTITION BY ${KEY} ORDER BY ${ORDER}`;
const EARLIER = `${IN_ORDER} ROWS BETWEEN UNBOUNDED PRECEDING AND 1 PRECEDING`;

/**
 * Decides what each row does, as if those before it had been written. It adds `PREVIOUS`,
 * `DEPTH`, `EFFECT`, `NET` and `CLEARS` to the rows that do anything. None of that needs a row's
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
  const actions = merges.map(({ action }, index) => `WHEN ${BLOCK} = ${index} THEN '${action}'`);
  const effects = `SELECT *, CASE WHEN ${DELETES} THEN 'delete' WHEN NOT ${isTaken} THEN 'insert' ${actions.join(' ')} END AS ${EFFECT} FROM (${counted})`;
  const has = (effect: string): string => {
    const test = `${EFFECT} = '${effect}'`;
    return over(`bool_or(${test})`, `${IN_ORDER} ROWS UNBOUNDED PRECEDING`, test);
  };
  const next = over(`lead(${ORDER})`, IN_ORDER, 'NULL');
  const wholeKey = `${IN_ORDER} ROWS BETWEEN UNBOUNDED PRECEDING AND UNBOUNDED FOLLOWING`;
  const hadDelete = merges.some(({ deletes }) => deletes) ? has('delete') : 'false';
  const replacing = merges.filter(({ action }) => action === 'replace').length;
  const updating = merges.filter(({ action }) => action === 'update').length;
  const hadReplace = replacing > 0 && updating > 0 ? has('replace') : String(replacing > 0);
  return `SELECT * EXCLUDE ("#last", "#cleared", "#replaced"),
      CASE WHEN NOT "#last" OR ${DELETES} THEN NULL WHEN "#cleared" OR NOT ${EXISTS} THEN 'insert' WHEN "#replaced" THEN 'replace' ELSE 'update' END AS ${NET},
      "#last" AND "#cleared" AND ${EXISTS} AS ${CLEARS}
    FROM (SELECT *, ${over(`lag(${ORDER})`, IN_ORDER, 'CAST(NULL AS BIGINT)')} AS ${PREVIOUS}, ${over('count(*)', wholeKey, '1')} AS ${DEPTH},
        ${next} IS NULL AS "#last", ${hadDelete} AS "#cleared", ${hadReplace} AS "#replaced"
      FROM (${effects}) WHERE ${EFFECT} <> 'skip')`;
}
