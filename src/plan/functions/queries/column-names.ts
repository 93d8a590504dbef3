import { itemsOf, type Unit } from '../../../sql/tables/phrases.ts';
import { leadsExpression } from './calls.ts';

const ENDS_LIST =
  /^(?:FROM|WHERE|GROUP|HAVING|QUALIFY|WINDOW|ORDER|LIMIT|OFFSET|FETCH|UNION|EXCEPT|INTERSECT|INTO|ON|USING|RETURNING|;)$/;
/** After these, such a word is part of the item: `IS DISTINCT FROM`, `WITHIN GROUP`, `AS order`, `t.limit`. */
const CONTINUES_ITEM = /^(?:DISTINCT|WITHIN|AS|\.)$/;

function isUnnamed(item: readonly Unit[]): boolean {
  const shapes = item.map(({ shape }) => shape);
  const [previous, last] = [item.at(-2), shapes[shapes.length - 1]];
  const expands = (units: readonly Unit[]): boolean =>
    units.some(
      ({ shape, inner }, index) =>
        shape === 'COLUMNS' ||
        (shape === 'REPLACE' && units[index + 1]?.inner.some((unit) => unit.shape === 'AS')) ||
        expands(inner),
    );
  if (shapes[1] === ':' || previous?.shape === 'AS' || expands(item)) return false;
  return (
    /^(?:\(\)|\]|\}|0|END|NULL|TRUE|FALSE)$/.test(last) ||
    leadsExpression(previous) ||
    /^(?:\.|::)$/.test(previous?.shape ?? '')
  );
}

function listAfter(units: readonly Unit[], index: number): Unit[] {
  let start = index + 1;
  if (/^(?:DISTINCT|ALL)$/.test(units[start]?.shape)) start += units[start + 1]?.shape === 'ON' ? 3 : 1;
  let end = start;
  while (end < units.length && !(ENDS_LIST.test(units[end].shape) && !CONTINUES_ITEM.test(units[end - 1].shape))) end++;
  return units.slice(start, end);
}

/** The items of every SELECT that have no alias, which DuckDB would name after the SQL that it is given. */
export function unnamedItems(units: readonly Unit[]): Unit[][] {
  return units.flatMap((unit, index) => {
    if (unit.shape !== 'SELECT' && unit.shape !== 'RETURNING') return unnamedItems(unit.inner);
    return itemsOf({ ...unit, inner: listAfter(units, index) })
      .map((item) => item.units)
      .filter(isUnnamed);
  });
}
