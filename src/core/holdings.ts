import { quoteName } from './sql-text.ts';
import type { Horizon } from './stream.ts';
import type { Table } from './target.ts';

/** A count of a table's rows. */
export interface Tally {
  readonly table: Table;
  /** The columns that it is grouped by. */
  readonly by: readonly string[];
  /** A column in which no two rows of a group should agree. */
  readonly unique?: string;
}

/** `key` has the group's values as text, with slashes between them. It is null if any of them is. */
export type TallyGroup = [key: string | null, rows: number, repeats: number];

/** What a target holds of one pipeline, all as of one moment. */
export interface Holdings {
  /** Their counts have replayed records as loaded or filtered. */
  readonly horizons: ReadonlyMap<string, Horizon>;
  /** How many rejected records it keeps that are not replayed, by stream id. */
  readonly rejects: ReadonlyMap<string, number>;
  /** For each tally, its groups, or why the table cannot be counted. */
  readonly tallies: readonly (readonly TallyGroup[] | string)[];
}

/** The query for a tally's groups, in SQL that DuckDB and PostgreSQL share. `from` names its table. */
export function tallyQuery(from: string, { by, unique }: Tally): string {
  const key = by.map((column) => `CAST(${quoteName(column)} AS VARCHAR)`).join(` || '/' || `);
  const repeats = unique ? `count(${quoteName(unique)}) - count(DISTINCT ${quoteName(unique)})` : '0';
  return `SELECT ${key || `''`} AS key, count(*) AS rows, ${repeats} AS repeats FROM ${from} ${key && 'GROUP BY 1'}`;
}
