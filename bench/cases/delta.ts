import { readdirSync, readFileSync } from 'node:fs';
import { join } from 'node:path';
import { quoteText } from '../../src/core/sql-text.ts';
import { type Case, speed } from '../suite/case.ts';
import { digest } from '../suite/outputs.ts';
import { filesIn, ORDERS, pipelineOf, tableOf } from './loads.ts';
import { folderCase, ORDINARY, startScript } from './warehouse.ts';

/** The files that a table's log adds, in order. */
function listedFiles(table: string): string[] {
  const log = join(table, '_delta_log');
  const entries = readdirSync(log).filter((name) => name.endsWith('.json'));
  const lines = entries.sort().flatMap((name) => readFileSync(join(log, name), 'utf8').trim().split('\n'));
  return lines
    .flatMap((line) => (JSON.parse(line) as { add?: { path: string } }).add?.path ?? [])
    .map((path) => join(table, path));
}

const rowsOf = (files: readonly string[]) =>
  digest(`FROM read_parquet([${files.map(quoteText)}])`, { isOrdered: true });

/** The orders into a Delta table in a folder, beside one DuckDB statement that writes them as a Parquet file. */
export const DELTA_CASE: Case = folderCase(ORDERS, {
  name: 'delta-target',
  ours(stage, folder) {
    const script = `CREATE CONNECTION lake TYPE = 'delta' URL = 'lake';
${tableOf(ORDERS, 'lake.t')}
${pipelineOf(ORDERS, filesIn(folder), { table: 'lake.t' })}`;
    return {
      script,
      run() {
        stage.emptyFolder('lake');
        return startScript(stage, script).ended;
      },
      output: () => rowsOf(listedFiles(stage.path('lake/t'))),
    };
  },
  peers: (stage, folder) => [
    {
      name: "DuckDB's `COPY` to Parquet",
      compare: speed(ORDINARY),
      run: () => stage.node('duckdb.mjs', ':memory:', `COPY (${ORDERS.query(folder)}) TO 'peer.parquet'`).ended,
      output: () => rowsOf([stage.path('peer.parquet')]),
    },
  ],
});
