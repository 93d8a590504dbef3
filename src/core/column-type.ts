import { quoteName } from './sql-text.ts';

export interface StructField {
  readonly name: string;
  readonly type: ColumnType;
}

export type FractionDigits = 0 | 3 | 6 | 9;

/**
 * A SQL type, told apart as far as conversion needs. `sql` is its spelling in DuckDB.
 * - `isNumeral`: the text is a number of any size and scale, with a decimal point and no grouping.
 * - `srid`: that of a geometry's column, or 0 for none. Text must not name another.
 */
export type ColumnType = { readonly sql: string } & (
  | { readonly kind: 'text'; readonly maxLength?: number; readonly isNumeral?: boolean }
  | { readonly kind: 'integer'; readonly bits: number; readonly signed: boolean }
  | { readonly kind: 'decimal'; readonly precision: number; readonly scale: number }
  | { readonly kind: 'float'; readonly bits: 32 | 64 }
  | { readonly kind: 'timestamp'; readonly digits: FractionDigits; readonly zoned: boolean }
  | { readonly kind: 'list'; readonly element: ColumnType; readonly fixedLength?: number }
  | { readonly kind: 'struct'; readonly fields: readonly StructField[] }
  | { readonly kind: 'map'; readonly key: ColumnType; readonly value: ColumnType }
  | { readonly kind: 'other'; readonly srid?: number }
  | { readonly kind: 'boolean' | 'date' | 'time' | 'json' | 'blob' | 'null' }
);

export type TypeOfKind<Kind extends ColumnType['kind']> = ColumnType & { readonly kind: Kind };

export const TEXT: ColumnType = { kind: 'text', sql: 'VARCHAR' };
export const JSON_TYPE: ColumnType = { kind: 'json', sql: 'JSON' };
export const NULL_TYPE: ColumnType = { kind: 'null', sql: '"NULL"' };
export const BLOB: ColumnType = { kind: 'blob', sql: 'BLOB' };
export const BOOLEAN: ColumnType = { kind: 'boolean', sql: 'BOOLEAN' };
export const BYTE: ColumnType = { kind: 'integer', bits: 8, signed: false, sql: 'UTINYINT' };
export const INTEGER: ColumnType = { kind: 'integer', bits: 32, signed: true, sql: 'INTEGER' };
export const BIGINT: ColumnType = { kind: 'integer', bits: 64, signed: true, sql: 'BIGINT' };
export const DOUBLE: ColumnType = { kind: 'float', bits: 64, sql: 'DOUBLE' };
export const DATE: TypeOfKind<'date'> = { kind: 'date', sql: 'DATE' };
export const TIMESTAMP = timestampType(6, false);

export function timestampType(digits: FractionDigits, zoned: boolean): TypeOfKind<'timestamp'> {
  const suffix = { 0: '_S', 3: '_MS', 6: '', 9: '_NS' }[digits];
  return { kind: 'timestamp', digits, zoned, sql: `TIMESTAMP${zoned ? 'TZ' : ''}${suffix}` };
}

export function decimalType(precision: number, scale: number): TypeOfKind<'decimal'> {
  return { kind: 'decimal', precision, scale, sql: `DECIMAL(${precision},${scale})` };
}

export function listType(element: ColumnType): TypeOfKind<'list'> {
  return { kind: 'list', element, sql: `${element.sql}[]` };
}

export function structType(fields: readonly StructField[]): ColumnType {
  const isTuple = fields[0]?.name === '';
  const members = fields.map(({ name, type }) => (isTuple ? type.sql : `${quoteName(name)} ${type.sql}`));
  return {
    kind: 'struct',
    fields,
    sql: fields.length === 0 ? 'STRUCT' : `${isTuple ? 'TUPLE' : 'STRUCT'}(${members.join(', ')})`,
  };
}

export function mapType(key: ColumnType, value: ColumnType): ColumnType {
  return { kind: 'map', key, value, sql: `MAP(${key.sql}, ${value.sql})` };
}

/** A map is a list of these. */
export function entryType({ key, value }: TypeOfKind<'map'>): ColumnType {
  return structType([
    { name: 'key', type: key },
    { name: 'value', type: value },
  ]);
}

export function isNumeric(type: ColumnType): type is TypeOfKind<'integer' | 'decimal' | 'float'> {
  return type.kind === 'integer' || type.kind === 'decimal' || type.kind === 'float';
}

/** Whether text for this type is read as a number. */
export function readsNumbers(type: ColumnType): boolean {
  return isNumeric(type) || (type.kind === 'text' && type.isNumeral === true);
}

export function isNested(type: ColumnType): type is TypeOfKind<'list' | 'struct' | 'map'> {
  return type.kind === 'list' || type.kind === 'struct' || type.kind === 'map';
}
