import { crc32c } from '@node-rs/crc32';
import { bufferOf } from '../../../src/core/vector.ts';
import type { ProducerId } from '../protocol/produce.ts';
import { NONE } from '../protocol/requests.ts';
import { Attribute, FORMAT, Header } from './batch-header.ts';
import { ByteWriter, LONGEST_VARINT, type Slice, sliceOf, varintSize } from './byte-writer.ts';
import type { Compressor } from './compressors.ts';

export interface Message {
  key: Slice;
  value: Slice;
  /** As a record has them: their count, and then each name and value. */
  headers: Slice;
  /** Milliseconds since 1970. */
  timestamp: number;
}

export const NO_HEADERS = sliceOf(new Uint8Array(1));

/** The most that a message adds to a batch. */
export function roomFor({ key, value, headers }: Message): number {
  return key.length + value.length + headers.length + 4 * LONGEST_VARINT;
}

const sizeOf = ({ length }: Slice): number => varintSize(length) + Math.max(length, 0);

/** Collects messages, and gives them as one record batch after another. */
export class BatchBuilder {
  count = 0;
  private readonly records = new ByteWriter();
  private baseTimestamp = 0;
  private maxTimestamp = 0;

  /** The batch's size before compression. */
  get size(): number {
    return Header.records + this.records.length;
  }

  add({ key, value, headers, timestamp }: Message): void {
    const { records, count } = this;
    if (count === 0) this.baseTimestamp = timestamp;
    if (count === 0 || timestamp > this.maxTimestamp) this.maxTimestamp = timestamp;
    const delta = timestamp - this.baseTimestamp;
    records.varint(1 + varintSize(delta) + varintSize(count) + sizeOf(key) + sizeOf(value) + headers.length);
    records.byte(0); // attributes
    records.varint(delta);
    records.varint(count);
    records.sized(key);
    records.sized(value);
    records.copy(headers.bytes, headers.start, headers.length);
    this.count++;
  }

  /** Gives a batch for `stamp`, and starts the next. What compression would not shrink is left as it is. */
  finish(compressor: Compressor | undefined): Buffer {
    const plain = bufferOf(this.records.bytes.subarray(0, this.records.length));
    const packed = compressor?.compress(plain) ?? plain;
    const codec = compressor && packed.length < plain.length ? compressor.codec : 0;
    const batch = Buffer.concat([Buffer.alloc(Header.records), codec === 0 ? plain : packed]);
    batch.writeInt32BE(batch.length - Header.counted, Header.length);
    batch.writeInt32BE(NONE, Header.leaderEpoch);
    batch.writeInt8(FORMAT, Header.magic);
    batch.writeInt16BE(Attribute.transactional | codec, Header.attributes);
    batch.writeInt32BE(this.count - 1, Header.lastOffsetDelta);
    batch.writeBigInt64BE(BigInt(this.baseTimestamp), Header.baseTimestamp);
    batch.writeBigInt64BE(BigInt(this.maxTimestamp), Header.maxTimestamp);
    batch.writeInt32BE(this.count, Header.recordCount);
    this.count = 0;
    this.records.length = 0;
    return batch;
  }
}

/** Gives a batch its producer, the number of its first record and its checksum. Returns the next batch's number. */
export function stamp(batch: Buffer, { id, epoch }: ProducerId, sequence: number): number {
  batch.writeBigInt64BE(BigInt(id), Header.producer);
  batch.writeInt16BE(epoch, Header.producerEpoch);
  batch.writeInt32BE(sequence, Header.sequence);
  batch.writeUInt32BE(crc32c(batch.subarray(Header.attributes)), Header.checksum);
  return (sequence + batch.readInt32BE(Header.recordCount)) % 2 ** 31;
}
