import type { Outcome, Row } from './outcomes.ts';

/** In the order that they are shown. */
export const CHANGE_KINDS = [
  'newly rejected',
  'removed',
  'changed',
  'added',
  'now loading',
  'now filtered',
  'still rejected',
  'unchanged',
] as const;

export interface Change {
  readonly kind: (typeof CHANGE_KINDS)[number];
  readonly table?: string;
  readonly column?: string;
  readonly before?: string;
  readonly after?: string;
}

type Fate = Pick<Outcome, 'rejection' | 'rows'>;

/** How a record's fate differs. It has at least one change. */
export function changesOf(before: Fate, after: Fate): Change[] {
  const texts = { before: describe(before), after: describe(after) };
  if (after.rejection)
    return [{ kind: before.rejection ? 'still rejected' : 'newly rejected', column: after.rejection.column, ...texts }];
  if (before.rejection)
    return [{ kind: after.rows.size > 0 ? 'now loading' : 'now filtered', column: before.rejection.column, ...texts }];
  const changes = [...new Set([...before.rows.keys(), ...after.rows.keys()])].flatMap((table) =>
    rowChanges(before.rows.get(table) ?? [], after.rows.get(table) ?? []).map((change) => ({ ...change, table })),
  );
  return changes.length > 0 ? changes : [{ kind: 'unchanged' }];
}

/** One record's rows in one table. Equal rows cancel out, and the rest are paired in order. */
function rowChanges(allBefore: readonly Row[], allAfter: readonly Row[]): Change[] {
  const [before, after] = [without(allBefore, allAfter), without(allAfter, allBefore)];
  const paired = Math.min(before.length, after.length);
  return [
    ...before.slice(0, paired).flatMap((row, index) => columnChanges(row, after[index])),
    ...before.slice(paired).map((row): Change => ({ kind: 'removed', before: rowText(row) })),
    ...after.slice(paired).map((row): Change => ({ kind: 'added', after: rowText(row) })),
  ];
}

function without(rows: readonly Row[], others: readonly Row[]): Row[] {
  const keyOf = (row: Row): string => JSON.stringify([...row].sort());
  const counts = new Map<string, number>();
  for (const key of others.map(keyOf)) counts.set(key, (counts.get(key) ?? 0) + 1);
  return rows.filter((row) => {
    const left = counts.get(keyOf(row)) ?? 0;
    counts.set(keyOf(row), left - 1);
    return left <= 0;
  });
}

function columnChanges(before: Row, after: Row): Change[] {
  return [...new Set([...before.keys(), ...after.keys()])]
    .filter((column) => before.get(column) !== after.get(column))
    .map((column) => ({
      kind: 'changed',
      column,
      before: before.get(column) ?? 'NULL',
      after: after.get(column) ?? 'NULL',
    }));
}

function rowText(row: Row): string {
  return `{${Array.from(row, ([column, value]) => `${column}: ${value}`).join(', ')}}`;
}

function describe({ rejection, rows }: Fate): string {
  return rejection?.message ?? ([...rows.values()].flat().map(rowText).join(', ') || 'no row');
}
