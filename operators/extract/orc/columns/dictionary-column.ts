import { allocate } from '../../../../src/core/buffers.ts';
import type { ColumnType } from '../../../../src/core/column-type.ts';
import { INLINE_TEXT_BYTES, TEXT_SLOT_BYTES, WORDS_PER_SLOT } from '../../../../src/core/text-slot.ts';
import { fillSlots, gatherHeap } from '../../columns/text-slots.ts';
import { damaged } from '../damaged.ts';
import { type ColumnLayout, StreamKind } from '../layout.ts';
import type { IntegerRuns } from '../streams/integer-runs.ts';
import type { StripeStreams } from '../streams/stripe-streams.ts';
import { type Faults, longsOf, type Values, wordsOf } from './column.ts';
import { ScalarColumn } from './scalar-column.ts';
import { blankInvalid, NOT_UTF8, totalOf } from './text-values.ts';

/** Entries differ, so few can be shorter than a byte. */
const SPARE_ENTRIES = 1024;

/** Text that is stored as indexes into the stripe's distinct values. Each of those has its slot made once. */
export class DictionaryColumn extends ScalarColumn {
  private readonly indexes: IntegerRuns;
  private readonly bytes: Uint8Array;
  private readonly slots: Int32Array;
  private readonly invalid: ReadonlySet<number>;
  private readonly hasLongEntry: boolean;
  private heapBytes = 0;

  constructor(
    layout: ColumnLayout,
    streams: StripeStreams,
    private readonly type: ColumnType,
    size: number,
  ) {
    super(layout, streams, TEXT_SLOT_BYTES);
    this.indexes = streams.integers(layout, StreamKind.data, 'unsigned int');
    let held = 0;
    this.bytes = streams.chunks(layout, StreamKind.dictionary).readAll((length) => {
      streams.hold(length - held);
      held = length;
    });
    if (size > held + SPARE_ENTRIES) throw damaged('a dictionary has more entries than bytes');
    streams.hold(size * TEXT_SLOT_BYTES);
    const lengths = streams.integers(layout, StreamKind.length, 'unsigned int').take(size);
    if (totalOf(lengths) !== held) throw damaged("a dictionary's entries do not add up to its length");
    this.invalid = new Set(type.kind === 'text' ? blankInvalid(this.bytes, lengths) : []);
    this.slots = new Int32Array(size * WORDS_PER_SLOT);
    this.hasLongEntry = fillSlots(this.slots, lengths, this.bytes) > 0;
  }

  protected override measureContents(_rows: number, count: number): number {
    if (this.hasLongEntry) this.heapBytes = longBytesOf(this.indexes.peek(count), this.slots);
    return this.heapBytes;
  }

  protected decode(count: number, rows: number): Values {
    const indexes = this.indexes.take(count);
    const data = allocate(rows * TEXT_SLOT_BYTES);
    copySlots(indexes, longsOf(this.slots), longsOf(data));
    const heap = this.heapBytes > 0 ? allocate(this.heapBytes) : undefined;
    if (heap) gatherHeap(wordsOf(data), count, this.bytes, heap, this.type.kind === 'text');
    const faults: Faults = new Map();
    for (let index = 0; this.invalid.size > 0 && index < count; index++) {
      if (this.invalid.has(indexes[index])) faults.set(index, NOT_UTF8);
    }
    return { type: this.type, vector: { data, heap }, faults };
  }
}

function checked(index: number, size: number): number {
  if (index < 0 || index >= size) throw damaged('a value is not in its dictionary');
  return index;
}

function longBytesOf(indexes: Int32Array, entries: Int32Array): number {
  const size = entries.length >> 2;
  let total = 0;
  for (let row = 0; row < indexes.length; row++) {
    const length = entries[checked(indexes[row], size) << 2];
    total += length & ((INLINE_TEXT_BYTES - length) >> 31);
  }
  return total;
}

function copySlots(indexes: Int32Array, entries: BigInt64Array, slots: BigInt64Array): void {
  const size = entries.length >> 1;
  for (let row = 0; row < indexes.length; row++) {
    const from = checked(indexes[row], size) << 1;
    slots[row << 1] = entries[from];
    slots[(row << 1) | 1] = entries[from | 1];
  }
}
