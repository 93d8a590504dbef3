import { join } from 'node:path';
import { quoteText } from '../../src/core/sql-text.ts';
import { orderLines, weatherLines } from '../inputs/lines.ts';
import { oneFile } from '../inputs/write.ts';
import type { Input } from '../suite/stage.ts';

/** One job, as a pipeline does it and as a DuckDB query does. */
export interface Load {
  readonly input: Input;
  readonly columns: string;
  /** What follows EXTRACT FORMAT. */
  readonly format: string;
  /** What follows the table's name in INTO. */
  readonly select: string;
  /** A query for the rows that it should load. */
  query(folder: string): string;
  /** Statements that both sides run first. */
  readonly preamble?: string;
  /** Its table need not be in the order of the query. */
  readonly isUnordered?: boolean;
  /** Some records are bad, and both sides keep them. */
  readonly hasRejects?: boolean;
}

export const everyFile = (folder: string): string => quoteText(join(folder, '*'));

export const selectByName = (names: readonly string[]): string =>
  `SELECT ${names.map((name) => `$${name}`).join(', ')}`;

export const WEATHER: Load = {
  input: {
    name: 'weather-csv',
    rows: 5_000_000,
    write: oneFile('weather.csv', weatherLines, 'ID,DATE,ELEMENT,DATA_VALUE,M_FLAG,Q_FLAG,S_FLAG,OBS_TIME\n'),
  },
  columns:
    'station VARCHAR NOT NULL, day DATE, element VARCHAR, value INT, m_flag VARCHAR, q_flag VARCHAR, s_flag VARCHAR, obs_time VARCHAR',
  format: 'csv NUM_HEADER_LINES 1',
  select: "SELECT $1, TO_DATE($2, 'yyyyMMdd', 'java'), $3, $4, $5, $6, $7, $8",
  query: (folder) => `FROM read_csv(${everyFile(folder)}, header = true, auto_detect = false, dateformat = '%Y%m%d',
    columns = {a: 'VARCHAR', b: 'DATE', c: 'VARCHAR', d: 'INT', e: 'VARCHAR', f: 'VARCHAR', g: 'VARCHAR', h: 'VARCHAR'})`,
};

/** The names that `WEATHER.query` gives its columns. */
export const WEATHER_FIELDS = [...'abcdefgh'];
export const ORDER_FIELDS = 'id user_id product_id subtotal tax total discount created_at quantity'.split(' ');

export const readOrders = (folder: string, options = ''): string =>
  `FROM read_json(${everyFile(folder)}, format = 'newline_delimited'${options},
    columns = {id: 'INT', user_id: 'INT', product_id: 'INT', subtotal: 'DOUBLE', tax: 'DOUBLE', total: 'DOUBLE',
      discount: 'DOUBLE', created_at: 'TIMESTAMP', quantity: 'INT'})`;

export const ORDERS: Load = {
  input: { name: 'orders-json', rows: 2_000_000, write: oneFile('orders.json', orderLines) },
  columns:
    'id INT NOT NULL, user_id INT, product_id INT, subtotal DOUBLE, tax DOUBLE, total DOUBLE, discount DOUBLE, created_at TIMESTAMP, quantity INT',
  format: 'json',
  select: selectByName(ORDER_FIELDS),
  query: readOrders,
};

export const filesIn = (folder: string): string => `FILESYSTEM PREFIX ${quoteText(folder)}`;

export const tableOf = ({ columns }: Load, table = 't'): string => `CREATE TABLE ${table} (${columns});`;

export function pipelineOf(load: Load, source: string, { name = 'p', table = 't', mode = '' } = {}): string {
  return `CREATE ${mode && `${mode} `}PIPELINE ${name} SOURCE ${source} EXTRACT FORMAT ${load.format}
  INTO ${table} ${load.select};
START PIPELINE ${name}${load.hasRejects ? ' ERROR LIMIT -1' : ''};`;
}

/** The whole of a load into the warehouse. */
export function scriptOf(load: Load, source: string, mode = ''): string {
  return [load.preamble ?? [], tableOf(load), pipelineOf(load, source, { mode })].flat().join('\n');
}
