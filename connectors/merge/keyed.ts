import { DELETES, type Merge } from '../../src/core/merge.ts';
import { ROW_NUMBER } from '../../src/core/sql-engine.ts';
import type { TableRows } from '../../src/core/target.ts';
import { writeChanges } from './changes.ts';
import { FAULT, foldOf } from './fold.ts';
import { Graves } from './graves.ts';
import { EXISTS, isComparable, storedRows } from './keys.ts';
import { BLOCK, sequenceOf } from './sequence.ts';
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
  const keys = await scratch.keep(
    `SELECT min(rowid) AS ${KEY}, count(*) AS "#count", ${names} FROM ${given} WHERE ${isComparable(key)} GROUP BY ${names}`,
  );
  const [[repeats, count]] = (await scratch.engine.query(
    `SELECT (SELECT coalesce(max("#count") > 1, false) FROM ${keys}), count(*) FROM ${given}`,
  )) as [boolean, number][];
  const equal = key.matchesNulls ? 'IS NOT DISTINCT FROM' : '=';
  const keyed = repeats
    ? `SELECT own.*, own.rowid AS ${ORDER}, coalesce(${KEY}, own.rowid) AS ${KEY} FROM ${given} AS own
       LEFT JOIN (FROM ${keys} WHERE "#count" > 1) AS keys ON ${names.map((name) => `own.${name} ${equal} keys.${name}`).join(' AND ')}`
    : `SELECT *, rowid AS ${ORDER}, rowid AS ${KEY} FROM ${given}`;
  const graves = version === undefined ? undefined : await Graves.open(site, key, version);
  const rows = `SELECT * REPLACE (${EXISTS} IS NOT NULL AS ${EXISTS}) FROM (${keyed})
    LEFT JOIN (${await storedRows(site, keys, key, held)}) USING (${KEY})
    ${graves ? `LEFT JOIN (${await graves.find(keys)}) USING (${KEY})` : ''}`;
  const sequence = await scratch.keep(sequenceOf(rows, merges, repeats));
  const folded = columns.filter((name) => !key.columns.includes(name) || held.includes(name));
  const query =
    updated.length > 0
      ? `FROM ${await scratch.keep(foldOf(sequence, merges, folded, held))}`
      : `SELECT *, CAST(NULL AS VARCHAR[]) AS ${FAULT} FROM ${sequence}`;

  const isOneForOne = isAlone && blocks.length === 1 && !blocks[0].multiplies;
  const made = await writeChanges(site, { query, key, columns, updated, isOneForOne });
  if (merges.some(({ deletes }) => deletes)) await graves?.dig(sequence);
  return {
    made: `SELECT ${ROW_NUMBER} FROM ${sequence}`,
    given: made < count ? `SELECT ${ROW_NUMBER} FROM ${given}` : undefined,
  };
}
