import { allocate, concatenate } from '../../../src/core/buffers.ts';
import type { Parcel, Unpacked } from '../../../src/core/message.ts';
import { int64At } from '../protocol/wire.ts';
import { Attribute, batchEnd, Header, viewOf } from './batch-header.ts';
import { damageIn, type OpenBatch, openBatches } from './batches.ts';
import { type Collector, collectorFor } from './metadata.ts';
import { damaged, RecordCursor } from './record-cursor.ts';

/** Finds the messages in a parcel of record batches. Where none is compressed, no value is copied. */
export async function unpack(
  parcel: Parcel,
  capacity: number,
  metadataKeys: readonly string[],
  roomOf = threadScratch,
): Promise<Unpacked> {
  const opened = await openBatches(parcel, capacity);
  const { batches, aborted } = opened;
  const view = viewOf(parcel.bytes);
  const piecesOf = ({ at, pieces }: OpenBatch) =>
    pieces ?? [parcel.bytes.subarray(at + Header.records, batchEnd(view, at))];
  const isInPlace = batches.every(({ pieces }) => !pieces);
  const bytes = isInPlace ? parcel.bytes : concatenate(batches.flatMap(piecesOf));
  const rows = Math.min(
    capacity,
    batches.reduce((sum, { count }) => sum + count, 0),
  );
  const walk = new Walk(parcel, bytes, rows, metadataKeys, roomOf(rows * 9));

  let { end, damage, stoppedAt } = opened;
  let limit = 0;
  for (const batch of batches) {
    const start = isInPlace ? batch.at + Header.records : limit;
    limit = isInPlace ? batchEnd(view, batch.at) : piecesOf(batch).reduce((sum, piece) => sum + piece.length, start);
    const before = walk.count;
    try {
      const unread = walk.batch(view, batch, start, limit);
      if (unread !== undefined) [end, stoppedAt] = [unread, batch.at];
    } catch (error) {
      walk.count = before;
      for (const row of walk.refusals.keys()) if (row >= before) walk.refusals.delete(row);
      damage = damageIn(view, batch.at, error);
      end = Math.max(parcel.from, Math.min(int64At(view, batch.at), parcel.to));
      break;
    }
  }
  const hasRest = !damage && end < parcel.to && stoppedAt < parcel.bytes.length;
  const rest = hasRest
    ? { bytes: concatenate([parcel.bytes.subarray(stoppedAt)]), from: end, to: parcel.to, detail: aborted }
    : undefined;
  const { count, starts, ends, tombstones, offsets, refusals, collectors } = walk;
  const metadata = new Map(collectors.map(([key, collector]) => [key, collector.finish()]));
  return { messages: { bytes, count, starts, ends, tombstones }, offsets, metadata, refusals, end, rest, damage };
}

let kept = new ArrayBuffer(0);

/** Room for the places of the values, where a thread is done with them before it unpacks again. */
function threadScratch(bytes: number): ArrayBuffer {
  if (kept.byteLength < bytes) kept = new ArrayBuffer(bytes);
  return kept;
}

/** The messages found so far. */
class Walk {
  readonly offsets: Float64Array<ArrayBuffer>;
  readonly starts: Uint32Array;
  readonly ends: Uint32Array;
  readonly tombstones: Uint8Array;
  readonly refusals = new Map<number, string>();
  readonly collectors: readonly (readonly [string, Collector])[];
  count = 0;
  private readonly parcel: Parcel;
  private readonly cursor: RecordCursor;
  private readonly describesTombstones: boolean;

  constructor(parcel: Parcel, bytes: Uint8Array, rows: number, metadataKeys: readonly string[], scratch: ArrayBuffer) {
    this.parcel = parcel;
    this.describesTombstones = metadataKeys.includes('#tombstone');
    this.cursor = new RecordCursor(new Uint8Array(bytes.buffer, bytes.byteOffset, bytes.length));
    this.offsets = new Float64Array(allocate(rows * 8).buffer, 0, rows);
    this.starts = new Uint32Array(scratch, 0, rows);
    this.ends = new Uint32Array(scratch, rows * 4, rows);
    this.tombstones = new Uint8Array(scratch, rows * 8, rows);
    this.collectors = metadataKeys.flatMap((key) => {
      const collector = collectorFor(key, this.cursor, rows);
      return collector ? [[key, collector] as const] : [];
    });
  }

  /** Adds a batch whose records lie from `start` to `limit`. Gives the offset of the first that there is no room for. */
  batch(view: DataView, { at, count }: OpenBatch, start: number, limit: number): number | undefined {
    const { cursor, offsets, starts, ends, tombstones, collectors } = this;
    const { from, to } = this.parcel;
    const baseOffset = int64At(view, at);
    const lastDelta = view.getInt32(at + Header.lastOffsetDelta);
    const isAppendTime = (view.getInt16(at + Header.attributes) & Attribute.logAppendTime) !== 0;
    const baseTimestamp = int64At(view, at + (isAppendTime ? Header.maxTimestamp : Header.baseTimestamp));
    cursor.at = start;
    for (let left = count, previous = -1; left > 0; left--) {
      cursor.next(limit);
      const { offsetDelta, valueStart, valueLength } = cursor;
      if (offsetDelta <= previous || offsetDelta > lastDelta) throw new Error('its offsets are out of order');
      previous = offsetDelta;
      const offset = baseOffset + offsetDelta;
      if (offset < from || offset >= to) continue;
      if (this.count === offsets.length) return offset;
      const row = this.count++;
      offsets[row] = offset;
      starts[row] = valueStart;
      ends[row] = valueLength < 0 ? valueStart : valueStart + valueLength;
      tombstones[row] = valueLength < 0 ? 1 : 0;
      if (collectors.length > 0 && (valueLength >= 0 || this.describesTombstones))
        this.collect(row, offset, isAppendTime ? baseTimestamp : baseTimestamp + cursor.timestampDelta);
    }
    if (cursor.at !== limit) throw damaged();
    return undefined;
  }

  private collect(row: number, offset: number, timestamp: number): void {
    for (const [, collector] of this.collectors) {
      const refusal = collector.add(row, offset, timestamp);
      if (refusal !== undefined) this.refusals.set(row, refusal);
    }
  }
}
