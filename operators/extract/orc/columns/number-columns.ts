import { allocate } from '../../../../src/core/buffers.ts';
import type { ColumnType } from '../../../../src/core/column-type.ts';
import { widthOf } from '../../../../src/core/vector.ts';
import { damaged } from '../damaged.ts';
import { type ColumnLayout, StreamKind } from '../layout.ts';
import type { ByteRuns } from '../streams/byte-runs.ts';
import type { Chunks } from '../streams/chunks.ts';
import type { IntegerRuns } from '../streams/integer-runs.ts';
import type { StripeStreams } from '../streams/stripe-streams.ts';
import { type Values, wordsOf } from './column.ts';
import { ScalarColumn } from './scalar-column.ts';

abstract class FixedColumn extends ScalarColumn {
  constructor(
    layout: ColumnLayout,
    streams: StripeStreams,
    protected readonly type: ColumnType,
  ) {
    super(layout, streams, widthOf(type));
  }

  protected abstract fill(data: Uint8Array, count: number): void;

  protected decode(count: number, rows: number): Values {
    const data = allocate(rows * widthOf(this.type));
    this.fill(data, count);
    return { type: this.type, vector: { data }, faults: new Map() };
  }
}

/** BOOLEAN or TINYINT. */
export class ByteColumn extends FixedColumn {
  private readonly values: ByteRuns;

  constructor(layout: ColumnLayout, streams: StripeStreams, type: ColumnType) {
    super(layout, streams, type);
    this.values =
      type.kind === 'boolean' ? streams.bits(layout, StreamKind.data, false) : streams.bytes(layout, StreamKind.data);
  }

  protected fill(data: Uint8Array, count: number): void {
    data.set(this.values.take(count));
  }
}

export class FloatColumn extends FixedColumn {
  private readonly values: Chunks;

  constructor(layout: ColumnLayout, streams: StripeStreams, type: ColumnType) {
    super(layout, streams, type);
    this.values = streams.chunks(layout, StreamKind.data);
  }

  protected fill(data: Uint8Array, count: number): void {
    this.values.readInto(data, count * widthOf(this.type));
  }
}

export class IntegerColumn extends FixedColumn {
  private readonly values: IntegerRuns;

  constructor(layout: ColumnLayout, streams: StripeStreams, type: ColumnType) {
    super(layout, streams, type);
    this.values = streams.integers(layout, StreamKind.data, widthOf(type) === 8 ? 'long' : 'int');
  }

  protected fill(data: Uint8Array, count: number): void {
    const words = this.values.take(count);
    if (widthOf(this.type) > 2) wordsOf(data).set(words);
    else if (!storeShorts(words, new Int16Array(data.buffer))) throw damaged('an integer of 16 bits is out of range');
  }
}

/** Says whether they all fit. */
function storeShorts(words: Int32Array, shorts: Int16Array): boolean {
  let lost = 0;
  for (let index = 0; index < words.length; index++) {
    const word = words[index];
    shorts[index] = word;
    lost |= word ^ ((word << 16) >> 16);
  }
  return lost === 0;
}
