import { spawnSync } from 'node:child_process';
import { readFileSync } from 'node:fs';
import { join } from 'node:path';
import { concurrently } from '../connectors/files/concurrently.ts';
import { grouped } from '../src/core/names.ts';
import { CASES, type Case } from './cases.ts';
import { dataFolder, here } from './data.ts';
import { measure } from './measure.ts';
import { KEY_ID, S3_PROGRAMS, S3Server, SECRET } from './s3-server.ts';
import { checkRows, comparison, heading } from './table.ts';
import { COMMAND, prepare, WAREHOUSE } from './work.ts';

const ORDERS = CASES.find(({ name }) => name === 'orders-json') as Case;
const LAYOUTS = [
  { name: 's3-large', objects: 1, rows: 2_000_000 },
  { name: 's3-small', objects: 10_000, rows: 200_000 },
];

/** Cuts the file into objects of equal rows, whose names sort in the file's order. */
async function upload(server: S3Server, bucket: string, file: Buffer, objects: number, rows: number): Promise<void> {
  const ends = [0];
  for (let row = 1, end = 0; row <= rows; row++) {
    end = file.indexOf('\n', end) + 1;
    if (row >= (rows * ends.length) / objects) ends.push(end);
  }
  await concurrently([...ends.keys()].slice(1), 16, (index) =>
    server.put(bucket, `orders/${String(index).padStart(6, '0')}.json`, file.subarray(ends[index - 1], ends[index])),
  );
}

async function compare(server: S3Server, name: string, objects: number, rows: number, runs: number): Promise<string> {
  const input = dataFolder(ORDERS.name, rows);
  const bucket = await server.createBucket();
  ORDERS.generate(input, rows);
  const file = readFileSync(join(input, 'orders.json'));
  await upload(server, bucket, file, objects, rows);
  const script = `CREATE TABLE t (${ORDERS.columns});
    CREATE PIPELINE p SOURCE ${server.source(bucket)} ${ORDERS.pipeline}; START PIPELINE p;`;
  const rounds = Array.from({ length: runs + 1 }, () => {
    prepare(script);
    return [
      measure(COMMAND),
      measure([here('s3-peer.mjs'), server.endpoint, bucket, KEY_ID, SECRET, String(file.length)]),
    ];
  });
  await checkRows(name, WAREHOUSE, ORDERS.duckdb(input), true);
  const label = `${name} (${grouped(objects)} × ${grouped(file.length / objects / 1000)} kB)`;
  return comparison(
    label,
    rows,
    rounds.map(([ours]) => ours),
    rounds.map(([, theirs]) => theirs),
  );
}

/** A Markdown table's lines: JSON from S3 into the warehouse, beside a download of the same objects. */
export async function* benchS3(runs: number, scale = 1, only: readonly string[] = []): AsyncGenerator<string> {
  const layouts = LAYOUTS.filter(({ name }) => only.length === 0 || only.includes(name));
  if (layouts.length === 0) return;
  if (S3_PROGRAMS.some((program) => spawnSync(program, ['--version']).error)) {
    yield `Skipped S3, which needs Ceph: apt-get install --no-install-recommends ${S3_PROGRAMS.join(' ')}`;
    return;
  }
  const server = await S3Server.start();
  try {
    yield `\n${heading('Rows', 'Download alone')}`;
    for (const { name, objects, rows } of layouts)
      yield await compare(server, name, Math.ceil(objects * scale), Math.ceil(rows * scale), runs);
  } finally {
    await server.stop();
  }
}
