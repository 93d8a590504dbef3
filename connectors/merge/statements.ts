import { createHash } from 'node:crypto';
import type { UniqueKey } from '../../src/core/merge.ts';
import { quoteName } from '../../src/core/sql-text.ts';
import type { Table } from '../../src/core/target.ts';
import { type Changes, CLEARS, type Effect, NET } from './store.ts';

// The SQL here is both DuckDB's and PostgreSQL's. It calls the table's row `stored`, and the batch's `given`.

export const listOf = (columns: readonly string[], prefix = ''): string[] =>
  columns.map((name) => prefix + quoteName(name));

/** The condition that no NULL keeps a row's key from equalling another. */
export function isComparable({ columns, matchesNulls }: UniqueKey): string {
  const tests = listOf(columns).map((name) => `${name} IS NOT NULL`);
  return matchesNulls ? 'true' : tests.join(' AND ');
}

/** A table, with its name in SQL. */
export type Written = Pick<Table, 'name' | 'columns'>;

/** What writes each effect of the changes in `source`, to the rows that `match` finds. */
export function statementFor(
  effect: Effect,
  { columns, updated, key }: Changes,
  target: Written,
  source: string,
  match: string,
): string | undefined {
  if (effect === 'insert')
    return `INSERT INTO ${target.name} (${listOf(columns)}) SELECT ${listOf(columns)} FROM ${source} AS given`;
  if (effect === 'delete') return `DELETE FROM ${target.name} AS stored USING ${source} AS given WHERE ${match}`;
  const whole = target.columns.flatMap(({ name, generated }) =>
    generated || key.columns.includes(name) ? [] : [name],
  );
  const assignments = (effect === 'update' ? updated : whole).map(
    (name) => `${quoteName(name)} = ${columns.includes(name) ? `given.${quoteName(name)}` : 'DEFAULT'}`,
  );
  if (assignments.length === 0) return undefined;
  return `UPDATE ${target.name} AS stored SET ${assignments} FROM ${source} AS given WHERE ${match}`;
}

/**
 * The statements that write a batch's net changes. A stored row that has a given key meets one of `matches`.
 * `sorting` is an ORDER BY for the changes that update.
 */
export function netStatements(
  changes: Changes,
  target: Written,
  source: string,
  matches: readonly string[],
  sorting = '',
): string[] {
  return (['delete', 'replace', 'update', 'insert'] as const)
    .filter((effect) => changes.netEffects.includes(effect))
    .flatMap((effect) => {
      const test = effect === 'delete' ? CLEARS : `${NET} = '${effect}'`;
      const rows = `(SELECT * FROM ${source} AS changes WHERE ${test} ${effect === 'insert' || effect === 'delete' ? '' : sorting})`;
      return (effect === 'insert' ? [''] : matches).flatMap(
        (match) => statementFor(effect, changes, target, rows, match) ?? [],
      );
    });
}

/** Deployed tables have these names, so this must never change. `identity` differs once the table is made again. */
export function gravesName(identity: string | undefined, { columns }: UniqueKey, version: string): string {
  const hash = createHash('sha256').update(JSON.stringify([identity, columns, version]));
  return `deleted_${hash.digest('hex').slice(0, 16)}`;
}

export function createGraves(name: string, from: string, { columns }: UniqueKey, version: string): string {
  return `CREATE TABLE IF NOT EXISTS ${name} AS SELECT ${listOf([...columns, version])} FROM ${from} LIMIT 0`;
}
