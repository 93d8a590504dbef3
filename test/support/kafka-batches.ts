// Builds record batches as producers and the log cleaner leave them.
import { gzipSync } from 'node:zlib';
import * as zstd from '@bokuweb/zstd-wasm';
import { crc32c } from '@node-rs/crc32';
import * as lz4 from 'lz4-napi';
import * as snappy from 'snappy';
import { loadCodec } from '../../connectors/kafka/records/codecs.ts';

// The library must be initialised once in a process, so that is left to the reader.
await loadCodec(4);

const halves = (bytes) => [bytes.subarray(0, bytes.length >> 1), bytes.subarray(bytes.length >> 1)];
const sized = (bytes) => Buffer.concat([int32(bytes.length), bytes]);

/** Each codec's number, and what compresses with it. */
export const CODECS = {
  none: [0, (bytes) => bytes],
  gzip: [1, gzipSync],
  snappy: [2, (bytes) => snappy.compressSync(bytes)],
  'snappy as Java frames it': [
    2,
    (bytes) =>
      Buffer.concat([
        Buffer.from('82534e41505059000000000100000001', 'hex'),
        ...halves(bytes).map((half) => sized(snappy.compressSync(half))),
      ]),
  ],
  lz4: [3, (bytes) => lz4.compressFrameSync(bytes, { contentChecksum: true, blockChecksums: true })],
  'lz4 in two frames': [3, (bytes) => Buffer.concat(halves(bytes).map((half) => lz4.compressFrameSync(half)))],
  zstd: [4, (bytes) => Buffer.from(zstd.compress(bytes))],
  'zstd with no stated size': [4, withoutStatedSize],
};

/** Java's producer streams, so its frames have a window and no size. */
function withoutStatedSize(bytes) {
  const frame = Buffer.from(zstd.compress(bytes));
  const isSingleSegment = (frame[4] & 0x20) !== 0;
  const blocks = 5 + Number(!isSingleSegment) + [Number(isSingleSegment), 2, 4, 8][frame[4] >> 6];
  return Buffer.concat([frame.subarray(0, 4), Buffer.from([0, 0x70]), frame.subarray(blocks)]);
}

function int32(value) {
  const bytes = Buffer.alloc(4);
  bytes.writeInt32BE(value);
  return bytes;
}

export function varint(value) {
  const bytes = [];
  let rest = (BigInt(value) << 1n) ^ (BigInt(value) >> 63n);
  for (; rest >= 0x80n; rest >>= 7n) bytes.push(Number(rest & 0x7fn) | 0x80);
  return Buffer.from([...bytes, Number(rest)]);
}

function field(value) {
  return value == null ? [varint(-1)] : [varint(Buffer.byteLength(value)), Buffer.from(value)];
}

/** A message is its value, or `{ value, key, headers, timestamp, delta }`. */
export function messageOf(message) {
  return message === null || typeof message === 'string' || Buffer.isBuffer(message) ? { value: message } : message;
}

/** `span` is how many offsets the batch stands for, which compaction does not change. */
export function batchOf(
  baseOffset,
  messages,
  { codec = 'none', span = messages.length, producer, control, appendTime } = {},
) {
  const all = messages.map(messageOf);
  const baseTimestamp = all[0]?.timestamp ?? 0;
  const records = all.flatMap(({ key, value, headers = {}, timestamp = 0, delta }, index) => {
    const pairs = Object.entries(headers).flatMap(([name, values]) => [values].flat().map((each) => [name, each]));
    const body = Buffer.concat([
      Buffer.from([0]),
      varint(timestamp - baseTimestamp),
      varint(delta ?? index),
      ...field(key),
      ...field(value),
      varint(pairs.length),
      ...pairs.flat().flatMap(field),
    ]);
    return [varint(body.length), body];
  });
  const [number, compress] = Array.isArray(codec) ? codec : CODECS[codec];
  const batch = Buffer.concat([Buffer.alloc(61), compress(Buffer.concat(records))]);
  batch.writeBigInt64BE(BigInt(baseOffset), 0);
  batch.writeInt32BE(batch.length - 12, 8);
  batch[16] = 2;
  batch.writeInt16BE(number | (appendTime ? 0x08 : 0) | (producer ? 0x10 : 0) | (control ? 0x20 : 0), 21);
  batch.writeInt32BE(span - 1, 23);
  batch.writeBigInt64BE(BigInt(baseTimestamp), 27);
  batch.writeBigInt64BE(BigInt(appendTime ?? all.at(-1)?.timestamp ?? 0), 35);
  batch.writeBigInt64BE(BigInt(producer ?? -1), 43);
  batch.writeInt32BE(all.length, 57);
  return sealed(batch);
}

/** Gives a batch the checksum of its present bytes. */
export function sealed(batch) {
  batch.writeUInt32BE(crc32c(batch.subarray(21)), 17);
  return batch;
}

export function markerOf(offset, producer, isCommit) {
  const key = Buffer.from([0, 0, 0, Number(isCommit)]);
  return batchOf(offset, [{ key, value: Buffer.alloc(6) }], { producer, control: true });
}
