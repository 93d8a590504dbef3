import { Failure, messageOf } from '../../../src/core/errors.ts';
import type { Cluster, Partition } from '../cluster.ts';
import { refusal } from '../protocol/broker.ts';
import { fetch } from '../protocol/fetch.ts';
import { EARLIEST } from '../protocol/requests.ts';
import { Attribute, batchEnd, Header, nextOffset, viewOf } from '../records/batch-header.ts';
import { checkBatch, Marker, markerIn } from '../records/batches.ts';
import { loadCodec } from '../records/codecs.ts';
import { RecordCursor } from '../records/record-cursor.ts';

/** A key and its value, or undefined for a tombstone. */
export type Entry = readonly [string, string | undefined];

const LIMITS = { waitMs: 100, bytes: 4 * 1024 * 1024, readsCommitted: false };

/**
 * The last committed value of each key that starts with `prefix`, in a partition as far as offset `last`.
 * A broker's own read_committed stops at the first open transaction, which may be another pipeline's and stay
 * open for minutes. So all is fetched, and each transaction counts when its commit marker is met.
 */
export async function readCommitted(
  cluster: Cluster,
  partition: Partition,
  last: number,
  prefix: string,
): Promise<Map<string, string>> {
  const values = new Map<string, string>();
  const open = new Map<bigint, Entry[][]>();
  const apply = (entries: readonly Entry[]): void => {
    for (const [key, value] of entries) {
      if (value === undefined) values.delete(key);
      else values.set(key, value);
    }
  };
  for await (const batch of batchesOf(cluster, partition, last)) {
    const view = viewOf(batch);
    const attributes = view.getInt16(Header.attributes);
    const producer = view.getBigInt64(Header.producer);
    try {
      checkBatch(batch, view, 0);
      if (attributes & Attribute.control) {
        if (markerIn(batch, view, 0) === Marker.commit) open.get(producer)?.forEach(apply);
        open.delete(producer);
      } else if (attributes & Attribute.transactional) {
        if (!open.has(producer)) open.set(producer, []);
        open.get(producer)?.push(await entriesOf(batch, prefix));
      } else apply(await entriesOf(batch, prefix));
    } catch (error) {
      throw new Failure('fatal', `${partition.name} has a record batch that cannot be read: ${messageOf(error)}.`);
    }
  }
  return values;
}

async function* batchesOf(cluster: Cluster, partition: Partition, last: number): AsyncGenerator<Buffer> {
  const { name, leader } = partition;
  let position = (await cluster.offsets([partition], () => EARLIEST)).get(name) as number;
  while (position <= last) {
    const from = position;
    const request = fetch([{ ...partition, position }], LIMITS, ({ error, records }) => ({
      error,
      records: Buffer.from(records),
    }));
    const answer = await cluster.broker(leader).send(request);
    const { error, records } = answer.partitions[0] ?? { error: answer.error, records: Buffer.alloc(0) };
    if (error !== 0) throw refusal(error, name);
    const view = viewOf(records);
    for (let at = 0; at + Header.records <= records.length && position <= last; ) {
      const end = Math.max(batchEnd(view, at), at + Header.records);
      if (end > records.length) break;
      yield records.subarray(at, end);
      position = nextOffset(view, at);
      at = end;
    }
    if (position <= from) throw new Failure('retry', `${name} ends before offset ${last}, which was just written`);
  }
}

async function entriesOf(batch: Buffer, prefix: string): Promise<Entry[]> {
  const count = batch.readInt32BE(Header.recordCount);
  const codec = count === 0 ? 0 : batch.readInt16BE(Header.attributes) & Attribute.codec;
  const stored = batch.subarray(Header.records);
  const records = codec === 0 ? stored : Buffer.concat((await loadCodec(codec))(stored));
  const text = (start: number, length: number): string => records.toString('utf8', start, start + length);
  const cursor = new RecordCursor(records);
  const entries: Entry[] = [];
  for (let left = count; left > 0; left--) {
    cursor.next(records.length);
    const { keyStart, keyLength, valueStart, valueLength } = cursor;
    const key = text(keyStart, keyLength);
    if (key.startsWith(prefix)) entries.push([key, valueLength < 0 ? undefined : text(valueStart, valueLength)]);
  }
  return entries;
}
