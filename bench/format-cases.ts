import { execFileSync, spawnSync } from 'node:child_process';
import { createWriteStream, existsSync, mkdirSync, readFileSync, renameSync } from 'node:fs';
import { join } from 'node:path';
import { pipeline } from 'node:stream/promises';
import avsc from 'avsc';
import { quoteText } from '../src/core/sql-text.ts';
import { type Case, everyFile, ORDERS, WEATHER } from './cases.ts';
import { dataFolder, here } from './data.ts';

const PYTHON = process.env.PYTHON ?? 'python3';

/** The rows of another case, whose input is made if it is not there. */
async function rowsOf(base: Case, rows: number): Promise<string> {
  const folder = dataFolder(base.name, rows);
  await base.generate(folder, rows);
  return base.duckdb(folder);
}

async function once(folder: string, name: string, write: (path: string) => unknown): Promise<void> {
  if (existsSync(join(folder, name))) return;
  mkdirSync(folder, { recursive: true });
  await write(join(folder, '.part'));
  renameSync(join(folder, '.part'), join(folder, name));
}

function copy(query: string, path: string, options: string): void {
  execFileSync(process.execPath, [
    here('duckdb-peer.mjs'),
    ':memory:',
    `COPY (${query}) TO ${quoteText(path)} (${options})`,
  ]);
}

/** Another case's rows, as DuckDB writes them. */
export function rewritten(base: Case, name: string, options: string, select = 'SELECT *'): Case['generate'] {
  return (folder, rows) =>
    once(folder, name, async (path) => copy(`${select} ${await rowsOf(base, rows)}`, path, options));
}

const byName = (format: string, names: string): string =>
  `EXTRACT FORMAT ${format} INTO t SELECT ${names.replace(/\w+/g, '$$$&')}`;
const ORDER_FIELDS = 'id, user_id, product_id, subtotal, tax, total, discount, created_at, quantity';
const WEATHER_FIELDS = 'a, b, c, d, e, f, g, h';

function parquet(base: Case, name: string, fields: string): Case {
  return {
    ...base,
    name,
    rows: 5_000_000,
    generate: rewritten(base, 'rows.parquet', 'FORMAT parquet'),
    pipeline: byName('parquet', fields),
    duckdb: (folder) => `FROM read_parquet(${everyFile(folder)})`,
  };
}

function orc(base: Case, name: string, fields: string): Case {
  const source = parquet(base, name.replace('orc', 'parquet'), fields);
  const write =
    "import sys, pyarrow.orc as o, pyarrow.parquet as p; o.write_table(p.read_table(sys.argv[1]), sys.argv[2], compression='zlib', dictionary_key_size_threshold=0.8)";
  const read = 'import sys, pyarrow, pyarrow.orc as o; pyarrow.set_cpu_count(1); o.read_table(sys.argv[1])';
  return {
    ...source,
    name,
    pipeline: byName('orc', fields),
    lacks: () => (spawnSync(PYTHON, ['-c', 'import pyarrow.orc']).status === 0 ? undefined : 'pyarrow; set PYTHON'),
    generate: (folder, rows) =>
      once(folder, 'rows.orc', async (path) => {
        await rowsOf(source, rows);
        execFileSync(PYTHON, ['-c', write, join(dataFolder(source.name, rows), 'rows.parquet'), path]);
      }),
    duckdb: (folder) => source.duckdb(folder.replace(/-orc(?=-\d+$)/, '-parquet')),
    peer: { name: 'pyarrow, reading only', command: (folder) => [PYTHON, '-c', read, join(folder, 'rows.orc')] },
  };
}

const ORDER_SCHEMA: avsc.Schema = {
  type: 'record',
  name: 'Order',
  fields: [
    ...['id', 'user_id', 'product_id'].map((name) => ({ name, type: 'int' })),
    ...['subtotal', 'tax', 'total'].map((name) => ({ name, type: 'double' })),
    { name: 'discount', type: ['null', 'double'] },
    { name: 'created_at', type: { type: 'long', logicalType: 'timestamp-millis' } },
    { name: 'quantity', type: 'int' },
  ],
};

const avro: Case = {
  ...ORDERS,
  name: 'orders-avro',
  pipeline: byName('avro', ORDER_FIELDS),
  generate: (folder, rows) =>
    once(folder, 'rows.avro', async (path) => {
      await rowsOf(ORDERS, rows);
      const lines = readFileSync(join(dataFolder(ORDERS.name, rows), 'orders.json'), 'latin1')
        .trimEnd()
        .split('\n');
      function* orders(): Generator<unknown> {
        for (const line of lines)
          yield JSON.parse(line, (key, value) => (key === 'created_at' ? Date.parse(value) : value));
      }
      await pipeline(
        orders(),
        new avsc.streams.BlockEncoder(ORDER_SCHEMA, { codec: 'deflate' }),
        createWriteStream(path),
      );
    }),
  duckdb: (folder) => ORDERS.duckdb(folder.replace(/-avro(?=-\d+$)/, '-json')),
  peer: {
    name: 'avsc, decoding only',
    command: (folder) => [process.execPath, here('avsc-peer.cjs'), join(folder, 'rows.avro')],
  },
};

const fixed: Case = {
  ...WEATHER,
  name: 'weather-fixed',
  columns: 'station VARCHAR, day DATE, element VARCHAR, value INT',
  generate: rewritten(
    WEATHER,
    'rows.txt',
    'FORMAT csv, HEADER false',
    "SELECT a || b || c || lpad(CAST(d AS VARCHAR), 6, ' ')",
  ),
  pipeline: 'EXTRACT FORMAT fixed WIDTHS [11, 10, 4, 6] INTO t SELECT $1, $2, $3, $4',
  duckdb: (folder) => `SELECT line[:11], CAST(line[12:21] AS DATE), line[22:25], CAST(line[26:] AS INT)
    FROM read_csv(${everyFile(folder)}, header = false, auto_detect = false, columns = {line: 'VARCHAR'})`,
};

const compressed = (codec: string, extension: string): Case => ({
  ...WEATHER,
  name: `weather-csv-${codec}`,
  generate: rewritten(WEATHER, `rows.csv.${extension}`, `FORMAT csv, DATEFORMAT '%Y%m%d', COMPRESSION ${codec}`),
});

/** The same rows as the text cases, in each other format. */
export const FORMAT_CASES: readonly Case[] = [
  compressed('gzip', 'gz'),
  compressed('zstd', 'zst'),
  fixed,
  parquet(WEATHER, 'weather-parquet', WEATHER_FIELDS),
  parquet(ORDERS, 'orders-parquet', ORDER_FIELDS),
  orc(WEATHER, 'weather-orc', WEATHER_FIELDS),
  orc(ORDERS, 'orders-orc', ORDER_FIELDS),
  avro,
];
