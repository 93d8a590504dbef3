import { availableParallelism, cpus } from 'node:os';
import { parseArgs } from 'node:util';
import { CASES } from './cases.ts';
import { benchDelta } from './delta.ts';
import { compareFiles } from './files.ts';
import { FORMAT_CASES } from './format-cases.ts';
import { benchKafka } from './kafka.ts';
import { KEYED_CASES } from './keyed.ts';
import { benchPostgres } from './postgres.ts';
import { benchS3 } from './s3.ts';
import { SHAPE_CASES } from './shape-cases.ts';
import { heading } from './table.ts';

const { values, positionals: only } = parseArgs({
  allowPositionals: true,
  options: {
    runs: { type: 'string', default: '5' },
    scale: { type: 'string', default: '1' },
    script: { type: 'boolean' },
  },
});
const [runs, scale] = [Number(values.runs), Number(values.scale)];
const isWanted = (name: string): boolean => only.length === 0 || only.includes(name);

if (!values.script)
  console.log(
    `${availableParallelism()} cores, ${cpus()[0]?.model} (${process.arch}), Node ${process.versions.node}. Medians of ${runs} runs; the loaded rows are checked.\n`,
  );
const jobs = [...CASES, ...FORMAT_CASES, ...SHAPE_CASES, ...KEYED_CASES].filter(({ name }) => isWanted(name));
if (!values.script && (jobs.length > 0 || isWanted('delta')))
  console.log(heading('Rows', 'One-shot DuckDB, or the peer named'));
for (const job of jobs) console.log(await compareFiles(job, Math.ceil(job.rows * scale), runs, values.script));
if (isWanted('delta')) console.log(await benchDelta(runs, scale));
if (isWanted('kafka')) console.log(['', ...(await benchKafka(runs, scale))].join('\n'));
if (isWanted('postgres')) console.log(['', ...(await benchPostgres(runs, scale))].join('\n'));
for await (const line of benchS3(runs, scale, only)) console.log(line);
