import { type DuckDBType, DuckDBTypeId } from '@duckdb/node-api';
import {
  type ColumnType,
  decimalType,
  JSON_TYPE,
  listType,
  mapType,
  NULL_TYPE,
  structType,
  TEXT,
  timestampType,
} from '../../src/core/column-type.ts';

const INTEGER_NAMES = ['TINYINT', 'SMALLINT', 'INTEGER', 'BIGINT', 'HUGEINT'];

export function toColumnType(type: DuckDBType): ColumnType {
  const sql = type.toString();
  const width = INTEGER_NAMES.indexOf(sql.replace(/^U/, ''));
  if (width >= 0) return { kind: 'integer', bits: 8 << width, signed: !sql.startsWith('U'), sql };
  switch (type.typeId) {
    case DuckDBTypeId.VARCHAR:
      return type.alias === 'JSON' ? JSON_TYPE : TEXT;
    case DuckDBTypeId.BOOLEAN:
      return { kind: 'boolean', sql };
    case DuckDBTypeId.FLOAT:
      return { kind: 'float', bits: 32, sql };
    case DuckDBTypeId.DOUBLE:
      return { kind: 'float', bits: 64, sql };
    case DuckDBTypeId.DECIMAL:
      return decimalType(type.width, type.scale);
    case DuckDBTypeId.DATE:
      return { kind: 'date', sql };
    case DuckDBTypeId.TIME:
      return { kind: 'time', sql };
    case DuckDBTypeId.BLOB:
      return { kind: 'blob', sql };
    case DuckDBTypeId.TIMESTAMP_S:
      return timestampType(0, false);
    case DuckDBTypeId.TIMESTAMP_MS:
      return timestampType(3, false);
    case DuckDBTypeId.TIMESTAMP:
      return timestampType(6, false);
    case DuckDBTypeId.TIMESTAMP_NS:
      return timestampType(9, false);
    case DuckDBTypeId.TIMESTAMP_TZ:
      return timestampType(6, true);
    case DuckDBTypeId.TIMESTAMP_TZ_NS:
      return timestampType(9, true);
    case DuckDBTypeId.LIST:
      return listType(toColumnType(type.valueType));
    case DuckDBTypeId.ARRAY:
      return { ...listType(toColumnType(type.valueType)), fixedLength: type.length };
    case DuckDBTypeId.STRUCT:
      return structType(type.entryNames.map((name, index) => ({ name, type: toColumnType(type.entryTypes[index]) })));
    case DuckDBTypeId.MAP:
      return mapType(toColumnType(type.keyType), toColumnType(type.valueType));
    case DuckDBTypeId.SQLNULL:
      return NULL_TYPE;
    default:
      return { kind: 'other', sql };
  }
}
