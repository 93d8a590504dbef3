import {
  BIGINT,
  BLOB,
  BOOLEAN,
  type ColumnType,
  DATE,
  DOUBLE,
  decimalType,
  INTEGER,
  listType,
  mapType,
  structType,
  TEXT,
  TIMESTAMP,
  timestampType,
} from '../../../src/core/column-type.ts';
import type { JsonObject } from '../../../src/core/json.ts';

export interface DeltaField {
  readonly name: string;
  readonly type: DeltaType;
  readonly nullable: boolean;
  readonly metadata?: JsonObject;
}

export type DeltaType =
  | string
  | { readonly type: 'struct'; readonly fields: readonly DeltaField[] }
  | { readonly type: 'array'; readonly elementType: DeltaType; readonly containsNull: boolean }
  | {
      readonly type: 'map';
      readonly keyType: DeltaType;
      readonly valueType: DeltaType;
      readonly valueContainsNull: boolean;
    };

/** Where Spark keeps the length of a CHAR or VARCHAR, whose Delta type is `string`. */
export const DECLARED_TEXT = '__CHAR_VARCHAR_TYPE_STRING';

const PRIMITIVES = new Map<string, ColumnType>([
  ['string', TEXT],
  ['long', BIGINT],
  ['integer', INTEGER],
  ['short', { kind: 'integer', bits: 16, signed: true, sql: 'SMALLINT' }],
  ['byte', { kind: 'integer', bits: 8, signed: true, sql: 'TINYINT' }],
  ['float', { kind: 'float', bits: 32, sql: 'FLOAT' }],
  ['double', DOUBLE],
  ['boolean', BOOLEAN],
  ['binary', BLOB],
  ['date', DATE],
  ['timestamp', timestampType(6, true)],
  ['timestamp_ntz', TIMESTAMP],
]);

/** It is given the name of a type that the other side lacks. */
type Refuse = (type: string) => never;

export function toColumnType(type: DeltaType, refuse: Refuse): ColumnType {
  if (typeof type === 'string') {
    const [, precision, scale] = /^decimal\((\d+), ?(\d+)\)$/.exec(type) ?? [];
    return precision ? decimalType(Number(precision), Number(scale)) : (PRIMITIVES.get(type) ?? refuse(type));
  }
  if (type.type === 'array') return listType(toColumnType(type.elementType, refuse));
  if (type.type === 'map') return mapType(toColumnType(type.keyType, refuse), toColumnType(type.valueType, refuse));
  if (!type.fields?.length) return refuse(type.type);
  return structType(type.fields.map((field) => ({ name: field.name, type: toColumnType(field.type, refuse) })));
}

export function toDeltaType(type: ColumnType, refuse: Refuse): DeltaType {
  if (type.kind === 'decimal') return `decimal(${type.precision},${type.scale})`;
  if (type.kind === 'list' && type.fixedLength === undefined)
    return { type: 'array', elementType: toDeltaType(type.element, refuse), containsNull: true };
  if (type.kind === 'map') {
    const [keyType, valueType] = [type.key, type.value].map((each) => toDeltaType(each, refuse));
    return { type: 'map', keyType, valueType, valueContainsNull: true };
  }
  if (type.kind === 'struct' && type.fields[0]?.name) {
    const fields = type.fields.map((field) => ({ name: field.name, type: toDeltaType(field.type, refuse) }));
    return { type: 'struct', fields: fields.map((field) => ({ ...field, nullable: true, metadata: {} })) };
  }
  return [...PRIMITIVES].find(([, { sql }]) => sql === type.sql)?.[0] ?? refuse(type.sql);
}

/** A type, and every type inside it. */
export function typesIn(type: DeltaType): DeltaType[] {
  if (typeof type === 'string') return [type];
  if (type.type === 'array') return [type, ...typesIn(type.elementType)];
  if (type.type === 'map') return [type, ...typesIn(type.keyType), ...typesIn(type.valueType)];
  return [type, ...(type.fields ?? []).flatMap((field) => typesIn(field.type))];
}

/** The fields, and the fields inside them. */
export function allFields(fields: readonly DeltaField[]): DeltaField[] {
  return typesIn({ type: 'struct', fields }).flatMap((type) =>
    typeof type !== 'string' && type.type === 'struct' ? type.fields : [],
  );
}
