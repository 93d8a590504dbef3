import { LAST_ROW, type Merge, storedName } from '../../src/core/merge.ts';
import { ROW_NUMBER } from '../../src/core/sql-engine.ts';
import { quoteName } from '../../src/core/sql-text.ts';
import type { TableRows } from '../../src/core/target.ts';
import { summaryOf, upserting, writeChanges } from './changes.ts';
import { FAULT } from './fold.ts';
import { onePerKey } from './one-per-key.ts';
import type { Outcome } from './outcome.ts';
import { listOf } from './statements.ts';
import { EXISTS, type Site } from './store.ts';

// Folding takes a step for each update of the hottest key. Counters and plain overwrites need none.

const gains = (column: string): string => quoteName(`#gains ${column}`);
const losses = (column: string): string => quoteName(`#losses ${column}`);

export function canCombine([{ action, version, deletes, assignments }, ...others]: readonly Merge[]): boolean {
  const isPlain = others.length === 0 && action === 'update' && !version && !deletes;
  return isPlain && assignments.length > 0 && assignments.every(({ combines }) => combines);
}

/**
 * Makes each key's updates as one.
 * It writes nothing, and gives undefined, if a sum might overflow on the way, since that rejects a record.
 */
export async function combine(
  site: Site,
  { table, columns, merge }: TableRows,
  given: string,
): Promise<Outcome | undefined> {
  const { key, assignments } = merge as Merge;
  const updated = assignments.map(({ column }) => column);
  const summed = assignments.flatMap(({ column, combines }) => (combines === 'sum' ? column : []));
  const totals = summed.flatMap((column) => {
    const name = `"#rows".${quoteName(column)}`;
    return [
      `CASE WHEN count(${name}) = count(*) THEN sum(${name}) END AS ${quoteName(column)}`,
      `sum(greatest(${name}, 0)) AS ${gains(column)}`,
      `coalesce(sum(${name}), 0) - sum(greatest(${name}, 0)) AS ${losses(column)}`,
    ];
  });
  const combined = onePerKey(given, table, key, {
    first: listOf(columns.filter((name) => !key.columns.includes(name) && !updated.includes(name))),
    last: listOf(updated.filter((name) => !summed.includes(name))),
    totals: [`min(${ROW_NUMBER}) AS ${ROW_NUMBER}`, `max(${ROW_NUMBER}) AS ${LAST_ROW}`, ...totals],
  });
  const sums = table.columns.filter(({ name }) => summed.includes(name));
  const values = sums.map(
    ({ name, type }) =>
      `TRY_CAST(${quoteName(name)} + CASE WHEN ${EXISTS} THEN ${storedName(name)} ELSE 0 END AS ${type.sql}) AS ${quoteName(name)}`,
  );
  const overflows = sums.flatMap(({ name, type }) =>
    [gains(name), losses(name)].map(
      (extreme) => `TRY_CAST(${extreme} + coalesce(${storedName(name)}, 0) AS ${type.sql}) IS NULL`,
    ),
  );
  const spent = summed.flatMap((name) => [quoteName(name), gains(name), losses(name), storedName(name)]);
  const changes = await site.scratch.keep(
    `SELECT ${[`* EXCLUDE (${[EXISTS, ...spent]})`, ...values]}, ${upserting(EXISTS)},
      CASE WHEN ${overflows.join(' OR ') || 'false'} THEN 'overflow' END AS ${FAULT}
     FROM (${await site.table.withStored(combined, key, summed)})`,
  );
  const writing = { query: `FROM ${changes}`, key, columns, updated, isOneForOne: false, lastRow: LAST_ROW };
  const summary = await summaryOf(site, writing);
  return summary.hasFaults ? undefined : { made: given, onlyInserts: await writeChanges(site, writing, summary) };
}
