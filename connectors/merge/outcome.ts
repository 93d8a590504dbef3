import type { Scratch } from '../../src/core/scratch.ts';
import { ROW_NUMBER } from '../../src/core/sql-engine.ts';

/** What became of one table's rows. */
export interface Outcome {
  /** Queries with the `ROW_NUMBER` of rows. `given` is undefined if all were made. */
  readonly made: string;
  readonly given?: string;
  /** Each row that was made inserted a key of its own. */
  readonly onlyInserts: boolean;
}

/** The rows of the batch that were given to some table, and changed none. */
export async function skippedIn({ engine }: Scratch, outcomes: readonly Outcome[]): Promise<number[]> {
  if (outcomes.every(({ given }) => given === undefined)) return [];
  // There may be a batchful, and as bits they are several times quicker to compare and to fetch.
  const bit = `CAST(1 AS BIGINT) << (${ROW_NUMBER} & 31)`;
  const marks = outcomes.flatMap(({ given, made }) => [
    `SELECT ${ROW_NUMBER} >> 5 AS word, 0 AS given, ${bit} AS made FROM (${made})`,
    ...(given ? [`SELECT ${ROW_NUMBER} >> 5, ${bit}, 0 FROM (${given})`] : []),
  ]);
  const words = await engine.query(
    `SELECT word, bit_or(given) & ~bit_or(made) AS bits FROM (${marks.join(' UNION ALL ')}) GROUP BY word HAVING bits <> 0`,
  );
  const skipped: number[] = [];
  for (const [word, bits] of words as number[][])
    for (let place = 0; place < 32; place++) if ((bits >>> place) & 1) skipped.push(word * 32 + place);
  return skipped;
}
