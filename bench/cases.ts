import { join } from 'node:path';
import { quoteText } from '../src/core/sql-text.ts';
import { orderLines, weatherLines, writeLines } from './data.ts';

/** One job, as Penstock does it and as a one-shot DuckDB statement does. */
export interface Case {
  readonly name: string;
  readonly rows: number;
  readonly columns: string;
  /** Makes the input in `folder` if it is not there. */
  generate(folder: string, rows: number): unknown;
  /** From the source's options to the end of the SELECT, into table `t`. */
  readonly pipeline: string;
  /** A query for the rows that it should load. Unless there is a `peer`, a one-shot load of this is the peer. */
  duckdb(folder: string): string;
  /** Its table need not be in the order of that query. */
  readonly isUnordered?: boolean;
  /** Some records are bad, and both sides keep them. */
  readonly hasRejects?: boolean;
  /** A program that loads through the library, in place of the command. */
  readonly program?: string;
  readonly peer?: { readonly name: string; command(folder: string): string[] };
  /** What it needs that is not installed, if anything. */
  lacks?(): string | undefined;
}

export const everyFile = (folder: string): string => quoteText(join(folder, '*'));

export const WEATHER: Case = {
  name: 'weather-csv',
  rows: 5_000_000,
  columns:
    'station VARCHAR NOT NULL, day DATE, element VARCHAR, value INT, m_flag VARCHAR, q_flag VARCHAR, s_flag VARCHAR, obs_time VARCHAR',
  generate: (folder, rows) =>
    writeLines(
      join(folder, 'weather.csv'),
      rows,
      weatherLines(),
      'ID,DATE,ELEMENT,DATA_VALUE,M_FLAG,Q_FLAG,S_FLAG,OBS_TIME\n',
    ),
  pipeline: `EXTRACT FORMAT csv NUM_HEADER_LINES 1
      INTO t SELECT $1, TO_DATE($2, 'yyyyMMdd', 'java'), $3, $4, $5, $6, $7, $8`,
  duckdb: (folder) => `FROM read_csv(${everyFile(folder)}, header = true, auto_detect = false, dateformat = '%Y%m%d',
      columns = {a: 'VARCHAR', b: 'DATE', c: 'VARCHAR', d: 'INT', e: 'VARCHAR', f: 'VARCHAR', g: 'VARCHAR', h: 'VARCHAR'})`,
};

export const ORDERS: Case = {
  name: 'orders-json',
  rows: 2_000_000,
  columns:
    'id INT NOT NULL, user_id INT, product_id INT, subtotal DOUBLE, tax DOUBLE, total DOUBLE, discount DOUBLE, created_at TIMESTAMP, quantity INT',
  generate: (folder, rows) => writeLines(join(folder, 'orders.json'), rows, orderLines()),
  pipeline: `EXTRACT FORMAT json
      INTO t SELECT $id, $user_id, $product_id, $subtotal, $tax, $total, $discount, $created_at, $quantity`,
  duckdb: (
    folder,
  ) => `FROM read_json(${everyFile(folder)}, format = 'newline_delimited', columns = {id: 'INT', user_id: 'INT', product_id: 'INT',
      subtotal: 'DOUBLE', tax: 'DOUBLE', total: 'DOUBLE', discount: 'DOUBLE', created_at: 'TIMESTAMP', quantity: 'INT'})`,
};

const MAPPED: Case = {
  ...ORDERS,
  name: 'orders-json-map',
  program: 'library-map.mjs',
  duckdb: (folder) => `SELECT * REPLACE (subtotal + tax AS total) ${ORDERS.duckdb(folder)}`,
};

export const CASES = [WEATHER, ORDERS, MAPPED];
