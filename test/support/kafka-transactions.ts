// The fake cluster's side of a transactional producer, and of the administration that a destination needs.
import { Header } from '../../connectors/kafka/records/batch-header.ts';
import { loadCodec } from '../../connectors/kafka/records/codecs.ts';
import { RecordCursor } from '../../connectors/kafka/records/record-cursor.ts';
import { markerOf, sealed } from './kafka-batches.ts';

const [CORRUPT, NOT_LEADER, OUT_OF_ORDER, STALE_EPOCH, WRONG_STATE] = [2, 6, 45, 47, 48];
const DEFAULT_CONFIG = { 'cleanup.policy': 'delete', 'max.message.bytes': '1048588' };

export const PRODUCER_APIS = {
  0: ['Produce', 7],
  19: ['CreateTopics', 2],
  22: ['InitProducerId', 1],
  24: ['AddPartitionsToTxn', 1],
  26: ['EndTxn', 1],
  32: ['DescribeConfigs', 1],
};

function end(kafka, producer, isCommit) {
  for (const [log, [topic, partition]] of producer.added) {
    const firstOffset = log.open.get(producer.id);
    if (!isCommit && log.open.has(producer.id))
      log.aborted.push({ producer: producer.id, firstOffset, lastOffset: log.end });
    if (isCommit)
      for (const entry of log.entries)
        if (entry.offset >= firstOffset && entry.producer === producer) entry.isCommitted = true;
    log.open.delete(producer.id);
    kafka.append(topic, partition, 1, (offset) => markerOf(offset, producer.id, isCommit));
  }
  producer.added.clear();
}

/** Reads the producer that a request names. Gives it, and the error if it has been fenced. */
function producerOf(kafka, input) {
  const [producer, , epoch] = [kafka.producers.get(input.string()), input.int64(), input.int16()];
  return [producer, epoch === producer.epoch ? 0 : STALE_EPOCH];
}

function append({ kafka, node }, producer, topic, partition, batch) {
  const log = kafka.log(topic, partition);
  const count = batch.readInt32BE(Header.recordCount);
  const sequence = producer.sequences.get(log) ?? 0;
  if (log.leader !== node) return NOT_LEADER;
  if (!sealed(Buffer.from(batch)).equals(batch)) return CORRUPT;
  if (batch.readInt16BE(Header.producerEpoch) !== producer.epoch) return STALE_EPOCH;
  if (!producer.added.has(log)) return WRONG_STATE;
  if (batch.readInt32BE(Header.sequence) !== sequence) return OUT_OF_ORDER;
  const error = kafka.errors.Produce?.(topic, batch);
  if (error) return error;
  producer.sequences.set(log, sequence + count);
  if (!log.open.has(producer.id)) log.open.set(producer.id, log.end);
  batch.writeBigInt64BE(BigInt(log.end));
  kafka.append(topic, partition, count, () => batch);
  log.entries.at(-1).producer = producer;
  return 0;
}

export const PRODUCER_HANDLERS = {
  InitProducerId({ kafka }, input, out) {
    const name = input.string();
    const producer = kafka.producers.get(name) ?? { id: 1000 + kafka.producers.size, epoch: -1, added: new Map() };
    end(kafka, producer, false);
    kafka.producers.set(name, Object.assign(producer, { epoch: producer.epoch + 1, sequences: new Map() }));
    out.int32(0).int16(0).int64(producer.id).int16(producer.epoch);
  },

  AddPartitionsToTxn({ kafka }, input, out) {
    const [producer, stale] = producerOf(kafka, input);
    const error = kafka.errors.AddPartitionsToTxn ?? stale;
    const topics = input.array(() => [input.string(), input.array(() => input.int32())]);
    out.int32(0).array(topics, ([topic, partitions]) =>
      out.string(topic).array(partitions, (partition) => {
        if (!error) producer.added.set(kafka.log(topic, partition), [topic, partition]);
        out.int32(partition).int16(error);
      }),
    );
  },

  Produce(session, input, out) {
    const producer = session.kafka.producers.get(input.string());
    if (input.int16() !== -1) throw new Error('acks is not all');
    input.int32();
    const topics = input.array(() => [input.string(), input.array(() => [input.int32(), Buffer.from(input.bytes())])]);
    out.array(topics, ([topic, partitions]) =>
      out.string(topic).array(partitions, ([partition, batch]) => {
        const offset = session.kafka.log(topic, partition).end;
        out.int32(partition).int16(append(session, producer, topic, partition, batch));
        out.int64(offset).int64(-1).int64(0);
      }),
    );
    out.int32(0);
  },

  EndTxn({ kafka }, input, out) {
    const [producer, stale] = producerOf(kafka, input);
    const error = kafka.errors.EndTxn ?? stale;
    if (!error) end(kafka, producer, input.int8() === 1);
    out.int32(0).int16(error);
  },

  DescribeConfigs({ kafka }, input, out) {
    const topics = input.array(() => [input.int8(), input.string(), input.array(() => input.string())]);
    out.int32(0).array(topics, ([type, topic, keys]) => {
      const config = { ...DEFAULT_CONFIG, ...kafka.topics.get(topic).config };
      out.int16(0).string('').int8(type).string(topic);
      out.array(keys, (key) => out.string(key).string(config[key]).int16(0).int8(0).array([]));
    });
  },

  CreateTopics({ kafka }, input, out) {
    const topics = input.array(() => {
      const [name, partitions] = [input.string(), input.int32(), input.int16(), input.int32()];
      return kafka.createTopic(
        partitions,
        name,
        Object.fromEntries(input.array(() => [input.string(), input.string()])),
      );
    });
    out.int32(0).array(topics, (name) => out.string(name).int16(0).string(''));
  },
};

/** The messages that producers have committed to a partition. */
export async function committedIn(log, partition) {
  const messages = [];
  for (const { build } of log.entries.filter(({ isCommitted }) => isCommitted)) {
    const batch = build();
    const codec = batch[Header.attributes + 1] & 7;
    const stored = batch.subarray(Header.records);
    const records = codec ? Buffer.concat((await loadCodec(codec))(stored)) : stored;
    const bytes = ({ start, length }) => (length < 0 ? null : records.subarray(start, start + length));
    for (const cursor = new RecordCursor(records); cursor.at < records.length; ) {
      cursor.next(records.length);
      messages.push({
        partition,
        timestamp: Number(batch.readBigInt64BE(Header.baseTimestamp)) + cursor.timestampDelta,
        key: bytes({ start: cursor.keyStart, length: cursor.keyLength }),
        value: bytes({ start: cursor.valueStart, length: cursor.valueLength }),
        headers: Object.fromEntries(
          cursor.headers().map(({ name, value }) => [bytes(name), bytes(value)?.toString() ?? null]),
        ),
      });
    }
  }
  return messages;
}
