import { Failure } from '../../../src/core/errors.ts';
import type { RejectedRecord } from '../../../src/core/target.ts';
import { type Message, roomFor } from '../records/batch-builder.ts';
import { Header } from '../records/batch-header.ts';
import { ByteWriter, NULL_SLICE, sliceOf } from '../records/byte-writer.ts';
import type { Outbox } from './outbox.ts';
import { partitionOf } from './partitioner.ts';
import type { Topic } from './topics.ts';

const LONGEST_DETAIL = 2000;

/** Posts each record's own bytes, with its error in headers. One that is too large for the topic is cut, and says so. */
export function postRejects(
  outbox: Outbox,
  topic: Topic,
  pipeline: { readonly label: string; readonly id: string | undefined },
  records: readonly RejectedRecord[],
): void {
  const post = outbox.open(topic);
  for (const record of records) {
    const { sourceName, raw } = record;
    const partition = partitionOf(sliceOf(sourceName), topic.partitions.length);
    const details = {
      pipeline: pipeline.label,
      pipeline_id: pipeline.id,
      source: sourceName,
      record_number: String(record.recordNumber),
      position: String(record.position),
      column: record.column?.slice(0, LONGEST_DETAIL),
      error: record.message.slice(0, LONGEST_DETAIL),
    };
    const context = record.context === undefined ? undefined : JSON.stringify(record.context);
    if (post(messageOf(raw, { ...details, context }), partition)) continue;
    const cut = messageOf(new Uint8Array(0), { ...details, original_bytes: String(raw.length) });
    const room = Math.max(0, topic.maxBatchBytes - Header.records - roomFor(cut));
    if (!post({ ...cut, value: sliceOf(raw.subarray(0, room)) }, partition))
      throw new Failure('fatal', `The max.message.bytes of topic ${topic.name} is too low for a rejected record.`);
  }
}

function messageOf(raw: Uint8Array, details: Readonly<Record<string, string | undefined>>): Message {
  const given = Object.entries(details).filter(([, value]) => value !== undefined);
  const headers = new ByteWriter();
  headers.varint(given.length);
  for (const [name, value] of given) {
    headers.sized(sliceOf(`penstock.${name}`));
    headers.sized(sliceOf(value));
  }
  return { key: NULL_SLICE, value: sliceOf(raw), headers, timestamp: Date.now() };
}
