import { mkdirSync, rmSync, writeFileSync } from 'node:fs';
import { availableParallelism, cpus } from 'node:os';
import { join } from 'node:path';
import { fileURLToPath } from 'node:url';
import { parseArgs } from 'node:util';
import { DuckDBInstance } from '@duckdb/node-api';
import { quoteText } from '../src/core/sql-text.ts';
import { CASES, type Case } from './cases.ts';
import { type Measure, measure, summarise } from './measure.ts';

const here = (path: string): string => fileURLToPath(new URL(path, import.meta.url));

/** Whether the two tables have the same rows in the same order. */
async function areEqual(ours: string, theirs: string, rows: number): Promise<boolean> {
  const instance = await DuckDBInstance.create();
  const connection = await instance.connect();
  await connection.run(
    `ATTACH ${quoteText(ours)} AS ours (READ_ONLY); ATTACH ${quoteText(theirs)} AS theirs (READ_ONLY)`,
  );
  const result = await connection.runAndReadAll(
    'SELECT count(*), count(*) FILTER (a IS DISTINCT FROM b) FROM ours.public.t AS a POSITIONAL JOIN theirs.t AS b',
  );
  const [[count, differing]] = result.getRows();
  connection.closeSync();
  instance.closeSync();
  return count === BigInt(rows) && differing === 0n;
}

async function compare(job: Case, rows: number, runs: number): Promise<string> {
  const input = here(`data/${job.name}-${rows}`);
  const work = here('data/work');
  const script = join(work, 'load.sql');
  const peerDatabase = join(work, 'peer.duckdb');
  job.generate(input, rows);
  const ours: Measure[] = [];
  const theirs: Measure[] = [];
  // The first round is not counted: it brings the input into the page cache.
  for (let round = 0; round <= runs; round++) {
    rmSync(work, { recursive: true, force: true });
    mkdirSync(work);
    const table = `CREATE TABLE t (${job.columns});`;
    writeFileSync(
      script,
      `${table}\nCREATE PIPELINE p SOURCE FILESYSTEM PREFIX ${quoteText(input)} ${job.pipeline};\nSTART PIPELINE p;`,
    );
    ours.push(measure([here('../dist/penstock.cjs'), 'run', script, '--data', work]));
    theirs.push(measure([here('duckdb-peer.mjs'), peerDatabase, `${table} INSERT INTO t ${job.duckdb(input)}`]));
  }
  if (!(await areEqual(join(work, 'warehouse.duckdb'), peerDatabase, rows)))
    throw new Error(`${job.name}: the tables differ`);
  const [penstock, peer] = [summarise(ours.slice(1)), summarise(theirs.slice(1))];
  const shown = ({ seconds, cpuSeconds, peakMegabytes }: Measure): string =>
    `${seconds.toFixed(2)} s, ${cpuSeconds.toFixed(2)} CPU s, ${peakMegabytes.toFixed(0)} MB`;
  return `| ${job.name} | ${rows.toLocaleString('en-US')} | ${shown(penstock)} | ${shown(peer)} | ${(peer.seconds / penstock.seconds).toFixed(2)}× |`;
}

const { values, positionals } = parseArgs({
  allowPositionals: true,
  options: { runs: { type: 'string', default: '5' }, scale: { type: 'string', default: '1' } },
});
console.log(
  `${availableParallelism()} cores, ${cpus()[0]?.model} (${process.arch}), Node ${process.versions.node}. Medians of ${values.runs} runs; the tables are checked to be equal.\n`,
);
console.log('| Case | Rows | Penstock | One-shot DuckDB | Speed |\n|---|--:|--:|--:|--:|');
for (const job of CASES.filter(({ name }) => positionals.length === 0 || positionals.includes(name))) {
  console.log(await compare(job, Math.ceil(job.rows * Number(values.scale)), Number(values.runs)));
}
