import { DELETES, type Merge, type UniqueKey } from '../../src/core/merge.ts';
import { ROW_NUMBER } from '../../src/core/sql-engine.ts';
import type { TableRows } from '../../src/core/target.ts';
import { writeChanges } from './changes.ts';
import { canCombine, combine, totalsOf } from './combine.ts';
import { FAULT, foldOf } from './fold.ts';
import { Graves } from './graves.ts';
import { EXISTS, isComparable, LAST, storedRows } from './keys.ts';
import { BLOCK, DEPTH, sequenceOf } from './sequence.ts';
import { listOf } from './statements.ts';
import { KEY, ORDER, type Site } from './store.ts';

/** Queries for the `ROW_NUMBER` of rows. */
export interface Outcome {
  readonly made: string;
  /** Undefined if all were made. */
  readonly given?: string;
}

/** Computed once, since a value may come from a volatile function. */
function inSourceOrder(blocks: readonly TableRows[]): string {
  const queries = blocks.map(
    ({ query, merge }, index) =>
      `SELECT *, ${index} AS ${BLOCK}${merge?.deletes ? '' : `, false AS ${DELETES}`} FROM (${query})`,
  );
  if (queries.length === 1) return queries[0];
  const placed = queries.map((query) => `SELECT *, row_number() OVER () AS "#place" FROM (${query})`);
  return `FROM (${placed.join(' UNION ALL BY NAME ')}) ORDER BY ${ROW_NUMBER}, ${BLOCK}, "#place"`;
}

/** The rows with their `ORDER`, `KEY` and `DEPTH`. `repeats` says which to keep of those that share a key, if any do. */
function withKeys(given: string, keys: string, key: UniqueKey, repeats: 'none' | 'last' | 'all'): string {
  if (repeats === 'none') return `SELECT *, rowid AS ${ORDER}, rowid AS ${KEY}, 1 AS ${DEPTH} FROM ${given}`;
  const equals = key.matchesNulls ? 'IS NOT DISTINCT FROM' : '=';
  const equalities = listOf(key.columns).map((name) => `own.${name} ${equals} keys.${name}`);
  return `SELECT own.*, own.rowid AS ${ORDER}, coalesce(${KEY}, own.rowid) AS ${KEY}, coalesce(${DEPTH}, 1) AS ${DEPTH}
    FROM ${given} AS own LEFT JOIN (FROM ${keys} WHERE ${DEPTH} > 1) AS keys ON ${equalities.join(' AND ')}
    ${repeats === 'last' ? `WHERE coalesce(${LAST} = own.rowid, true)` : ''}`;
}

/** Writes one table's blocks as if their rows came one at a time. `isAlone` says that the commit has no other blocks. */
export async function mergeKeyed(site: Site, blocks: readonly TableRows[], isAlone: boolean): Promise<Outcome> {
  const { scratch, table } = site;
  const merges = blocks.map(({ merge }) => merge as Merge);
  const { key, version } = merges[0];
  const { columns } = blocks[0];
  const updates = merges.filter(({ action }) => action === 'update');
  const assigned = updates.map(({ assignments }) => assignments.map(({ column }) => column));
  const updated = [...new Set(assigned.flat())];
  const held = columns.filter(
    (name) =>
      name === version ||
      updates.some(
        ({ reads }, index) => reads.includes(name) || (updated.includes(name) && !assigned[index].includes(name)),
      ) ||
      (updates.length > 0 && table.checked?.includes(name) && !key.columns.includes(name)),
  );

  const given = await scratch.keep(inSourceOrder(blocks));
  const names = listOf(key.columns);
  const combines = table.takesAnyRow && canCombine(merges);
  const keys = await scratch.keep(
    `SELECT min(rowid) AS ${KEY}, max(rowid) AS ${LAST}, count(*) AS ${DEPTH}, ${[...names, ...(combines ? totalsOf(merges[0]) : [])]}
     FROM ${given} WHERE ${isComparable(key)} GROUP BY ${names}`,
  );
  const [[repeats, count]] = (await scratch.engine.query(
    `SELECT (SELECT coalesce(max(${DEPTH}) > 1, false) FROM ${keys}), count(*) FROM ${given}`,
  )) as [boolean, number][];
  // Where nothing can refuse a row or count it as skipped, those that are replaced leave no trace.
  const onlyLast =
    table.takesAnyRow && !version && merges.every(({ action, deletes }) => action === 'replace' && !deletes);
  const stored = await storedRows(site, keys, key, held);
  const combined = combines && repeats ? await combine(scratch, merges[0], { given, keys, stored }) : undefined;
  const isThinned = onlyLast || combined !== undefined;
  const keyed = combined ?? withKeys(given, keys, key, repeats ? (onlyLast ? 'last' : 'all') : 'none');
  const graves = version === undefined ? undefined : await Graves.open(site, key, version);
  const rows = `SELECT * REPLACE (${EXISTS} IS NOT NULL AS ${EXISTS}) FROM (${keyed})
    LEFT JOIN (${stored}) USING (${KEY})
    ${graves ? `LEFT JOIN (${await graves.find(keys)}) USING (${KEY})` : ''}`;
  const sequence = await scratch.keep(sequenceOf(rows, merges, repeats && !isThinned));
  const folded = columns.filter((name) => !key.columns.includes(name) || held.includes(name));
  const query =
    updated.length > 0
      ? `FROM ${await scratch.keep(foldOf(sequence, merges, folded, held))}`
      : `SELECT *, CAST(NULL AS VARCHAR[]) AS ${FAULT} FROM ${sequence}`;

  const isOneForOne = isAlone && blocks.length === 1 && !blocks[0].multiplies;
  const made = await writeChanges(site, { query, key, columns, updated, isOneForOne });
  if (merges.some(({ deletes }) => deletes)) await graves?.dig(sequence);
  return {
    made: `SELECT ${ROW_NUMBER} FROM ${isThinned ? given : sequence}`,
    given: made < count && !isThinned ? `SELECT ${ROW_NUMBER} FROM ${given}` : undefined,
  };
}
