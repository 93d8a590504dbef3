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
    this.values = streams.signed(layout, StreamKind.data);
  }

  protected fill(data: Uint8Array, count: number): void {
    const longs = this.values.take(count);
    const width = widthOf(this.type);
    if (width === 8) wordsOf(data).set(longs);
    else if (!narrow(longs, width === 4 ? wordsOf(data) : new Int16Array(data.buffer, data.byteOffset, count))) {
      throw damaged(`a value is out of the range of its type, ${this.type.sql}`);
    }
  }
}

/** Says whether all of them fit. */
function narrow(longs: Int32Array, values: Int32Array | Int16Array): boolean {
  const unused = 32 - values.BYTES_PER_ELEMENT * 8;
  let lost = 0;
  for (let at = 0; at < longs.length; at += 2) {
    const low = longs[at];
    values[at >> 1] = low;
    lost |= (longs[at + 1] ^ (low >> 31)) | (low ^ ((low << unused) >> unused));
  }
  return lost === 0;
}
