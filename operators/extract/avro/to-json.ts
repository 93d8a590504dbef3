import type { Type, types } from 'avsc';
import { type Cursor, Malformed } from './cursor.ts';
import { decimalText, FROM_LONG } from './logical.ts';
import type { AvroOptions } from './options.ts';
import { Annotated } from './schema.ts';

/** Reads one value, and gives it as JSON with all its digits. A union is just the value of its branch. */
export type ToJson = (cursor: Cursor) => string;

const NOT_TEXT = "a bytes value is not UTF-8. State BYTES_AS 'hex'";

const string: ToJson = (cursor) => JSON.stringify(cursor.text('a string is not valid UTF-8'));

function float(bytes: 4 | 8): ToJson {
  return (cursor) => {
    const value = cursor.float(bytes);
    return Number.isFinite(value) ? (Object.is(value, -0) ? '-0' : String(value)) : `"${value}"`;
  };
}

const boolean: ToJson = (cursor) => {
  const byte = cursor.byte();
  if (byte > 1) throw new Malformed('a boolean is neither 0 nor 1');
  return byte === 1 ? 'true' : 'false';
};

const long: ToJson = (cursor) => String(cursor.long());
const PRIMITIVES: Readonly<Record<string, ToJson | undefined>> = {
  null: () => 'null',
  boolean,
  int: long,
  long,
  float: float(4),
  double: float(8),
  string,
};

/** `isSelected` says which fields of the outermost record to keep. */
export function compile(root: Type, bytesAs: AvroOptions['bytes_as'], isSelected: (name: string) => boolean): ToJson {
  const records = new Map<Type, ToJson>();

  const record = (type: types.RecordType, keeps: (name: string) => boolean, isShared: boolean): ToJson => {
    const members: { label: string; isKept: boolean; read: ToJson }[] = [];
    const read: ToJson = (cursor) => {
      let text = '';
      cursor.nest(1);
      for (const { label, isKept, read } of members) {
        const { inexact } = cursor;
        const value = read(cursor);
        if (isKept) text += (text === '' ? label : `,${label}`) + value;
        else cursor.inexact = inexact;
      }
      cursor.nest(-1);
      return `{${text}}`;
    };
    if (isShared) records.set(type, read);
    for (const { name, type: member } of type.fields)
      members.push({ label: `${JSON.stringify(name)}:`, isKept: keeps(name), read: readerOf(member) });
    return read;
  };

  const annotated = ({ logicalName, scale, underlyingType: stored }: Annotated): ToJson => {
    const fromLong = FROM_LONG.get(logicalName);
    if (fromLong && /^(int|long)$/.test(stored.typeName)) return (cursor) => fromLong(BigInt(cursor.long()), cursor);
    // The specification has a logical type on the wrong type ignored.
    if (logicalName !== 'decimal' || !/^(bytes|fixed)$/.test(stored.typeName)) return readerOf(stored);
    return (cursor) => decimalText(cursor.take((stored as types.FixedType).size), scale, cursor);
  };

  const readerOf = (type: Type): ToJson => {
    if (type instanceof Annotated) return annotated(type);
    switch (type.typeName) {
      case 'bytes':
      case 'fixed': {
        const { size } = type as types.FixedType;
        return (cursor) =>
          JSON.stringify(bytesAs === 'hex' ? cursor.take(size).toString('hex') : cursor.text(NOT_TEXT, size));
      }
      case 'enum': {
        const symbols = (type as types.EnumType).symbols.map((symbol) => JSON.stringify(symbol));
        return (cursor) => cursor.choose(symbols);
      }
      case 'array': {
        const item = readerOf((type as types.ArrayType).itemsType);
        return (cursor) => `[${cursor.items(item)}]`;
      }
      case 'map': {
        const value = readerOf((type as types.MapType).valuesType as Type);
        return (cursor) => `{${cursor.items(() => `${string(cursor)}:${value(cursor)}`)}}`;
      }
      case 'union:wrapped': {
        const branches = (type as types.WrappedUnionType).types.map(readerOf);
        return (cursor) => cursor.choose(branches)(cursor);
      }
      default:
        return PRIMITIVES[type.typeName] ?? records.get(type) ?? record(type as types.RecordType, () => true, true);
    }
  };

  return root.typeName === 'record' ? record(root as types.RecordType, isSelected, false) : readerOf(root);
}
