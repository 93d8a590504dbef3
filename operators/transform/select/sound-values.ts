import { type ColumnType, entryType, listType } from '../../../src/core/column-type.ts';
import { structOf } from '../convert/convert.ts';
import { freshVariable } from '../convert/sql.ts';

const FIRST_DAY = '290309-12-22 (BC) 00:00:00';

/**
 * Writers mark "no time" with the least 64-bit number. DuckDB's Parquet reader lets that through, and writing
 * it as text then invalidates the database. It becomes -infinity, as the greatest number is infinity.
 * It also lets through a decimal with more digits than its type has, which is damage.
 */
export function withSoundValues(value: string, type: ColumnType): string {
  if (type.kind === 'timestamp' && type.digits === 6)
    return `CASE WHEN ${value} < ${type.sql} '${FIRST_DAY}' THEN ${type.sql} '-infinity' ELSE ${value} END`;
  if (type.kind === 'decimal') {
    const most = `${'9'.repeat(type.precision - type.scale)}.${'9'.repeat(type.scale)}`;
    const [low, high] = [`-${most}`, most].map((bound) => `CAST('${bound}' AS ${type.sql})`);
    const refusal = `error('a value has too many digits for its type, ${type.sql}')`;
    return `CASE WHEN ${value} < ${low} OR ${value} > ${high} THEN ${refusal} ELSE CAST(${value} AS ${type.sql}) END`;
  }
  if (!/TIMESTAMP|DECIMAL/.test(type.sql)) return value;
  if (type.kind === 'map')
    return `map_from_entries(${withSoundValues(`map_entries(${value})`, listType(entryType(type)))})`;
  if (type.kind === 'list') {
    const item = freshVariable();
    return `list_transform(${value}, lambda ${item}: ${withSoundValues(item, type.element)})`;
  }
  if (type.kind !== 'struct') return value;
  const members = type.fields.map((field, index) =>
    withSoundValues(`struct_extract_at(${value}, ${index + 1})`, field.type),
  );
  return `CASE WHEN ${value} IS NOT NULL THEN ${structOf(type, members)} END`;
}
