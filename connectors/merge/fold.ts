import type { Rejection } from '../../src/core/format.ts';
import { type Assignment, type Merge, storedName } from '../../src/core/merge.ts';
import { quoteName, quoteText } from '../../src/core/sql-text.ts';
import { BLOCK, PREVIOUS } from './sequence.ts';
import { EFFECT, ORDER } from './store.ts';

/** The column whose new value cannot be computed, in JSON, and after a line break why. NULL for a sound change. */
export const FAULT = '"#fault"';
const NO_FAULT = 'CAST(NULL AS VARCHAR)';

/** The changes in a table, of which none updates. */
export const faultless = (sequence: string): string => `SELECT *, ${NO_FAULT} AS ${FAULT} FROM ${sequence}`;

export function faultOf(assignments: readonly Assignment[]): string {
  const faults = assignments.flatMap(({ column, fault }) =>
    fault ? [`${quoteText(`${JSON.stringify(column)}\n`)} || ${fault}`] : [],
  );
  return faults.length > 0 ? `coalesce(${faults})` : NO_FAULT;
}

export function rejectionFor(fault: string): Rejection {
  const end = fault.indexOf('\n');
  return { kind: 'value', column: JSON.parse(fault.slice(0, end)), message: fault.slice(end + 1) };
}

/**
 * Gives the rows of `sequence` with `FAULT`, and with the values that each leaves in `columns`.
 * An update starts from what the change before it left, so each step of the recursion takes every
 * key one change further. One with a fault leaves the row as it was.
 * `held` are those of the columns that the stored rows were read with.
 */
export function foldOf(
  sequence: string,
  merges: readonly Merge[],
  columns: readonly string[],
  held: readonly string[],
  repeats: boolean,
): string {
  const left = (name: string): string => quoteName(`#left ${name}`);
  const inBlocks = (sqlFor: (merge: Merge) => string): string =>
    `CASE ${merges.map((merge, index) => `WHEN ${BLOCK} = ${index} THEN ${sqlFor(merge)}`).join(' ')} END`;
  const step = (from: string): string => {
    const values = columns.map((name) => {
      const value = inBlocks(
        ({ assignments }) => assignments.find(({ column }) => column === name)?.sql ?? storedName(name),
      );
      return `CASE WHEN ${FAULT} IS NULL THEN ${value} ELSE ${storedName(name)} END`;
    });
    return `SELECT ${ORDER}, ${FAULT}, ${values} FROM (SELECT *, ${inBlocks(({ assignments }) => faultOf(assignments))} AS ${FAULT} FROM ${from})`;
  };
  const names = columns.map(quoteName);
  const unread = columns.filter((name) => !held.includes(name));
  const updates = `(FROM ${sequence} WHERE ${EFFECT} = 'update')`;
  const first = `(SELECT ${['*', ...unread.map((name) => `CASE WHEN false THEN ${quoteName(name)} END AS ${storedName(name)}`)]} FROM ${updates} WHERE ${PREVIOUS} IS NULL)`;
  const own = held.length > 0 ? `own.* EXCLUDE (${held.map(storedName)})` : 'own.*';
  const later = `(SELECT ${own}, ${columns.map((name) => `states.${left(name)} AS ${storedName(name)}`)}
    FROM states JOIN ${updates} AS own ON own.${PREVIOUS} = states.${ORDER})`;
  return `WITH ${repeats ? 'RECURSIVE' : ''} states (${ORDER}, ${FAULT}, ${columns.map(left)}) AS (
      (SELECT ${ORDER}, ${NO_FAULT}, ${names} FROM ${sequence} WHERE ${EFFECT} <> 'update' UNION ALL ${step(first)})
      ${repeats ? `UNION ALL ${step(later)}` : ''})
    SELECT own.* EXCLUDE (${names}), ${FAULT}, ${columns.map((name) => `${left(name)} AS ${quoteName(name)}`)}
    FROM ${sequence} AS own JOIN states USING (${ORDER})`;
}
