import { join } from 'node:path';
import { quoteText } from '../src/core/sql-text.ts';
import type { Case } from './cases.ts';
import { dataFolder, here } from './data.ts';
import { type Measure, measure, measureProgram } from './measure.ts';
import { checkRows, comparison } from './table.ts';
import { COMMAND, prepare, WAREHOUSE, WORK } from './work.ts';

/** A directory into the warehouse, beside its peer: unless stated, one DuckDB statement that loads the same files into a database file. */
export async function compareFiles(job: Case, rows: number, runs: number, onlyScript = false): Promise<string> {
  const lacking = job.lacks?.();
  if (lacking) return `| ${job.name} | | skipped: needs ${lacking} | | |`;
  const input = dataFolder(job.name, rows);
  const peerDatabase = join(WORK, 'peer.duckdb');
  const table = `CREATE TABLE t (${job.columns});`;
  const oneShot = [
    here('duckdb-peer.mjs'),
    peerDatabase,
    `${table} INSERT INTO t ${job.duckdb(input)}; ${job.hasRejects ? 'CREATE TABLE rejects AS FROM reject_errors' : ''}`,
  ];
  await job.generate(input, rows);
  const script = `${table}\nCREATE PIPELINE p SOURCE FILESYSTEM PREFIX ${quoteText(input)} ${job.pipeline};\nSTART PIPELINE p${job.hasRejects ? ' ERROR LIMIT -1' : ''};`;
  if (onlyScript) return script;
  const ours: Measure[] = [];
  const theirs: Measure[] = [];
  for (let round = 0; round <= runs; round++) {
    prepare(script);
    ours.push(measure(job.program ? [here(job.program), WORK, input, job.columns] : COMMAND));
    theirs.push(job.peer ? measureProgram(job.peer.command(input)) : measure(oneShot));
  }
  if (job.peer) measure(oneShot);
  await checkRows(
    job.name,
    WAREHOUSE,
    'FROM peer.main.t',
    !job.isUnordered,
    `ATTACH ${quoteText(peerDatabase)} AS peer;`,
  );
  return comparison(job.peer ? `${job.name} (${job.peer.name})` : job.name, rows, ours, theirs);
}
