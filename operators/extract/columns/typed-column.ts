import { TEXT_SLOT_BYTES } from '../../../src/core/text-slot.ts';
import type { FieldVectors } from '../../../src/core/vector.ts';
import { type Column, type ColumnMemory, type Packer, packVector } from './column.ts';
import type { Input } from './input.ts';
import { DECLINED, NULL } from './states.ts';
import { TextColumn } from './text-column.ts';

/**
 * A column of fixed-width values in the arena, with a fast reader for their canonical spelling.
 * A reader is one flat function that makes its own stores: a helper that several classes share
 * would have to check which class it was called on, at twice the cost.
 */
export abstract class TypedColumn implements Column {
  /** The index of the first value in the arena's view of that width, and of the first state. */
  readonly valueBase: number;
  readonly stateBase: number;
  private readonly memory: ColumnMemory;
  private declined: TextColumn | undefined;

  constructor(memory: ColumnMemory) {
    const { values, states } = memory;
    this.valueBase = (values.byteOffset / (values.length / states.length)) | 0;
    this.stateBase = states.byteOffset | 0;
    this.memory = memory;
    this.declined = undefined;
  }

  get mayHaveDeclined(): boolean {
    return this.declined !== undefined;
  }

  /**
   * Reads the canonical value that starts at `at` into `row`, and gives its end, or `UNREAD`.
   * Scanning and converting are one pass, so the caller checks that the field ends there too.
   */
  abstract read(bytes: Buffer, at: number, row: number): number;

  store(input: Input, start: number, end: number, row: number): void {
    if (this.read(input.bytes, start, row) === end) return;
    const { states } = this.memory;
    this.declined ??= new TextColumn({
      values: new Uint8Array(states.length * TEXT_SLOT_BYTES),
      states: new Uint8Array(states.length),
    });
    this.declined.store(input, start, end, row);
    states[row] = DECLINED;
  }

  setNull(row: number): void {
    this.memory.states[row] = NULL;
    this.declined?.setNull(row);
  }

  pack(count: number, packer: Packer): FieldVectors {
    const { declined } = this;
    const { values: room, states } = this.memory;
    const values = packVector(room.subarray(0, (count * room.length) / states.length), states, count, packer);
    this.declined = undefined;
    if (!declined || !states.subarray(0, count).includes(DECLINED)) return { values };
    for (let row = 0; row < count; row++) if (states[row] !== DECLINED) declined.setNull(row);
    return { values, declined: declined.pack(count, packer).values };
  }
}
