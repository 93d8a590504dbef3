import { DELETES, type Merge, type UniqueKey } from '../../src/core/merge.ts';
import { ROW_NUMBER } from '../../src/core/sql-engine.ts';
import type { TableRows } from '../../src/core/target.ts';
import { writeChanges } from './changes.ts';
import { canCombine, combine } from './combine.ts';
import { FAULT, foldOf, NO_FAULT } from './fold.ts';
import { Graves } from './graves.ts';
import { isComparable } from './keys.ts';
import { onePerKey } from './one-per-key.ts';
import { BLOCK, DEPTH, newerOf, sequenceOf } from './sequence.ts';
import { listOf } from './statements.ts';
import { EXISTS, KEY, ORDER, type Site } from './store.ts';

export interface Outcome {
  /** Queries for the `ROW_NUMBER` of rows. `given` is undefined if all were made. */
  readonly made: string;
  readonly given?: string;
  /** Each row that was made inserted a key of its own. */
  readonly onlyInserts: boolean;
}

const numbersOf = (rows: string): string => `SELECT ${ROW_NUMBER} FROM (${rows})`;
const sound = (sequence: string): string => `SELECT *, ${NO_FAULT} AS ${FAULT} FROM ${sequence}`;

/** The blocks' rows, with `ORDER`, `BLOCK` and `DELETES`. */
function inSourceOrder(blocks: readonly TableRows[]): string {
  const queries = blocks.map(
    ({ query, merge, multiplies }, index) =>
      `SELECT *, ${multiplies ? 'row_number() OVER ()' : ROW_NUMBER} AS ${ORDER}, ${index} AS ${BLOCK}${merge?.deletes ? '' : `, false AS ${DELETES}`} FROM (${query})`,
  );
  if (queries.length === 1) return queries[0];
  return `SELECT * REPLACE (row_number() OVER (ORDER BY ${ROW_NUMBER}, ${BLOCK}, ${ORDER}) AS ${ORDER}) FROM (${queries.join(' UNION ALL BY NAME ')})`;
}

/** Writes one table's blocks as if their rows came one at a time. `isAlone` says that the commit has no other blocks. */
export async function mergeKeyed(site: Site, blocks: readonly TableRows[], isAlone: boolean): Promise<Outcome> {
  const merges = blocks.map(({ merge }) => merge as Merge);
  const given = inSourceOrder(blocks);
  const isOneForOne = isAlone && blocks.length === 1 && !blocks[0].multiplies;
  // Where nothing can refuse a row, the states that a key passes through leave no trace.
  if (site.table.takesAnyRow && !merges[0].version) {
    if (merges.every(({ action }) => action === 'replace')) return keepOne(site, blocks, given, 'last');
    if (merges.every(({ action, deletes }) => action === 'skip' && !deletes))
      return keepOne(site, blocks, given, 'first');
    const onlyInserts = canCombine(merges) ? await combine(site, blocks[0], given) : undefined;
    if (onlyInserts !== undefined) return { made: numbersOf(given), onlyInserts };
  }
  return takeInTurn(site, blocks, await site.scratch.keep(given), isOneForOne);
}

async function keepOne(
  site: Site,
  blocks: readonly TableRows[],
  given: string,
  which: 'first' | 'last',
): Promise<Outcome> {
  const merges = blocks.map(({ merge }) => merge as Merge);
  const [{ table, columns }] = blocks;
  const [{ key }] = merges;
  const values = [ROW_NUMBER, BLOCK, DELETES, ...listOf(columns.filter((name) => !key.columns.includes(name)))];
  const rows = await site.table.withStored(onePerKey(given, table, key, { [which]: values }), key, []);
  const sequence = await site.scratch.keep(sequenceOf(rows, merges, false));
  const onlyInserts = await writeChanges(site, {
    query: sound(sequence),
    key,
    columns,
    updated: [],
    isOneForOne: false,
  });
  if (which === 'last') return { made: numbersOf(given), onlyInserts };
  return { made: numbersOf(`FROM ${sequence}`), given: numbersOf(given), onlyInserts };
}

/** Gives each row of the table `given` its `KEY`, its `DEPTH`, and what is stored of its key. */
async function withKeys(
  site: Site,
  given: string,
  key: UniqueKey,
  held: readonly string[],
  graves: Graves | undefined,
) {
  const { scratch, table } = site;
  const names = listOf(key.columns);
  const keys = await scratch.keep(
    `SELECT min(${ORDER}) AS ${KEY}, count(*) AS ${DEPTH}, ${names} FROM ${given} WHERE ${isComparable(key)} GROUP BY ${names}`,
  );
  const repeats = scratch.countOf(keys) < scratch.countOf(given);
  const stored = await table.withStored((await graves?.withGraves(`FROM ${keys}`)) ?? `FROM ${keys}`, key, held);
  const equals = key.matchesNulls ? 'IS NOT DISTINCT FROM' : '=';
  const equalities = repeats ? names.map((name) => `own.${name} ${equals} keys.${name}`) : [`${ORDER} = ${KEY}`];
  const defaults = `coalesce(${KEY}, ${ORDER}) AS ${KEY}, coalesce(${DEPTH}, 1) AS ${DEPTH}, coalesce(${EXISTS}, false) AS ${EXISTS}`;
  const rows = `SELECT own.*, keys.* EXCLUDE (${names}) REPLACE (${defaults})
    FROM ${given} AS own LEFT JOIN (${stored}) AS keys ON ${equalities.join(' AND ')}`;
  return { rows, repeats };
}

/** Works out every state that the rows of the table `given` take their keys through. */
async function takeInTurn(
  site: Site,
  blocks: readonly TableRows[],
  given: string,
  isOneForOne: boolean,
): Promise<Outcome> {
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

  const graves = version === undefined ? undefined : await Graves.open(site, key, version);
  const { rows, repeats } = await withKeys(site, given, key, held, graves);
  const counted = version === undefined ? rows : newerOf(rows, version, repeats);
  const isThinned = repeats && table.takesAnyRow && merges.every(({ action }) => action === 'replace');
  const made = await scratch.keep(isThinned ? counted : sequenceOf(counted, merges, repeats));
  const lasts = `FROM ${made} WHERE ${ORDER} IN (SELECT max(${ORDER}) FROM ${made} GROUP BY ${KEY})`;
  const sequence = isThinned ? await scratch.keep(sequenceOf(lasts, merges, false)) : made;
  const folded = columns.filter((name) => !key.columns.includes(name) || held.includes(name));
  const query =
    updated.length > 0
      ? `FROM ${await scratch.keep(foldOf(sequence, merges, folded, held, repeats))}`
      : sound(sequence);

  const onlyInserts = await writeChanges(site, { query, key, columns, updated, isOneForOne });
  if (merges.some(({ deletes }) => deletes)) await graves?.dig(made);
  const isAll = scratch.countOf(made) === scratch.countOf(given);
  return { made: numbersOf(`FROM ${made}`), given: isAll ? undefined : numbersOf(`FROM ${given}`), onlyInserts };
}
