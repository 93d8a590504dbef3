import { mkdirSync, rmSync, writeFileSync } from 'node:fs';
import { join } from 'node:path';
import { fileURLToPath } from 'node:url';
import { quoteText } from '../src/core/sql-text.ts';
import type { Case } from './cases.ts';
import { type Measure, measure } from './measure.ts';
import { checkRows, comparison } from './table.ts';

const here = (path: string): string => fileURLToPath(new URL(path, import.meta.url));

/** A directory into the warehouse, beside one DuckDB statement that loads the same files into a database file. */
export async function compareFiles(job: Case, rows: number, runs: number): Promise<string> {
  const input = here(`data/${job.name}-${rows}`);
  const work = here('data/work');
  const script = join(work, 'load.sql');
  const peerDatabase = join(work, 'peer.duckdb');
  const table = `CREATE TABLE t (${job.columns});`;
  job.generate(input, rows);
  const ours: Measure[] = [];
  const theirs: Measure[] = [];
  for (let round = 0; round <= runs; round++) {
    rmSync(work, { recursive: true, force: true });
    mkdirSync(work);
    writeFileSync(
      script,
      `${table}\nCREATE PIPELINE p SOURCE FILESYSTEM PREFIX ${quoteText(input)} ${job.pipeline};\nSTART PIPELINE p;`,
    );
    ours.push(measure([here('../dist/penstock.cjs'), 'run', script, '--data', work]));
    theirs.push(measure([here('duckdb-peer.mjs'), peerDatabase, `${table} INSERT INTO t ${job.duckdb(input)}`]));
  }
  await checkRows(
    job.name,
    join(work, 'warehouse.duckdb'),
    'FROM peer.main.t',
    true,
    `ATTACH ${quoteText(peerDatabase)} AS peer;`,
  );
  return comparison(job.name, rows, ours, theirs);
}
