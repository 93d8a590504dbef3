import { readdirSync, readFileSync } from 'node:fs';
import { join } from 'node:path';
import { quoteText } from '../src/core/sql-text.ts';
import { ORDERS } from './cases.ts';
import { dataFolder, here } from './data.ts';
import { type Measure, measure } from './measure.ts';
import { checkRows, comparison } from './table.ts';
import { COMMAND, prepare, WORK } from './work.ts';

/** The files that a table's log adds, in order. */
function listedFiles(table: string): string[] {
  const log = join(table, '_delta_log');
  const entries = readdirSync(log).filter((name) => name.endsWith('.json'));
  const lines = entries.sort().flatMap((name) => readFileSync(join(log, name), 'utf8').trim().split('\n'));
  return lines
    .flatMap((line) => (JSON.parse(line) as { add?: { path: string } }).add?.path ?? [])
    .map((path) => join(table, path));
}

/** The orders into a Delta table in a directory, beside one DuckDB statement that writes them as a Parquet file. Gives a line of the table. */
export async function benchDelta(runs: number, scale: number): Promise<string> {
  const rows = Math.ceil(ORDERS.rows * scale);
  const input = dataFolder(ORDERS.name, rows);
  const peerFile = quoteText(join(WORK, 'peer.parquet'));
  await ORDERS.generate(input, rows);
  const ours: Measure[] = [];
  const theirs: Measure[] = [];
  for (let round = 0; round <= runs; round++) {
    prepare(`CREATE CONNECTION lake TYPE = 'delta' URL = ${quoteText(join(WORK, 'lake'))};
      CREATE TABLE lake.t (${ORDERS.columns});
      CREATE PIPELINE p SOURCE FILESYSTEM PREFIX ${quoteText(input)} ${ORDERS.pipeline.replace('INTO t', 'INTO lake.t')};
      START PIPELINE p;`);
    ours.push(measure(COMMAND));
    theirs.push(measure([here('duckdb-peer.mjs'), ':memory:', `COPY (${ORDERS.duckdb(input)}) TO ${peerFile}`]));
  }
  const files = listedFiles(join(WORK, 'lake/t')).map(quoteText);
  const database = join(WORK, 'check.duckdb');
  measure([
    here('duckdb-peer.mjs'),
    database,
    `CREATE SCHEMA public; CREATE VIEW public.t AS FROM read_parquet([${files}])`,
  ]);
  await checkRows('delta', database, `FROM ${peerFile}`, true);
  return comparison('orders-json into Delta (`COPY … TO` Parquet)', rows, ours, theirs);
}
