import { type FieldVectors, TEXT_SLOT_BYTES } from '../../../src/core/vector.ts';
import { type Column, type ColumnMemory, DECLINED, NULL, type Packer, PRESENT, packVector } from './column.ts';
import type { Input } from './input.ts';
import { TextColumn } from './text-column.ts';

/** What `read` gives when the bytes do not start with a canonical value. */
export const UNREAD = -1;

const TWO_TO_32 = 2 ** 32;

/** A column of fixed-width values, with a fast reader for their canonical spelling. */
export abstract class TypedColumn implements Column {
  protected readonly states: Uint8Array<ArrayBuffer>;
  protected readonly view: DataView<ArrayBuffer>;
  private readonly values: Uint8Array<ArrayBuffer>;
  private declined: TextColumn | undefined;

  constructor({ values, states }: ColumnMemory) {
    this.values = values;
    this.view = new DataView(values.buffer, values.byteOffset, values.length);
    this.states = states;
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
    const capacity = this.states.length;
    this.declined ??= new TextColumn({
      values: new Uint8Array(capacity * TEXT_SLOT_BYTES),
      states: new Uint8Array(capacity),
    });
    this.declined.store(input, start, end, row);
    this.states[row] = DECLINED;
  }

  setNull(row: number): void {
    this.states[row] = NULL;
    this.declined?.setNull(row);
  }

  pack(count: number, packer: Packer): FieldVectors {
    const { states, declined } = this;
    const width = this.values.length / states.length;
    const values = packVector(this.values.subarray(0, count * width), states, count, packer);
    this.declined = undefined;
    if (!declined || !states.subarray(0, count).includes(DECLINED)) return { values };
    for (let row = 0; row < count; row++) if (states[row] !== DECLINED) declined.setNull(row);
    return { values, declined: declined.pack(count, packer).values };
  }

  protected setInt32(row: number, value: number): void {
    this.view.setInt32(row * 4, value, true);
    this.states[row] = PRESENT;
  }

  /** Stores `high * factor + low`. A BigInt is made only when a double could not hold it. */
  protected setInt64(row: number, high: number, factor: number, low: number): void {
    const product = high * factor;
    const value = product + low;
    if (Math.abs(product) + Math.abs(low) <= Number.MAX_SAFE_INTEGER) {
      this.view.setInt32(row * 8, value | 0, true);
      this.view.setInt32(row * 8 + 4, Math.floor(value / TWO_TO_32), true);
    } else {
      this.view.setBigInt64(row * 8, BigInt(high) * BigInt(factor) + BigInt(low), true);
    }
    this.states[row] = PRESENT;
  }
}
