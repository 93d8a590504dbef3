import { type Merge, storedName } from '../../src/core/merge.ts';
import type { Scratch } from '../../src/core/scratch.ts';
import { quoteName, throwsOn } from '../../src/core/sql-text.ts';
import { isComparable, LAST } from './keys.ts';
import { DEPTH } from './sequence.ts';
import { KEY, ORDER } from './store.ts';

// Folding takes a step for each update of the hottest key. Counters and plain overwrites need none.

const total = (column: string): string => quoteName(`#total ${column}`);
const gains = (column: string): string => quoteName(`#gains ${column}`);
const losses = (column: string): string => quoteName(`#losses ${column}`);

const summed = ({ assignments }: Merge): string[] =>
  assignments.flatMap(({ column, combines }) => (combines === 'sum' ? column : []));

export function canCombine([{ action, version, deletes, assignments }, ...others]: readonly Merge[]): boolean {
  const isPlain = others.length === 0 && action === 'update' && !version && !deletes;
  return isPlain && assignments.length > 0 && assignments.every(({ combines }) => combines);
}

/** The aggregates that `combine` needs for each key. */
export function totalsOf(merge: Merge): string[] {
  return summed(merge).flatMap((column) => {
    const name = quoteName(column);
    return [
      `CASE WHEN count(${name}) = count(*) THEN sum(${name}) END AS ${total(column)}`,
      `sum(CASE WHEN ${name} > 0 THEN ${name} ELSE 0 END) AS ${gains(column)}`,
      `sum(CASE WHEN ${name} < 0 THEN ${name} ELSE 0 END) AS ${losses(column)}`,
    ];
  });
}

/**
 * Gives one row for each key, with `ORDER`, `KEY` and `DEPTH`, that does what all of the key's rows do.
 * Gives undefined if a sum might overflow on the way, since that rejects a record.
 */
export async function combine(
  { engine }: Scratch,
  merge: Merge,
  { given, keys, stored }: Record<'given' | 'keys' | 'stored', string>,
): Promise<string | undefined> {
  const asColumn = (value: string, column: string): string => `cast_to_type(${value}, own.${quoteName(column)})`;
  const firsts = `${keys} AS keys JOIN ${given} AS own ON own.rowid = keys.${KEY}`;
  const overflows = summed(merge).flatMap((column) =>
    [gains(column), losses(column)]
      .flatMap((extreme) => [extreme, `${extreme} + coalesce(${storedName(column)}, 0)`])
      .map((value) => throwsOn(asColumn(value, column))),
  );
  if (overflows.length > 0) {
    const [[mayOverflow]] = await engine.query(
      `SELECT bool_or(${overflows.join(' OR ')}) FROM ${firsts} LEFT JOIN (${stored}) AS stored ON stored.${KEY} = keys.${KEY}`,
    );
    if (mayOverflow) return undefined;
  }
  const values = merge.assignments.map(
    ({ column, combines }) =>
      `${combines === 'sum' ? asColumn(total(column), column) : `latest.${quoteName(column)}`} AS ${quoteName(column)}`,
  );
  const place = `own.rowid AS ${ORDER}, own.rowid AS ${KEY}, 1 AS ${DEPTH}`;
  return `SELECT own.* REPLACE (${values}), ${place} FROM ${firsts} JOIN ${given} AS latest ON latest.rowid = keys.${LAST}
    UNION ALL SELECT own.*, ${place} FROM ${given} AS own WHERE NOT (${isComparable(merge.key)})`;
}
