import { indexOfRun } from '../../../../src/core/batch.ts';
import { allocate } from '../../../../src/core/buffers.ts';
import { listType, mapType } from '../../../../src/core/column-type.ts';
import { type ColumnLayout, StreamKind } from '../layout.ts';
import type { IntegerRuns } from '../streams/integer-runs.ts';
import type { StripeStreams } from '../streams/stripe-streams.ts';
import { Column, type Faults, type Values, wordsOf } from './column.ts';
import { findBadMaps } from './map-keys.ts';
import { measureAll, structOf } from './struct-columns.ts';
import { totalOf } from './text-values.ts';

const OFFSET_BYTES = 4;

/** A list, whose one child is its elements, or a map, whose two are its keys and values. */
export class ListColumn extends Column {
  private readonly lengths: IntegerRuns;

  constructor(
    layout: ColumnLayout,
    streams: StripeStreams,
    private readonly children: readonly Column[],
  ) {
    super(layout, streams, OFFSET_BYTES);
    this.lengths = streams.integers(layout, StreamKind.length, 'unsigned int');
  }

  protected override measureContents(_rows: number, count: number, room: number): number {
    const elements = totalOf(this.lengths.peek(count));
    return measureAll(this.children, elements, () => elements, room);
  }

  protected readValues(rows: number, count: number, nulls: Uint8Array | undefined): Values {
    const data = allocate((rows + 1) * OFFSET_BYTES);
    const offsets = wordsOf(data);
    fillOffsets(offsets, this.lengths.take(count), nulls);
    const children = this.children.map((child) => child.read(offsets[rows], undefined));
    const isMap = children.length === 2;
    const elements = isMap ? structOf(['key', 'value'], children, undefined) : children[0];
    const faults = faultsByRow(elements.faults, offsets);
    const vector = { data, nulls, children: [elements.vector] };
    if (!isMap) return { type: listType(elements.type), vector, faults };

    const [keys, values] = children;
    for (const [row, fault] of findBadMaps(keys, offsets)) {
      vector.nulls ??= new Uint8Array(rows);
      vector.nulls[row] = 1;
      if (!faults.has(row)) faults.set(row, fault);
    }
    return { type: mapType(keys.type, values.type), vector, faults };
  }
}

function fillOffsets(offsets: Int32Array, lengths: Int32Array, nulls: Uint8Array | undefined): void {
  offsets[0] = 0;
  for (let row = 0, next = 0, end = 0; row < offsets.length - 1; row++) {
    if (nulls === undefined || nulls[row] === 0) end += lengths[next++];
    offsets[row + 1] = end;
  }
}

function faultsByRow(faults: Faults, offsets: Int32Array): Faults {
  const starts = faults.size > 0 ? Array.from(offsets) : [];
  return new Map(Array.from(faults, ([element, fault]) => [indexOfRun(starts, element), fault]));
}
