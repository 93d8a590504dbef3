import { crc32c } from '@node-rs/crc32';
import { messageOf } from '../../../src/core/errors.ts';
import type { Parcel, Unpacked } from '../../../src/core/message.ts';
import type { AbortedTransaction } from '../protocol/fetch.ts';
import { int64At } from '../protocol/wire.ts';
import { Attribute, batchEnd, FORMAT, Header, nextOffset, viewOf } from './batch-header.ts';
import { loadCodec } from './codecs.ts';
import { damaged, RecordCursor } from './record-cursor.ts';
import { AbortedTransactions } from './transactions.ts';

/** A batch of messages that are to be loaded. */
export interface OpenBatch {
  /** Where it is in its parcel. */
  readonly at: number;
  readonly count: number;
  /** Its records, if they were compressed. */
  readonly pieces?: readonly Uint8Array[];
}

export interface Opened extends Pick<Unpacked, 'end' | 'damage'> {
  readonly batches: readonly OpenBatch[];
  /** Where the batches that it did not get to start, and the aborted transactions that reach into them. */
  readonly stoppedAt: number;
  readonly aborted: readonly AbortedTransaction[];
}

/** Compressed batches are opened up to this size at a time, so that the budget of memory sees them grow. */
const UNPACKED_BYTES = 4 * 1024 * 1024;
const LEAST_RECORD_BYTES = 7;

export const Marker = { abort: 0, commit: 1 } as const;

export function damageIn(view: DataView, at: number, error: unknown): Unpacked['damage'] {
  return {
    message: `a record batch cannot be read: ${messageOf(error)}`,
    resume: Math.max(int64At(view, at) + 1, nextOffset(view, at)),
  };
}

/** Checks and decompresses a parcel's batches, leaving out markers and what was aborted. Only a lone batch exceeds `capacity`. */
export async function openBatches({ bytes, from, to, detail }: Parcel, capacity: number): Promise<Opened> {
  const view = viewOf(bytes);
  const aborted = new AbortedTransactions(detail as AbortedTransaction[]);
  const batches: OpenBatch[] = [];
  let damage: Unpacked['damage'];
  let offset = from;
  let at = 0;
  for (let rows = 0, size = 0; at < bytes.length && rows < capacity && size < UNPACKED_BYTES; at = batchEnd(view, at)) {
    const isCurrent = view.getInt8(at + Header.magic) === FORMAT;
    const codec = isCurrent ? view.getInt16(at + Header.attributes) & Attribute.codec : 0;
    // Outside the guard below: a codec that fails to load is no damage in the batch.
    const decompress = codec === 0 ? undefined : await loadCodec(codec);
    try {
      if (!isCurrent) throw new Error('it is in a format from before Kafka 0.11');
      const end = batchEnd(view, at);
      checkBatch(bytes, view, at);
      const count = view.getInt32(at + Header.recordCount);
      if (count !== 0 && holdsMessages(bytes, view, at, aborted)) {
        if (rows > 0 && rows + count > capacity) break;
        const start = at + Header.records;
        const pieces = decompress?.(Buffer.from(bytes.buffer, bytes.byteOffset + start, end - start));
        const length = pieces?.reduce((sum, piece) => sum + piece.length, 0);
        if (count < 0 || count * LEAST_RECORD_BYTES > (length ?? end - start)) throw damaged();
        batches.push({ at, count, pieces });
        rows += count;
        size += length ?? 0;
      }
    } catch (error) {
      damage = damageIn(view, at, error);
      break;
    }
    offset = Math.max(offset, Math.min(nextOffset(view, at), to));
  }
  return { batches, end: offset, damage, stoppedAt: at, aborted: aborted.remaining() };
}

export function checkBatch(bytes: Uint8Array, view: DataView, at: number): void {
  if (crc32c(bytes.subarray(at + Header.attributes, batchEnd(view, at))) !== view.getUint32(at + Header.checksum))
    throw new Error('its checksum is wrong');
}

/** Only a control batch holds markers. A message whose key looks like a marker's is a message. */
function holdsMessages(bytes: Uint8Array, view: DataView, at: number, aborted: AbortedTransactions): boolean {
  const attributes = view.getInt16(at + Header.attributes);
  if ((attributes & (Attribute.transactional | Attribute.control)) === 0) return true;
  const producer = String(view.getBigInt64(at + Header.producer));
  const last = nextOffset(view, at) - 1;
  if ((attributes & Attribute.control) === 0) return !aborted.covers(producer, last);
  if (markerIn(bytes, view, at) === Marker.abort) aborted.end(producer, last);
  return false;
}

/** The type of a control batch's marker, unless compaction has taken it. */
export function markerIn(bytes: Uint8Array, view: DataView, at: number): number | undefined {
  if (view.getInt32(at + Header.recordCount) === 0) return undefined;
  const cursor = new RecordCursor(bytes);
  cursor.at = at + Header.records;
  cursor.next(batchEnd(view, at));
  // A marker's key is a version and then its type.
  return cursor.keyLength >= 4 ? view.getInt16(cursor.keyStart + 2) : undefined;
}
