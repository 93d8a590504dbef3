import { DELETES, type Merge, type UniqueKey } from '../../src/core/merge.ts';
import { ROW_NUMBER } from '../../src/core/sql-engine.ts';
import type { TableRows } from '../../src/core/target.ts';
import { writeChanges } from './changes.ts';
import { faultless, foldOf } from './fold.ts';
import { Graves } from './graves.ts';
import type { Outcome } from './outcome.ts';
import { BLOCK, DEPTH, newerOf, sequenceOf } from './sequence.ts';
import { isComparable, listOf } from './statements.ts';
import { EXISTS, KEY, ORDER, type Site } from './store.ts';

interface Manner {
  /** As in `Writing`. */
  readonly isOneForOne: boolean;
  /** Of a key's rows that count, only the last need be written or checked. */
  readonly onlyLast: boolean;
}

/** Works out every state that the rows of the table `given` take their keys through, and writes the last. */
export async function takeInTurn(
  site: Site,
  blocks: readonly TableRows[],
  given: string,
  { isOneForOne, onlyLast }: Manner,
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

  const names = listOf(key.columns);
  const keys = await scratch.keep(
    `SELECT min(${ORDER}) AS ${KEY}, count(*) AS ${DEPTH}, ${names} FROM ${given} WHERE ${isComparable(key)} GROUP BY ${names}`,
  );
  const repeats = scratch.countOf(keys) < scratch.countOf(given);
  const graves = version === undefined ? undefined : await Graves.open(site, key, version);
  const stored = await table.withStored((await graves?.withGraves(`FROM ${keys}`)) ?? `FROM ${keys}`, key, held);

  // Where a key repeats the rows are sorted, which is quicker without their values.
  const narrow = [ORDER, ROW_NUMBER, BLOCK, DELETES, ...listOf(version === undefined ? [] : [version])];
  const widened = (steps: string): string =>
    repeats
      ? `SELECT own.*, steps.* EXCLUDE (${narrow}) FROM (${steps}) AS steps JOIN ${given} AS own ON own.${ORDER} = steps.${ORDER}`
      : steps;
  const rows = withKeys(given, repeats ? narrow : ['*'], stored, key, repeats);
  const counted = version === undefined ? rows : newerOf(rows, version, repeats);
  const newer = repeats && onlyLast ? await scratch.keep(counted) : undefined;
  const lasts = newer && `FROM ${newer} WHERE ${ORDER} IN (SELECT max(${ORDER}) FROM ${newer} GROUP BY ${KEY})`;
  const sequence = await scratch.keep(widened(sequenceOf(lasts ?? counted, merges, repeats && !lasts)));
  const folded = columns.filter((name) => !key.columns.includes(name) || held.includes(name));
  const query =
    updated.length > 0
      ? `FROM ${await scratch.keep(foldOf(sequence, merges, folded, held, repeats))}`
      : faultless(sequence);

  const onlyInserts = await writeChanges(site, { query, key, columns, updated, isOneForOne });
  if (merges.some(({ deletes }) => deletes)) await graves?.dig(newer ? widened(`FROM ${newer}`) : `FROM ${sequence}`);
  const made = newer ?? sequence;
  const isAll = scratch.countOf(made) === scratch.countOf(given);
  return { made: `FROM ${made}`, given: isAll ? undefined : `FROM ${given}`, onlyInserts };
}

/** Gives some columns of each row, and all of its key's. A key with a NULL in it is not among `keys`. */
function withKeys(given: string, columns: readonly string[], keys: string, key: UniqueKey, repeats: boolean): string {
  const names = listOf(key.columns);
  const equals = key.matchesNulls ? 'IS NOT DISTINCT FROM' : '=';
  const equalities = repeats ? names.map((name) => `own.${name} ${equals} keys.${name}`) : [`${ORDER} = ${KEY}`];
  const alone = `coalesce(${KEY}, ${ORDER}) AS ${KEY}, coalesce(${DEPTH}, 1) AS ${DEPTH}, coalesce(${EXISTS}, false) AS ${EXISTS}`;
  return `SELECT ${columns.map((name) => `own.${name}`)}, keys.* EXCLUDE (${names}) REPLACE (${alone})
    FROM ${given} AS own LEFT JOIN (${keys}) AS keys ON ${equalities.join(' AND ')}`;
}
