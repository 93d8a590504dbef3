import type { UniqueKey } from '../../src/core/merge.ts';
import { listOf } from './statements.ts';

/** The condition that no NULL keeps a row's key from equalling another. */
export function isComparable({ columns, matchesNulls }: UniqueKey): string {
  return matchesNulls
    ? 'true'
    : listOf(columns)
        .map((name) => `${name} IS NOT NULL`)
        .join(' AND ');
}
