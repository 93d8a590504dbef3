import { int64At } from '../protocol/wire.ts';

/** Where the fields of a record batch's header are, in message format 2. */
export const Header = {
  length: 8,
  /** The length counts from here. */
  counted: 12,
  leaderEpoch: 12,
  magic: 16,
  checksum: 17,
  /** The checksum covers all from here on. */
  attributes: 21,
  lastOffsetDelta: 23,
  baseTimestamp: 27,
  maxTimestamp: 35,
  producer: 43,
  producerEpoch: 51,
  sequence: 53,
  recordCount: 57,
  records: 61,
} as const;

export const Attribute = { codec: 0x07, logAppendTime: 0x08, transactional: 0x10, control: 0x20 } as const;

export const FORMAT = 2;

export function viewOf(bytes: Uint8Array): DataView {
  return new DataView(bytes.buffer, bytes.byteOffset, bytes.length);
}

export function batchEnd(view: DataView, at: number): number {
  return at + Header.counted + view.getInt32(at + Header.length);
}

/** The offset after a batch. It holds even when compaction has taken the batch's last records, or all of them. */
export function nextOffset(view: DataView, at: number): number {
  // In the older formats, an entry starts with the offset of its last message.
  const delta = view.getInt8(at + Header.magic) === FORMAT ? view.getInt32(at + Header.lastOffsetDelta) : 0;
  return int64At(view, at) + delta + 1;
}
