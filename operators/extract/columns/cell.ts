import type { ColumnType } from '../../../src/core/column-type.ts';
import { type Field, storageOf } from '../../../src/core/field.ts';
import { widthOf } from '../../../src/core/vector.ts';
import { arenaBytes } from './arena.ts';
import { createColumn } from './create-column.ts';
import type { NestedColumn } from './nested-column.ts';
import type { FixedLevel } from './nested-vectors.ts';
import { PRESENT } from './states.ts';
import type { TypedColumn } from './typed-column.ts';

const WIDEST_BYTES = 8;

/** A typed column of one row, which reads a leaf of a nested value just as it would a field. */
export class Cell {
  readonly field: Field;
  readonly column: TypedColumn;
  private readonly level: FixedLevel;
  private readonly offset: number;

  constructor({ room }: NestedColumn, { decimalComma }: Field, type: ColumnType, level: FixedLevel) {
    this.field = { path: [], type, decimalComma };
    this.column = createColumn(this.field, {
      values: room.subarray(0, widthOf(storageOf(type))),
      states: room.subarray(WIDEST_BYTES, WIDEST_BYTES + 1),
    }) as TypedColumn;
    this.level = level;
    this.offset = room.byteOffset;
  }

  /** Moves the column's value to a place of the level, and says whether it had one. */
  moveTo(index: number): boolean {
    this.level.take(index, this.offset >> 2);
    return arenaBytes[this.offset + WIDEST_BYTES] === PRESENT;
  }
}
