import { quoteName } from '../../../src/core/sql-text.ts';
import type { TableColumn } from '../../../src/core/target.ts';

/** File systems take 255 bytes in a name, and S3 takes 1,024 in a key. */
const LONGEST_PART = 80;
const NULL_FOLDER = '__HIVE_DEFAULT_PARTITION__';

/** SQL for a column's value as the log spells a partition's. */
export function partitionText({ name, type }: TableColumn): string {
  const value = quoteName(name);
  const text = `CAST(${value} AS VARCHAR)`;
  if (type.kind === 'timestamp')
    return `strftime(CAST(${value} AS TIMESTAMP), '${type.zoned ? '%Y-%m-%dT%H:%M:%S.%fZ' : '%Y-%m-%d %H:%M:%S.%f'}')`;
  if (type.kind === 'float') return `CASE WHEN isnan(${value}) THEN 'NaN' ELSE replace(${text}, 'inf', 'Infinity') END`;
  // DuckDB leaves out the zero of a decimal that has no whole digits.
  return type.kind === 'decimal' ? `regexp_replace(${text}, '^(-?)\\.', '\\10.')` : text;
}

/** Readers take a partition's values from the log, so a folder's name may be cut short. */
function escaped(text: string): string {
  let part = '';
  for (const character of text) {
    const next = /[\w.-]/.test(character)
      ? character
      : Buffer.from(character).toString('hex').toUpperCase().replace(/../g, '%$&');
    if (part.length + next.length > LONGEST_PART) break;
    part += next;
  }
  return part;
}

/** The folders of a partition, as Hive names them, with a `/` after each. */
export function folderOf(values: readonly (readonly [string, string | null])[]): string {
  return values.map(([name, value]) => `${escaped(name)}=${escaped(value ?? NULL_FOLDER)}/`).join('');
}
