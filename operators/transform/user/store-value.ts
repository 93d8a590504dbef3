import { isNested } from '../../../src/core/column-type.ts';
import type { Field } from '../../../src/core/field.ts';
import { arenaBytes, arenaDoubles, arenaInts, arenaLongs, storeLong } from '../../extract/columns/arena.ts';
import type { Column } from '../../extract/columns/column.ts';
import { Input } from '../../extract/columns/input.ts';
import { PRESENT } from '../../extract/columns/states.ts';
import { TypedColumn } from '../../extract/columns/typed-column.ts';
import { bytesFor, spell } from './spell.ts';

/** Puts a value that is not null in a row of a column. It throws for one that has no exact spelling. */
export type Store = (value: unknown, row: number) => void;

const SHORT_TEXT = 64;
/** Short texts go here. A reader may look past the end of one, and stops at the zero. */
const short = new Input();
short.reserve(SHORT_TEXT);
const long = new Input();

/** Says whether the text was short and ASCII, which a loop copies faster than a native call does. */
function storeShort(column: Column, text: string, row: number): boolean {
  const { length } = text;
  if (length > SHORT_TEXT) return false;
  const { bytes } = short;
  let bits = 0;
  for (let index = 0; index < length; index++) {
    const code = text.charCodeAt(index);
    bits |= code;
    bytes[index] = code;
  }
  if (bits >= 0x80) return false;
  bytes[length] = 0;
  column.store(short, 0, length, row);
  return true;
}

/** A value goes by way of its text, as a file's does, unless it already has the column's own type. */
export function storeFor(column: Column, { type, isPresence, layout, decimalComma }: Field): Store {
  if (isPresence) return (_, row) => column.store(short, 0, 0, row);
  if (type.kind === 'blob') {
    return (value, row) => {
      const bytes = bytesFor(value);
      long.reserve(bytes.length);
      long.bytes.set(bytes);
      column.store(long.seal(bytes.length), 0, bytes.length, row);
    };
  }
  const takesText = !isNested(type);
  const asText: Store = (value, row) => {
    if (typeof value === 'string' && takesText && storeShort(column, value, row)) return;
    const text = spell(value, type);
    if (!storeShort(column, text, row)) column.store(long.loadText(text), 0, long.length, row);
  };
  if (!(column instanceof TypedColumn) || layout || decimalComma) return asText;

  const { valueBase, stateBase } = column;
  if (type.sql === 'INTEGER') {
    return (value, row) => {
      if (typeof value !== 'number' || (value | 0) !== value) return asText(value, row);
      arenaInts[valueBase + row] = value;
      arenaBytes[stateBase + row] = PRESENT;
    };
  }
  if (type.sql === 'BIGINT') {
    return (value, row) => {
      if (typeof value === 'bigint' && BigInt.asIntN(64, value) === value) arenaLongs[valueBase + row] = value;
      else if (Number.isSafeInteger(value)) storeLong(valueBase + row, value as number, 1, 0);
      else return asText(value, row);
      arenaBytes[stateBase + row] = PRESENT;
    };
  }
  if (type.sql === 'DOUBLE') {
    return (value, row) => {
      if (typeof value !== 'number') return asText(value, row);
      arenaDoubles[valueBase + row] = value;
      arenaBytes[stateBase + row] = PRESENT;
    };
  }
  return asText;
}
