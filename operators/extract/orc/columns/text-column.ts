import { allocate, recycle } from '../../../../src/core/buffers.ts';
import type { ColumnType } from '../../../../src/core/column-type.ts';
import { TEXT_SLOT_BYTES } from '../../../../src/core/text-slot.ts';
import { fillSlots, gatherHeap } from '../../columns/text-slots.ts';
import { type ColumnLayout, StreamKind } from '../layout.ts';
import type { Chunks } from '../streams/chunks.ts';
import type { IntegerRuns } from '../streams/integer-runs.ts';
import type { StripeStreams } from '../streams/stripe-streams.ts';
import { type Values, wordsOf } from './column.ts';
import { ScalarColumn } from './scalar-column.ts';
import { blankInvalid, NOT_UTF8, totalOf } from './text-values.ts';

/** Text or bytes, stored value by value. */
export class TextColumn extends ScalarColumn {
  private readonly lengths: IntegerRuns;
  private readonly contents: Chunks;
  private totalBytes = 0;

  constructor(
    layout: ColumnLayout,
    streams: StripeStreams,
    private readonly type: ColumnType,
  ) {
    super(layout, streams, TEXT_SLOT_BYTES);
    this.lengths = streams.integers(layout, StreamKind.length, 'unsigned int');
    this.contents = streams.chunks(layout, StreamKind.data);
  }

  protected override measureContents(_rows: number, count: number): number {
    this.totalBytes = totalOf(this.lengths.peek(count));
    return this.totalBytes;
  }

  protected decode(count: number, rows: number): Values {
    const { type, totalBytes } = this;
    const lengths = this.lengths.take(count);
    const bytes = allocate(totalBytes);
    this.contents.readInto(bytes, totalBytes);
    const invalid = type.kind === 'text' ? blankInvalid(bytes, lengths) : [];
    const faults = new Map(invalid.map((index) => [index, NOT_UTF8]));
    const data = allocate(rows * TEXT_SLOT_BYTES);
    const longBytes = fillSlots(wordsOf(data), lengths, bytes);
    if (longBytes > 0 && longBytes === totalBytes) return { type, vector: { data, heap: bytes }, faults };
    const heap = longBytes > 0 ? allocate(longBytes) : undefined;
    if (heap) gatherHeap(wordsOf(data), count, bytes, heap, type.kind === 'text');
    recycle([bytes.buffer]);
    return { type, vector: { data, heap }, faults };
  }
}
