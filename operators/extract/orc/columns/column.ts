import { allocate } from '../../../../src/core/buffers.ts';
import type { ColumnType } from '../../../../src/core/column-type.ts';
import type { Vector } from '../../../../src/core/vector.ts';
import { type ColumnLayout, StreamKind } from '../layout.ts';
import type { BitRuns } from '../streams/byte-runs.ts';
import type { StripeStreams } from '../streams/stripe-streams.ts';

/** By row, what is wrong with its value, as it would follow "a value that". The vector is still valid there. */
export type Faults = Map<number, string>;

export interface Values {
  readonly type: ColumnType;
  readonly vector: Vector;
  readonly faults: Faults;
}

/**
 * Reads a column of one stripe, some rows at a time. A vector has a place for every row, but ORC
 * stores nothing for a row whose parent is NULL, and only a flag for one that is NULL itself.
 */
export abstract class Column {
  private readonly nullFlags: BitRuns | undefined;
  private stored = 0;
  private count = 0;

  /** `width` is about the bytes that every row takes. */
  constructor(
    layout: ColumnLayout,
    streams: StripeStreams,
    private readonly width: number,
  ) {
    this.nullFlags = layout.streams[StreamKind.present] && streams.bits(layout, StreamKind.present, true);
  }

  /**
   * The bytes that the next `rows` would take, of which `stored` have a parent. It takes nothing from
   * the streams, and gives up as soon as the answer is more than `room`.
   */
  measure(rows: number, stored: number, room: number): number {
    const fixed = rows * (this.width + 1);
    if (fixed > room) return fixed;
    this.stored = stored;
    this.count = stored - (this.nullFlags?.countOnes(stored) ?? 0);
    return fixed + this.measureContents(rows, this.count, room - fixed);
  }

  /** Takes the rows that were last measured, and found to fit. */
  read(rows: number, parentNulls: Uint8Array | undefined): Values {
    return this.readValues(rows, this.count, this.readNulls(rows, parentNulls));
  }

  protected readNulls(rows: number, parentNulls: Uint8Array | undefined): Uint8Array | undefined {
    const flags = this.nullFlags?.take(this.stored);
    if (this.count === rows) return undefined;
    const nulls = allocate(rows);
    if (flags && parentNulls) {
      for (let row = 0, next = 0; row < rows; row++) nulls[row] = parentNulls[row] || flags[next++];
    } else nulls.set((flags ?? parentNulls) as Uint8Array);
    return nulls;
  }

  /** The bytes beyond its width. `count` of the rows are not NULL. */
  protected measureContents(_rows: number, _count: number, _room: number): number {
    return 0;
  }

  protected abstract readValues(rows: number, count: number, nulls: Uint8Array | undefined): Values;
}

export function wordsOf(bytes: Uint8Array): Int32Array {
  return new Int32Array(bytes.buffer, bytes.byteOffset, bytes.length >> 2);
}

/** For moving eight bytes at a time. V8 makes no BigInt of an element that is only copied or masked. */
export function longsOf(bytes: ArrayBufferView): BigInt64Array {
  return new BigInt64Array(bytes.buffer, bytes.byteOffset, bytes.byteLength >> 3);
}
