import { type ColumnType, entryType, listType } from '../../../src/core/column-type.ts';
import { structOf } from '../convert/convert.ts';
import { freshVariable } from '../convert/sql.ts';

const FIRST_DAY = '290309-12-22 (BC) 00:00:00';

/**
 * Writers mark "no time" with the least 64-bit number. DuckDB's Parquet reader lets that through, and writing
 * it as text then invalidates the database. It becomes -infinity, as the greatest number is infinity.
 */
export function withSoundTimes(value: string, type: ColumnType): string {
  if (type.kind === 'timestamp' && type.digits === 6)
    return `CASE WHEN ${value} < ${type.sql} '${FIRST_DAY}' THEN ${type.sql} '-infinity' ELSE ${value} END`;
  if (!type.sql.includes('TIMESTAMP')) return value;
  if (type.kind === 'map')
    return `map_from_entries(${withSoundTimes(`map_entries(${value})`, listType(entryType(type)))})`;
  if (type.kind === 'list') {
    const item = freshVariable();
    return `list_transform(${value}, lambda ${item}: ${withSoundTimes(item, type.element)})`;
  }
  if (type.kind !== 'struct') return value;
  const members = type.fields.map((field, index) =>
    withSoundTimes(`struct_extract_at(${value}, ${index + 1})`, field.type),
  );
  return `CASE WHEN ${value} IS NOT NULL THEN ${structOf(type, members)} END`;
}
