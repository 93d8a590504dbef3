import { allocate } from '../../../../src/core/buffers.ts';
import type { ColumnType } from '../../../../src/core/column-type.ts';
import { INLINE_TEXT_BYTES, TEXT_SLOT_BYTES, WORDS_PER_SLOT } from '../../../../src/core/text-slot.ts';
import { damaged } from '../damaged.ts';
import { type ColumnLayout, StreamKind } from '../layout.ts';
import type { IntegerRuns } from '../streams/integer-runs.ts';
import type { StripeStreams } from '../streams/stripe-streams.ts';
import { type Faults, type Values, wordsOf } from './column.ts';
import { ScalarColumn } from './scalar-column.ts';
import { blankInvalid, fillSlots, gatherHeap, NOT_UTF8, totalOf } from './text-slots.ts';

/** A slot, and the length that it is made from. */
const ENTRY_BYTES = TEXT_SLOT_BYTES + 8;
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
    this.indexes = streams.unsigned(layout, StreamKind.data);
    let held = 0;
    this.bytes = streams.chunks(layout, StreamKind.dictionary).readAll((length) => {
      streams.hold(length - held);
      held = length;
    });
    if (size > held + SPARE_ENTRIES) throw damaged('a dictionary has more entries than bytes');
    streams.hold(size * ENTRY_BYTES);
    const lengths = streams.unsigned(layout, StreamKind.length).take(size);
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
    copySlots(indexes, this.slots, wordsOf(data));
    const heap = this.heapBytes > 0 ? allocate(this.heapBytes) : undefined;
    if (heap) gatherHeap(wordsOf(data), count, this.bytes, heap);
    const faults: Faults = new Map();
    for (let index = 0; this.invalid.size > 0 && index < count; index++) {
      if (this.invalid.has(indexes[index * 2])) faults.set(index, NOT_UTF8);
    }
    return { type: this.type, vector: { data, heap }, faults };
  }
}

function slotOf(indexes: Int32Array, at: number, entries: Int32Array): number {
  const index = indexes[at];
  if (index >>> 0 >= entries.length >> 2 || indexes[at + 1] !== 0) throw damaged('a value is not in its dictionary');
  return index << 2;
}

function longBytesOf(indexes: Int32Array, entries: Int32Array): number {
  let total = 0;
  for (let at = 0; at < indexes.length; at += 2) {
    const length = entries[slotOf(indexes, at, entries)];
    total += length & ((INLINE_TEXT_BYTES - length) >> 31);
  }
  return total;
}

function copySlots(indexes: Int32Array, entries: Int32Array, slots: Int32Array): void {
  for (let at = 0; at < indexes.length; at += 2) {
    const from = slotOf(indexes, at, entries);
    const to = at << 1;
    slots[to] = entries[from];
    slots[to + 1] = entries[from + 1];
    slots[to + 2] = entries[from + 2];
    slots[to + 3] = entries[from + 3];
  }
}
