import type { Connection } from '../../../connectors/duckdb/connection.ts';
import { type ColumnType, isNested } from '../../core/column-type.ts';
import { PenstockError } from '../../core/errors.ts';
import type { Json } from '../../core/json.ts';
import { matchName, suggest } from '../../core/names.ts';
import { quoteName, quoteText } from '../../core/sql-text.ts';

const SHOWN_ROWS = 20;
/** As `--format csv` writes it: an empty field is NULL, and `""` the empty string. */
const CSV = `header = true, skip = 0, all_varchar = true, delim = ',', quote = '"', escape = '"', comment = '', allow_quoted_nulls = false, hive_partitioning = false`;

/** The rows that are on one side only: how many, and the first of them. */
export interface Surplus {
  readonly count: number;
  readonly rows: readonly Json[][];
}

export interface Difference {
  readonly columns: readonly string[];
  readonly missing: Surplus;
  readonly unexpected: Surplus;
}

/** Compares a query's rows with those of a CSV file, in any order, by the columns that the file has. */
export async function differenceOf(query: string, file: string, connection: Connection): Promise<Difference> {
  // DuckDB takes a path for a glob.
  const csv = `FROM read_csv(${quoteText(file.replace(/[[*?]/g, '[$&]'))}, ${CSV})`;
  const { columns = [] } = await connection.shapeOf(csv);
  const { columns: known = [] } = await connection.shapeOf(query);
  const types = await connection.describe(query);
  const indexes = columns.map((name) => {
    const [index] = matchName(known, name);
    if (index === undefined) throw new PenstockError(`There is no column ${name}.${suggest(name, known)}`);
    return index;
  });
  const actual = `SELECT ${indexes.map((index) => quoteName(known[index]))} FROM (${query})`;
  const expected = `SELECT ${indexes.map((index, at) => typed(quoteName(columns[at]), types[index]))} ${csv}`;
  return {
    columns,
    missing: await surplusOf(`(${expected}) EXCEPT ALL (${actual})`, connection),
    unexpected: await surplusOf(`(${actual}) EXCEPT ALL (${expected})`, connection),
  };
}

export async function surplusOf(query: string, connection: Connection): Promise<Surplus> {
  const [[count]] = await connection.rows<[number]>(`SELECT count(*) FROM (${query})`);
  return { count, rows: count > 0 ? await connection.rows(`FROM (${query}) ORDER BY ALL LIMIT ${SHOWN_ROWS}`) : [] };
}

function typed(text: string, type: ColumnType): string {
  if (isNested(type)) return `CAST(CAST(${text} AS JSON) AS ${type.sql})`;
  const value = `CAST(${text} AS ${type.sql})`;
  const wide = { integer: 'DOUBLE', decimal: 'DOUBLE', date: 'TIMESTAMP' }[type.kind as string];
  if (!wide) return value;
  // A cast rounds, and 1.4 would then pass for 1.
  const isRounded = `TRY_CAST(${text} AS ${wide}) <> TRY_CAST(CAST(${value} AS VARCHAR) AS ${wide})`;
  return `CASE WHEN ${isRounded} THEN error(${text} || ${quoteText(` is no value of type ${type.sql}`)}) ELSE ${value} END`;
}
