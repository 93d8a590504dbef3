import type { UniqueKey } from '../../src/core/merge.ts';
import type { Table } from '../../src/core/target.ts';
import { DEPTH } from './sequence.ts';
import { isComparable, listOf } from './statements.ts';
import { KEY, ORDER } from './store.ts';

/** Where the values of a key's one row come from. */
export interface Origins {
  /** Columns of its first row, and of its last. */
  readonly first?: readonly string[];
  readonly last?: readonly string[];
  /** Aggregates, as items of a SELECT. */
  readonly totals?: readonly string[];
}

/** Gives a row for each key of `rows`, with `ORDER`, `KEY` and `DEPTH`. It runs `rows` once, since a value may be volatile. */
export function onePerKey(
  rows: string,
  table: Table,
  key: UniqueKey,
  { first = [], last = [], totals = [] }: Origins,
): string {
  const names = listOf(key.columns);
  const mayBeNull = table.columns.some(({ name, nullable }) => nullable && key.columns.includes(name));
  const groups = mayBeNull ? [...names, `CASE WHEN NOT (${isComparable(key)}) THEN "#rows".${ORDER} END`] : names;
  // A join is several times quicker than arg_max, and takes any type.
  const ends = [
    { alias: 'earliest', extreme: 'min', columns: first },
    { alias: 'latest', extreme: 'max', columns: last },
  ].filter(({ columns }) => columns.length > 0);
  const places = ends.map(({ alias, extreme }) => `${extreme}(${ORDER}) AS "#${alias}"`);
  const joins = ends.map(({ alias }) => `JOIN "#rows" AS ${alias} ON ${alias}.${ORDER} = keys."#${alias}"`);
  const taken = ends.flatMap(({ alias, columns }) => columns.map((name) => `${alias}.${name}`));
  return `WITH "#rows" AS ${ends.length > 0 ? 'MATERIALIZED' : ''} (${rows})
    SELECT ${['keys.*', `keys.${KEY} AS ${ORDER}`, ...taken]}
    FROM (SELECT ${[...names, `min(${ORDER}) AS ${KEY}`, `count(*) AS ${DEPTH}`, ...places, ...totals]} FROM "#rows" GROUP BY ${groups}) AS keys
    ${joins.join(' ')}`;
}
