import type { ColumnType } from '../../../src/core/column-type.ts';
import { Failure } from '../../../src/core/errors.ts';
import type { Json } from '../../../src/core/json.ts';
import type { Column } from './row-format.ts';

const NAME = /^[A-Za-z_]\w*$/;
const WIDEST_DECIMAL = 38;

/** The Avro schema of rows with these columns. Every value may be null, so columns can come and go. */
export function schemaFor(topic: string, columns: readonly Column[]): Json {
  return recordOf('penstock', topic.replace(/\W/g, '_').replace(/^\d/, '_$&'), columns);
}

function recordOf(namespace: string, owner: string, columns: readonly Column[]): Json {
  const name = `${owner}_record`;
  const fields = columns.map((column) => {
    if (!NAME.test(column.name))
      throw new Failure(
        'fatal',
        `'${column.name}' cannot name a field in Avro, which takes letters, digits and underscores.`,
      );
    return { name: column.name, type: nullable(column.type, `${namespace}.${name}`, column.name), default: null };
  });
  return { type: 'record', name, namespace, fields };
}

function nullable(type: ColumnType, namespace: string, owner: string): Json {
  return ['null', typeOf(type, namespace, owner)];
}

const decimal = (precision: number, scale: number): Json => ({
  type: 'bytes',
  logicalType: 'decimal',
  precision,
  scale,
});

function typeOf(type: ColumnType, namespace: string, owner: string): Json {
  switch (type.kind) {
    case 'boolean':
      return 'boolean';
    case 'integer': {
      const bits = type.bits + Number(!type.signed);
      return bits <= 32 ? 'int' : bits <= 64 ? 'long' : decimal(type.bits === 64 ? 20 : WIDEST_DECIMAL, 0);
    }
    case 'decimal':
      return decimal(type.precision, type.scale);
    case 'float':
      return type.bits === 32 ? 'float' : 'double';
    case 'blob':
      return 'bytes';
    case 'date':
      return { type: 'int', logicalType: 'date' };
    case 'time':
      return { type: 'long', logicalType: 'time-micros' };
    case 'timestamp': {
      const unit = { 0: 'millis', 3: 'millis', 6: 'micros', 9: 'nanos' }[type.digits];
      return { type: 'long', logicalType: `${type.zoned ? '' : 'local-'}timestamp-${unit}` };
    }
    case 'list':
      return { type: 'array', items: nullable(type.element, namespace, owner) };
    case 'map':
      return { type: 'map', values: nullable(type.value, namespace, owner) };
    case 'struct':
      return recordOf(namespace, owner, type.fields);
    default:
      return type.sql === 'UUID' ? { type: 'string', logicalType: 'uuid' } : 'string';
  }
}
