import { type Batch, indexOfRun } from './batch.ts';
import type { ColumnType } from './column-type.ts';
import { Verdict } from './format.ts';
import type { Span } from './part.ts';
import { INLINE_TEXT_BYTES, WORDS_PER_SLOT } from './text-slot.ts';
import { type Vector, widthOf } from './vector.ts';

/** A loop copies this many bytes faster than a native call does. */
const FEW_BYTES = 64;

export const CHUNK_RECORDS = 2048;

/** What an INTO block passes on as it was extracted, and so can be read without a query. */
export interface Unchanged {
  readonly batch: Batch;
  /** For each of its columns that is just a field, the field's index and the type of its vectors. */
  readonly fields: readonly (Extracted | undefined)[];
  /** It has one row for each record that is to load. */
  readonly hasEveryRecord: boolean;
}

export interface Extracted {
  readonly field: number;
  readonly storage: ColumnType;
}

/** The records that are to load, of a chunk that starts at `from`. */
export function loadingFrom({ verdicts }: Batch, from: number): number[] {
  const records: number[] = [];
  const to = Math.min(from + CHUNK_RECORDS, verdicts.length);
  for (let record = from; record < to; record++) if (verdicts[record] === Verdict.load) records.push(record);
  return records;
}

/** Some of a batch's records, in order, as spans of its parts. */
export function stretchesOf({ spans, firstRows }: Batch, records: readonly number[]): Span[] {
  const stretches: Span[] = [];
  for (let index = 0, span = -1; index < records.length; ) {
    const first = records[index++];
    if (first >= firstRows[span + 1]) span = indexOfRun(firstRows, first);
    let end = first + 1;
    for (; index < records.length && records[index] === end && end < firstRows[span + 1]; index++) end++;
    const shift = spans[span].from - firstRows[span];
    stretches.push({ part: spans[span].part, from: first + shift, to: end + shift });
  }
  return stretches;
}

/** One extracted field of `count` records, as one vector. */
export function gather(stretches: readonly Span[], { field, storage }: Extracted, count: number): Vector {
  const width = widthOf(storage);
  const data = new Uint8Array(count * width);
  let nulls: Uint8Array | undefined;
  let hasHeap = false;
  let at = 0;
  for (const { part, from, to } of stretches) {
    const { values } = part.records.fields[field];
    copy(values.data, from * width, to * width, data, at * width);
    if (values.nulls) {
      nulls ??= new Uint8Array(count);
      copy(values.nulls, from, to, nulls, at);
    }
    hasHeap ||= values.heap !== undefined;
    at += to - from;
  }
  return { data, nulls, heap: hasHeap ? gatherHeap(stretches, field, data) : undefined };
}

/** Copies the long texts that some gathered slots name, and points the slots at the copies. */
function gatherHeap(stretches: readonly Span[], field: number, data: Uint8Array): Uint8Array<ArrayBuffer> {
  const slots = new Uint32Array(data.buffer);
  let length = 0;
  for (let slot = 0; slot < slots.length; slot += WORDS_PER_SLOT)
    if (slots[slot] > INLINE_TEXT_BYTES) length += slots[slot];
  const heap = new Uint8Array(Buffer.allocUnsafeSlow(length).buffer);
  let slot = 0;
  let filled = 0;
  for (const { part, from, to } of stretches) {
    const at = filled;
    let start = 0;
    for (const end = slot + (to - from) * WORDS_PER_SLOT; slot < end; slot += WORDS_PER_SLOT) {
      if (slots[slot] <= INLINE_TEXT_BYTES) continue;
      if (filled === at) start = slots[slot + 2];
      slots[slot + 2] = filled;
      filled += slots[slot];
    }
    if (filled > at) copy(part.records.fields[field].values.heap as Uint8Array, start, start + filled - at, heap, at);
  }
  return heap;
}

function copy(source: Uint8Array, start: number, end: number, target: Uint8Array, at: number): void {
  if (end - start > FEW_BYTES) target.set(source.subarray(start, end), at);
  else for (let index = start; index < end; index++) target[at + index - start] = source[index];
}
