import type { ColumnType } from '../../../src/core/column-type.ts';
import type { Field, Path } from '../../../src/core/field.ts';
import { TEXT_SLOT_BYTES } from '../../../src/core/text-slot.ts';
import type { FieldVectors } from '../../../src/core/vector.ts';
import type { Column, ColumnMemory, Packer } from './column.ts';
import type { Input } from './input.ts';
import { createLevel, type Level, placeBytes } from './nested-vectors.ts';
import { DECLINED, NULL, PRESENT } from './states.ts';
import { TextColumn } from './text-column.ts';

/** A value whose elements take more bytes is declined, and so meets the limits on its text. */
export const MOST_WEIGHT = 16 * 1024 * 1024;

/** What a member of an object or a record is read into. */
export interface Wanted {
  readonly name: string;
  readonly path: Path;
  readonly type: ColumnType;
  readonly level: Level;
}

/** The rows that a scan may read. A NULL struct takes a byte to write, and a place in each of its members to hold. */
export function rowsPerScan(capacity: number, fields: readonly Field[]): number {
  const rowBytes = fields.reduce((sum, { storage }) => sum + (storage ? placeBytes(storage) : 0), 0);
  return Math.min(capacity, Math.ceil(MOST_WEIGHT / rowBytes));
}

/** A list, map or struct, whose levels a format fills itself. A value that it stores as JSON instead is declined. */
export class NestedColumn implements Column {
  readonly root: Level;
  /** Its part of the arena, where a `Cell` reads each leaf. */
  readonly room: Uint8Array<ArrayBuffer>;
  private readonly states: Uint8Array;
  private declined: TextColumn | undefined;

  constructor({ values, states }: ColumnMemory, storage: ColumnType) {
    this.root = createLevel(storage);
    this.room = values;
    this.states = states;
    this.declined = undefined;
  }

  /** Says that `root` has this row. */
  setPresent(row: number): void {
    this.states[row] = PRESENT;
    this.declined?.setNull(row);
  }

  store(input: Input, start: number, end: number, row: number): void {
    const { states } = this;
    this.declined ??= new TextColumn({
      values: new Uint8Array(states.length * TEXT_SLOT_BYTES),
      states: new Uint8Array(states.length).fill(NULL),
    });
    this.declined.store(input, start, end, row);
    this.root.setNull(row);
    states[row] = DECLINED;
  }

  setNull(row: number): void {
    this.root.setNull(row);
    this.setPresent(row);
  }

  pack(count: number, packer: Packer): FieldVectors {
    const { declined } = this;
    this.declined = undefined;
    const hasDeclined = this.states.subarray(0, count).includes(DECLINED);
    return { values: this.root.pack(count), declined: hasDeclined ? declined?.pack(count, packer).values : undefined };
  }
}
