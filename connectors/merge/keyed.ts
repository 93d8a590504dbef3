import { DELETES, type Merge } from '../../src/core/merge.ts';
import { ROW_NUMBER } from '../../src/core/sql-engine.ts';
import type { TableRows } from '../../src/core/target.ts';
import { writeChanges } from './changes.ts';
import { canCombine, combine } from './combine.ts';
import { faultless } from './fold.ts';
import { takeInTurn } from './in-turn.ts';
import { onePerKey } from './one-per-key.ts';
import type { Outcome } from './outcome.ts';
import { BLOCK, sequenceOf } from './sequence.ts';
import { listOf } from './statements.ts';
import { ORDER, type Site } from './store.ts';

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
  const replaces = merges.every(({ action }) => action === 'replace');
  const skips = merges.every(({ action, deletes }) => action === 'skip' && !deletes);
  // Where nothing can refuse a row, the states that a key passes through leave no trace.
  const isThinned = (replaces || skips || canCombine(merges)) && (await site.table.takesAll(given, blocks[0].columns));
  if (isThinned && !merges[0].version) {
    const outcome = await (replaces || skips
      ? keepOne(site, blocks, given, replaces)
      : combine(site, blocks[0], given));
    if (outcome) return outcome;
  }
  const isOneForOne = isAlone && blocks.length === 1 && !blocks[0].multiplies;
  return takeInTurn(site, blocks, await site.scratch.keep(given), { isOneForOne, onlyLast: isThinned && replaces });
}

/** Writes each key's last row if they replace, or else its first. */
async function keepOne(site: Site, blocks: readonly TableRows[], given: string, replaces: boolean): Promise<Outcome> {
  const merges = blocks.map(({ merge }) => merge as Merge);
  const [{ table, columns }] = blocks;
  const [{ key }] = merges;
  const values = [ROW_NUMBER, BLOCK, DELETES, ...listOf(columns.filter((name) => !key.columns.includes(name)))];
  const kept = onePerKey(given, table, key, replaces ? { last: values } : { first: values });
  const sequence = await site.scratch.keep(sequenceOf(await site.table.withStored(kept, key, []), merges, false));
  const query = faultless(sequence);
  const onlyInserts = await writeChanges(site, { query, key, columns, updated: [], isOneForOne: false });
  return replaces ? { made: given, onlyInserts } : { made: query, given, onlyInserts };
}
