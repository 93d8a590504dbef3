import type { TypeOfKind } from '../../../src/core/column-type.ts';
import { type Field, hasFastReader, storageOf } from '../../../src/core/field.ts';
import { widthOf } from '../../../src/core/vector.ts';
import { BooleanColumn } from './boolean-column.ts';
import { COMMA, POINT } from './bytes.ts';
import type { Column, ColumnMemory } from './column.ts';
import { ExactColumn } from './exact-column.ts';
import { NestedColumn } from './nested-column.ts';
import { DecimalColumn, DoubleColumn, FloatColumn, Int32Column, Int64Column } from './number-columns.ts';
import { PresenceColumn } from './presence-column.ts';
import { TextColumn } from './text-column.ts';
import { FixedDateColumn, IsoDateColumn, IsoTimestampColumn, LayoutColumn } from './time-columns.ts';
import type { TypedColumn } from './typed-column.ts';

export function createColumn(field: Field, memory: ColumnMemory): Column {
  const { type, layout, decimalComma, isPresence, keepsDigits } = field;
  if (keepsDigits)
    return new ExactColumn(memory, createColumn({ ...field, keepsDigits: false }, memory) as TypedColumn, type);
  if (field.storage) return new NestedColumn(memory, field.storage);
  if (isPresence) return new PresenceColumn(memory);
  // A BLOB too: a text column keeps whatever bytes it is given.
  if (!hasFastReader(type)) return new TextColumn(memory);
  if (layout && type.kind === 'date' && FixedDateColumn.fits(layout)) return new FixedDateColumn(memory, layout);
  if (layout) return new LayoutColumn(memory, type as TypeOfKind<'date' | 'timestamp'>, layout);
  const point = decimalComma ? COMMA : POINT;
  switch (type.kind) {
    case 'integer':
      return widthOf(storageOf(type)) === 4 ? new Int32Column(memory, type) : new Int64Column(memory, type);
    case 'decimal':
      return new DecimalColumn(memory, type, point);
    case 'float':
      return type.bits === 32 ? new FloatColumn(memory, point) : new DoubleColumn(memory, point);
    case 'timestamp':
      return new IsoTimestampColumn(memory, type.digits);
    case 'date':
      return new IsoDateColumn(memory);
    default:
      return new BooleanColumn(memory);
  }
}
