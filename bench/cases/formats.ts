import { createReadStream, createWriteStream } from 'node:fs';
import { join } from 'node:path';
import { createInterface } from 'node:readline';
import { pipeline } from 'node:stream/promises';
import avsc from 'avsc';
import { quoteText } from '../../src/core/sql-text.ts';
import { onlyFile } from '../inputs/write.ts';
import { type Case, type Output, speed } from '../suite/case.ts';
import { GNU_TIME, PYARROW, PYTHON } from '../suite/needs.ts';
import { counting } from '../suite/outputs.ts';
import { programPath } from '../suite/program.ts';
import type { Input, Stage } from '../suite/stage.ts';
import { everyFile, type Load, ORDER_FIELDS, ORDERS, selectByName, WEATHER, WEATHER_FIELDS } from './loads.ts';
import { folderCase, oneShot, readingOf } from './warehouse.ts';

/** Another load's rows, as DuckDB writes them. */
function rewritten(base: Load, name: string, file: string, options: string, select = 'SELECT *'): Input {
  return {
    name,
    rows: base.input.rows,
    async write(folder, rows, stage) {
      const query = `${select} ${base.query(await stage.input(base.input, rows))}`;
      await stage.node('duckdb.mjs', ':memory:', `COPY (${query}) TO ${quoteText(join(folder, file))} (${options})`)
        .ended;
    },
  };
}

/** DuckDB reads neither ORC nor Avro, so those are checked against the input that they were made from. */
const sameAs = (base: Load) => (stage: Stage) => ({
  expected: async (): Promise<Output> => readingOf(base, await stage.input(base.input)),
});

function compressed(base: Load, codec: string, file: string, options: string): Case {
  const input = rewritten(base, `${base.input.name}-${codec}`, file, `${options}, COMPRESSION ${codec}`);
  return folderCase({ ...base, input });
}

const FIXED: Load = {
  input: rewritten(
    WEATHER,
    'weather-fixed',
    'rows.txt',
    'FORMAT csv, HEADER false',
    "SELECT a || b || c || lpad(CAST(d AS VARCHAR), 6, ' ')",
  ),
  columns: 'station VARCHAR, day DATE, element VARCHAR, value INT',
  format: 'fixed WIDTHS [11, 10, 4, 6]',
  select: 'SELECT $1, $2, $3, $4',
  query: (folder) => `SELECT line[:11], CAST(line[12:21] AS DATE), line[22:25], CAST(line[26:] AS INT)
    FROM read_csv(${everyFile(folder)}, header = false, auto_detect = false, columns = {line: 'VARCHAR'})`,
};

function asParquet(base: Load, name: string, fields: readonly string[]): Load {
  return {
    ...base,
    input: { ...rewritten(base, name, 'rows.parquet', 'FORMAT parquet'), rows: 5_000_000 },
    format: 'parquet',
    select: selectByName(fields),
    query: (folder) => `FROM read_parquet(${everyFile(folder)})`,
  };
}

const PARQUET = [
  asParquet(WEATHER, 'weather-parquet', WEATHER_FIELDS),
  asParquet(ORDERS, 'orders-parquet', ORDER_FIELDS),
];

function orc(parquet: Load): Case {
  const pyarrow = (stage: Stage, ...paths: string[]) => stage.foreign(PYTHON, programPath('orc.py'), ...paths);
  const input: Input = {
    name: parquet.input.name.replace('parquet', 'orc'),
    rows: parquet.input.rows,
    write: async (folder, rows, stage) =>
      pyarrow(stage, onlyFile(await stage.input(parquet.input, rows)), join(folder, 'rows.orc')).ended,
  };
  const job = folderCase(
    { ...parquet, input, format: 'orc' },
    {
      ours: sameAs(parquet),
      peers: (stage, folder) => [
        { name: 'pyarrow, reading only', compare: speed(1), ...counting(() => pyarrow(stage, onlyFile(folder))) },
      ],
    },
  );
  return { ...job, needs: [PYARROW, GNU_TIME] };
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

const AVRO: Input = {
  name: 'orders-avro',
  rows: ORDERS.input.rows,
  async write(folder, rows, stage) {
    const source = onlyFile(await stage.input(ORDERS.input, rows));
    async function* orders(): AsyncGenerator<unknown> {
      for await (const line of createInterface(createReadStream(source)))
        yield JSON.parse(line, (key, value) => (key === 'created_at' ? Date.parse(value) : value));
    }
    const encoder = new avsc.streams.BlockEncoder(ORDER_SCHEMA, { codec: 'deflate' });
    await pipeline(orders(), encoder, createWriteStream(join(folder, 'rows.avro')));
  },
};

const COMPACT_DATES = "FORMAT csv, DATEFORMAT '%Y%m%d'";

/** The same rows as the text cases, in each other format. */
export const FORMAT_CASES: readonly Case[] = [
  compressed(WEATHER, 'gzip', 'rows.csv.gz', COMPACT_DATES),
  compressed(WEATHER, 'zstd', 'rows.csv.zst', COMPACT_DATES),
  compressed(ORDERS, 'gzip', 'rows.json.gz', 'FORMAT json'),
  folderCase(FIXED),
  ...PARQUET.map((load) => folderCase(load, { peers: (stage, folder) => [oneShot(stage, load, folder, 0.9)] })),
  ...PARQUET.map(orc),
  folderCase(
    { ...ORDERS, input: AVRO, format: 'avro' },
    {
      ours: sameAs(ORDERS),
      peers: (stage, folder) => [
        { name: 'avsc, decoding only', compare: speed(2), ...counting(() => stage.node('avsc.cjs', onlyFile(folder))) },
      ],
    },
  ),
];
