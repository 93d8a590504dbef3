/// <reference lib="es2024.string" />
import { isNested } from '../../../src/core/column-type.ts';
import type { Field } from '../../../src/core/field.ts';
import { arenaBytes, storeLong } from '../../extract/columns/arena.ts';
import type { Column } from '../../extract/columns/column.ts';
import { Input } from '../../extract/columns/input.ts';
import { PRESENT } from '../../extract/columns/states.ts';
import { TypedColumn } from '../../extract/columns/typed-column.ts';
import { bytesFor, spell } from './spell.ts';
import type { TextQueue } from './text-queue.ts';

/** Puts a value in a row of a column. It throws for one that has no exact spelling. */
export type Store = (value: unknown, row: number) => void;

const input = new Input();

/** Whether the column's values can be put in the arena as they are, where they have its type. */
export const takesOwnType = (column: Column, { layout, decimalComma }: Field): column is TypedColumn =>
  column instanceof TypedColumn && !layout && !decimalComma;

/** A value goes by way of its text, as a file's does. */
export function storeFor(column: Column, field: Field, texts: TextQueue): Store {
  const { type, isPresence } = field;
  if (isPresence) return (value, row) => (value === undefined ? column.setNull(row) : column.store(input, 0, 0, row));
  const takesText = !isNested(type) && type.kind !== 'blob';
  const long = type.sql === 'BIGINT' && takesOwnType(column, field) ? column : undefined;
  return (value, row) => {
    if (value === null || value === undefined) column.setNull(row);
    else if (takesText && typeof value === 'string' && value.isWellFormed()) texts.add(value, row);
    else if (long && Number.isSafeInteger(value)) {
      storeLong(long.valueBase + row, value as number, 1, 0);
      arenaBytes[long.stateBase + row] = PRESENT;
    } else if (type.kind === 'blob') {
      const bytes = bytesFor(value);
      input.reserve(bytes.length);
      input.bytes.set(bytes);
      column.store(input.seal(bytes.length), 0, bytes.length, row);
    } else texts.add(spell(value, type), row);
  };
}
