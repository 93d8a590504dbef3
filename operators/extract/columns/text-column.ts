import { allocate } from '../../../src/core/buffers.ts';
import { INLINE_TEXT_BYTES, WORDS_PER_SLOT } from '../../../src/core/text-slot.ts';
import type { Vector } from '../../../src/core/vector.ts';
import { type Column, type ColumnMemory, type Packer, packVector } from './column.ts';
import type { Input } from './input.ts';
import { NULL, PRESENT } from './states.ts';
import { MASKS } from './text-slots.ts';

const LONGEST_WORD_COPY = 96;
const NO_HEAP = new Uint8Array(0);

export class TextColumn implements Column {
  /** Where its slots and states start in their buffer, for a reader that fills short values in itself. */
  readonly slotBase: number;
  readonly stateBase: number;
  private readonly states: Uint8Array<ArrayBuffer>;
  private readonly slots: Int32Array<ArrayBuffer>;
  private heap = NO_HEAP;
  private heapView = new DataView(NO_HEAP.buffer);
  private heapLength = 0;
  private expectedHeapLength = 0;
  /** The last row that took heap, and where: a row that is written again gives it back. */
  private heapRow = -1;
  private heapRowStart = 0;

  constructor({ values, states }: ColumnMemory) {
    this.slots = new Int32Array(values.buffer, values.byteOffset, values.length / 4);
    this.states = states;
    this.slotBase = values.byteOffset / 4;
    this.stateBase = states.byteOffset;
  }

  store(input: Input, start: number, end: number, row: number): void {
    const { slots } = this;
    const { view } = input;
    const length = end - start;
    const slot = row * WORDS_PER_SLOT;
    if (row === this.heapRow) this.heapLength = this.heapRowStart;
    this.states[row] = PRESENT;
    slots[slot] = length;
    if (length > INLINE_TEXT_BYTES) {
      slots[slot + 1] = view.getInt32(start, true);
      slots[slot + 2] = this.copyToHeap(input, start, length, row);
      return;
    }
    // Three masked words, with no branch on the length.
    slots[slot + 1] = view.getInt32(start, true) & MASKS[length << 2];
    slots[slot + 2] = view.getInt32(start + 4, true) & MASKS[(length << 2) + 1];
    slots[slot + 3] = view.getInt32(start + 8, true) & MASKS[(length << 2) + 2];
  }

  setNull(row: number): void {
    const { slots } = this;
    const slot = row * WORDS_PER_SLOT;
    if (row === this.heapRow) this.heapLength = this.heapRowStart;
    this.states[row] = NULL;
    slots[slot] = 0;
    slots[slot + 1] = 0;
    slots[slot + 2] = 0;
    slots[slot + 3] = 0;
  }

  pack(count: number, packer: Packer): { values: Vector } {
    const values = packVector(this.slots.subarray(0, count * WORDS_PER_SLOT), this.states, count, packer);
    const heap = this.heapLength > 0 ? this.heap.subarray(0, this.heapLength) : undefined;
    this.expectedHeapLength = this.heapLength;
    this.heap = NO_HEAP;
    this.heapLength = 0;
    this.heapRow = -1;
    return { values: { ...values, heap } };
  }

  private copyToHeap(input: Input, start: number, length: number, row: number): number {
    const offset = this.heapLength;
    if (offset + length + 4 > this.heap.length) this.grow(offset + length + 4, input.length);
    if (length > LONGEST_WORD_COPY) {
      input.bytes.copy(this.heap, offset, start, start + length);
    } else {
      const { view } = input;
      const { heapView } = this;
      for (let index = 0; index < length; index += 4) {
        heapView.setInt32(offset + index, view.getInt32(start + index, true), true);
      }
    }
    this.heapRow = row;
    this.heapRowStart = offset;
    this.heapLength = offset + length;
    return offset;
  }

  private grow(needed: number, inputLength: number): void {
    const expected = Math.min(Math.ceil(this.expectedHeapLength * 1.1), inputLength);
    const { buffer } = allocate(Math.max(needed, expected, this.heap.length * 2));
    const heap = new Uint8Array(buffer);
    heap.set(this.heap.subarray(0, this.heapLength));
    this.heap = heap;
    this.heapView = new DataView(buffer);
  }
}
