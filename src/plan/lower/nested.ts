import { type ConversionRules, isInstant } from '../../../operators/transform/convert/convert.ts';
import { type ColumnType, isNumeric, listType, mapType, structType, TEXT } from '../../core/column-type.ts';
import { hasFastReader } from '../../core/field.ts';

/** A nested type's shape with other leaves, and text for its maps' keys. */
export function withLeaves(type: ColumnType, leafOf: (leaf: ColumnType) => ColumnType): ColumnType {
  if (type.kind === 'list') return listType(withLeaves(type.element, leafOf));
  if (type.kind === 'map') return mapType(TEXT, withLeaves(type.value, leafOf));
  if (type.kind !== 'struct') return leafOf(type);
  return structType(type.fields.map(({ name, type }) => ({ name, type: withLeaves(type, leafOf) })));
}

/** SQL that reads the JSON of a nested field, whose leaves are text or bytes. */
export function parsedNested(json: string, type: ColumnType, hasBytes: boolean): { value: string; type: ColumnType } {
  const texts = withLeaves(type, () => TEXT);
  const leaves = withLeaves(type, (leaf) => (leaf.kind === 'blob' && hasBytes ? leaf : TEXT));
  const parsed = `CAST(CAST(${json} AS JSON) AS ${texts.sql})`;
  // Only the cast from text reads a BLOB's escapes.
  return { value: leaves.sql === texts.sql ? parsed : `CAST(${parsed} AS ${leaves.sql})`, type: leaves };
}

/** As much of a nested type as fast readers can give. Its other leaves are text, which SQL then converts. */
export function readableOf(type: ColumnType, { dateFormat, keepsDigits }: ConversionRules): ColumnType {
  return withLeaves(type, (leaf) => {
    const isSpecial = (isInstant(leaf) && dateFormat) || (isNumeric(leaf) && keepsDigits);
    return leaf.kind === 'blob' || (hasFastReader(leaf) && !isSpecial) ? leaf : TEXT;
  });
}
