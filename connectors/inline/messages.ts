import { concatenate } from '../../src/core/buffers.ts';
import { splitPartitionName } from '../../src/core/message.ts';
import type { MessageSlice, Source, SourceContext } from '../../src/core/source.ts';
import { START } from '../../src/core/stream.ts';
import { BatchBuilder, stamp } from '../kafka/records/batch-builder.ts';
import { ByteWriter, NULL_SLICE, type Slice, sliceOf } from '../kafka/records/byte-writer.ts';
import { givenRead, givenSource } from './given.ts';

type Bytes = string | Uint8Array | null;

export interface GivenMessage {
  /** Its partition's name. */
  readonly stream: string;
  readonly offset: number;
  /** Null in a tombstone. */
  readonly value: Bytes;
  readonly key?: Bytes;
  readonly headers?: Readonly<Record<string, Bytes>>;
  /** Milliseconds since 1970. */
  readonly timestamp?: number;
}

const NO_TIMESTAMP = -1;
const PARCEL_MESSAGES = 1000;

/** Stands for a Kafka source that holds these messages. Each partition's are in the order of their offsets. */
export function givenMessages(messages: readonly GivenMessage[]): Source {
  return givenSource('messages', (context) => slicesOf(messages, context));
}

function* slicesOf(messages: readonly GivenMessage[], { ledger }: SourceContext): Generator<MessageSlice> {
  for (const name of new Set(messages.map(({ stream }) => stream))) {
    const { topic, partition } = splitPartitionName(name);
    const from = ledger.checkpoints.get(name)?.horizon?.place ?? START;
    const read = givenRead({ streamId: name, name, from, metadata: (key) => (key === 'topic' ? topic : partition) });
    const unread = messages.filter(({ stream, offset }) => stream === name && offset >= from.position);
    for (let at = 0, position = from.position; at < unread.length; at += PARCEL_MESSAGES) {
      const some = unread.slice(at, at + PARCEL_MESSAGES);
      const to = some[some.length - 1].offset + 1;
      const bytes = concatenate(some.map(batchOf));
      yield { kind: 'messages', read, parcel: { bytes, from: position, to, detail: [] } };
      position = to;
    }
  }
}

const nullable = (bytes: Bytes): Slice => (bytes === null ? NULL_SLICE : sliceOf(bytes));

/** Each message is a batch, since offsets may lie far apart. */
function batchOf({ offset, value, key = null, headers = {}, timestamp = NO_TIMESTAMP }: GivenMessage): Buffer {
  const written = new ByteWriter();
  written.varint(Object.keys(headers).length);
  for (const part of Object.entries(headers).flat()) written.sized(nullable(part));
  const builder = new BatchBuilder();
  builder.add({
    key: nullable(key),
    value: nullable(value),
    headers: sliceOf(written.bytes.subarray(0, written.length)),
    timestamp,
  });
  const batch = builder.finish(undefined);
  batch.writeBigInt64BE(BigInt(offset));
  stamp(batch, { transactionalId: '', id: '0', epoch: 0 }, 0);
  return batch;
}
