import { quoteName } from '../../src/core/sql-text.ts';
import type { ServerColumn } from './tables.ts';

/** Within what an entry of a B-tree, and a row, can always hold. */
const MOST_INDEXED_BYTES = 1000;
const MOST_COLUMNS = 250;

/** Tests that find every value of a column that the server might refuse. Undefined if only the server can tell. */
function doubtsAbout({ name, carrier: { type, encoder } }: ServerColumn): string[] | undefined {
  const value = quoteName(name);
  if (!encoder) return undefined;
  if (type.kind === 'text') return type.isNumeral ? undefined : [`contains(${value}, chr(0))`];
  if (type.kind === 'date' || type.kind === 'timestamp') return [`${value} NOT BETWEEN '0001-01-01' AND '9999-12-31'`];
  const isSure = ['boolean', 'integer', 'float', 'decimal', 'time', 'blob'].includes(type.kind) || type.sql === 'UUID';
  return isSure ? [] : undefined;
}

/** The same, in DuckDB's SQL, for the rows of a table that has no rules. `indexed` are the columns of its indexes. */
export function doubtsAboutRows(columns: readonly ServerColumn[], indexed: readonly string[]): string[] | undefined {
  const doubts = columns.map(doubtsAbout);
  if (columns.length > MOST_COLUMNS || doubts.includes(undefined)) return undefined;
  const lengths = columns.flatMap(({ name, carrier: { type } }) =>
    indexed.includes(name) && (type.kind === 'text' || type.kind === 'blob')
      ? [`coalesce(${type.kind === 'text' ? 'strlen' : 'octet_length'}(${quoteName(name)}), 0)`]
      : [],
  );
  return [
    ...(doubts.flat() as string[]),
    ...(lengths.length > 0 ? [`${lengths.join(' + ')} > ${MOST_INDEXED_BYTES}`] : []),
  ];
}
