import { BIGINT, BLOB, BOOLEAN, type ColumnType, DOUBLE, INTEGER, TEXT } from '../../../../src/core/column-type.ts';
import type { ColumnLayout } from '../layout.ts';
import type { StripeStreams } from '../streams/stripe-streams.ts';
import type { Column } from './column.ts';
import { DateColumn } from './date-column.ts';
import { DecimalColumn } from './decimal-column.ts';
import { DictionaryColumn } from './dictionary-column.ts';
import { ListColumn } from './list-column.ts';
import { ByteColumn, FloatColumn, IntegerColumn } from './number-columns.ts';
import { StructColumn, UnionColumn } from './struct-columns.ts';
import { TextColumn } from './text-column.ts';
import { TimestampColumn } from './timestamp-column.ts';
import { UnscaledDecimalColumn } from './unscaled-decimal-column.ts';

const TINYINT: ColumnType = { kind: 'integer', bits: 8, signed: true, sql: 'TINYINT' };
const SMALLINT: ColumnType = { kind: 'integer', bits: 16, signed: true, sql: 'SMALLINT' };
const FLOAT: ColumnType = { kind: 'float', bits: 32, sql: 'FLOAT' };

export function createColumn(layout: ColumnLayout, streams: StripeStreams): Column {
  const children = layout.children.map((child) => createColumn(child, streams));
  switch (layout.kind) {
    case 'boolean':
      return new ByteColumn(layout, streams, BOOLEAN);
    case 'tinyint':
      return new ByteColumn(layout, streams, TINYINT);
    case 'smallint':
      return new IntegerColumn(layout, streams, SMALLINT);
    case 'int':
      return new IntegerColumn(layout, streams, INTEGER);
    case 'bigint':
      return new IntegerColumn(layout, streams, BIGINT);
    case 'float':
      return new FloatColumn(layout, streams, FLOAT);
    case 'double':
      return new FloatColumn(layout, streams, DOUBLE);
    case 'decimal':
      return layout.precision > 0 ? new DecimalColumn(layout, streams) : new UnscaledDecimalColumn(layout, streams);
    case 'string':
    case 'varchar':
    case 'char':
      return createTextColumn(layout, streams, TEXT);
    case 'binary':
    case 'geometry':
    case 'geography':
      return createTextColumn(layout, streams, BLOB);
    case 'date':
      return new DateColumn(layout, streams);
    case 'timestamp':
    case 'instant':
      return new TimestampColumn(layout, streams);
    case 'list':
    case 'map':
      return new ListColumn(layout, streams, children);
    case 'struct':
      return new StructColumn(layout, streams, children);
    case 'union':
      return new UnionColumn(layout, streams, children);
  }
}

function createTextColumn(layout: ColumnLayout, streams: StripeStreams, type: ColumnType): Column {
  const size = layout.dictionarySize;
  return size === undefined ? new TextColumn(layout, streams, type) : new DictionaryColumn(layout, streams, type, size);
}
