import { isUtf8 } from 'node:buffer';
import type { Field } from '../../../src/core/field.ts';
import { arenaBytes, arenaDoubles, arenaInts, storeLong } from '../columns/arena.ts';
import type { Column } from '../columns/column.ts';
import { Input } from '../columns/input.ts';
import { PRESENT } from '../columns/states.ts';
import type { TypedColumn } from '../columns/typed-column.ts';
import { decode } from './charsets.ts';
import { indexOf, offsetsOf } from './layout.ts';
import type { BinaryOptions } from './options.ts';
import { TextFields } from './text-fields.ts';

/** Stores one field of the record that starts at `record`. Gives false for text that is not UTF-8. */
export type FieldReader = (input: Input, record: number, row: number) => boolean;

interface Place {
  readonly offset: number;
  readonly width: number;
}

/** A double holds every integer of this many bytes. */
const EXACT_BYTES = 6;
const scratch = new Input();

export function createFieldReader(
  field: Field,
  column: Column,
  options: BinaryOptions,
  points: Uint8Array | undefined,
): FieldReader {
  const { widths = [], field_types: kinds = [], endianness } = options;
  const index = field.isPresence ? -1 : indexOf(field.path);
  if (index < 0) return bytesReader(column, { offset: 0, width: options.record_length });
  const place = { offset: offsetsOf(widths)[index], width: widths[index] };
  const kind = kinds[index] ?? 'text';
  if (kind === 'text') return textReader(column, place, options, points);
  if (kind === 'bytes') return bytesReader(column, place);
  const typed = column as TypedColumn;
  const isLittle = endianness === 'little';
  return kind === 'float' ? floatReader(typed, place, isLittle) : integerReader(typed, place, isLittle, kind === 'int');
}

function bytesReader(column: Column, { offset, width }: Place): FieldReader {
  return (input, record, row) => {
    column.store(input, record + offset, record + offset + width, row);
    return true;
  };
}

function textReader(
  column: Column,
  { offset, width }: Place,
  options: BinaryOptions,
  points: Uint8Array | undefined,
): FieldReader {
  const text = new TextFields(options, ' \0');
  return (input, record, row) => {
    const { bytes } = input;
    const start = record + offset;
    const end = start + width;
    if (points) text.store(column, scratch, 0, decode(points, bytes, start, end, scratch).length, row);
    else {
      let at = start;
      while (at < end && bytes[at] < 0x80) at++;
      if (at < end && !isUtf8(bytes.subarray(at, end))) return false;
      text.store(column, input, start, end, row);
    }
    return true;
  };
}

function floatReader({ valueBase, stateBase }: TypedColumn, { offset, width }: Place, isLittle: boolean): FieldReader {
  return ({ view }, record, row) => {
    const at = record + offset;
    arenaDoubles[valueBase + row] = width === 4 ? view.getFloat32(at, isLittle) : view.getFloat64(at, isLittle);
    arenaBytes[stateBase + row] = PRESENT;
    return true;
  };
}

function integerReader(column: TypedColumn, { offset, width }: Place, isLittle: boolean, signed: boolean): FieldReader {
  const { valueBase, stateBase } = column;
  const isNarrow = width < 4 || (width === 4 && signed);
  const [highest, step] = isLittle ? [offset + width - 1, -1] : [offset, 1];
  const headBytes = Math.min(width, EXACT_BYTES);
  const factor = 256 ** (width - headBytes);
  return ({ bytes }, record, row) => {
    let at = record + highest;
    let head = signed ? (bytes[at] << 24) >> 24 : bytes[at];
    let tail = 0;
    for (let count = 1; count < width; count++) {
      at += step;
      if (count < headBytes) head = head * 256 + bytes[at];
      else tail = tail * 256 + bytes[at];
    }
    arenaBytes[stateBase + row] = PRESENT;
    if (isNarrow) arenaInts[valueBase + row] = head;
    else if (head * factor < 2 ** 63) storeLong(valueBase + row, head, factor, tail);
    else {
      // The vector is signed, so a value with the 64th bit goes as text.
      scratch.loadText(String(BigInt(head) * BigInt(factor) + BigInt(tail)));
      column.store(scratch, 0, scratch.length, row);
    }
    return true;
  };
}
