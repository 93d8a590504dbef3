// The requests of a transactional producer.
import {
  groupBy,
  type PartitionAnswer,
  type PartitionId,
  type Request,
  readPartitions,
  writePartitions,
} from './requests.ts';
import type { WireReader, WireWriter } from './wire.ts';

export interface ProducerId {
  readonly transactionalId: string;
  readonly id: string;
  readonly epoch: number;
}

interface Answer {
  readonly error: number;
}

const ALL_REPLICAS = -1;
/** How long a leader waits for its replicas. It is less than a connection's patience. */
const REPLICATION_MS = 25_000;

function writeProducer(out: WireWriter, { transactionalId, id, epoch }: ProducerId): WireWriter {
  return out.string(transactionalId).id64(id).int16(epoch);
}

function readAnswer(input: WireReader): Answer {
  input.int32(); // throttle_time_ms
  return { error: input.int16() };
}

/** Fences the id's earlier producers. It succeeds only once their last transaction has its markers. */
export function initProducerId(transactionalId: string, timeoutMs: number): Request<Answer & ProducerId> {
  return {
    name: 'InitProducerId',
    apiKey: 22,
    versions: [1],
    write: (out) => out.string(transactionalId).int32(timeoutMs),
    read: (input) => ({ ...readAnswer(input), transactionalId, id: input.id64(), epoch: input.int16() }),
  };
}

export function addPartitions(producer: ProducerId, partitions: readonly PartitionId[]): Request<PartitionAnswer[]> {
  const topics = groupBy(partitions, ({ topic }) => topic);
  return {
    name: 'AddPartitionsToTxn',
    apiKey: 24,
    versions: [1],
    write: (out) =>
      writeProducer(out, producer).array(topics, ([topic, own]) =>
        out.string(topic).array(own, ({ partition }) => out.int32(partition)),
      ),
    read(input) {
      input.int32(); // throttle_time_ms
      return readPartitions(input, () => ({}));
    },
  };
}

/** Takes one record batch for each partition. */
export function produce(
  { transactionalId }: ProducerId,
  batches: readonly (PartitionId & { readonly bytes: Uint8Array })[],
): Request<(PartitionAnswer & { readonly offset: number })[]> {
  return {
    name: 'Produce',
    apiKey: 0,
    versions: [7],
    write(out) {
      out.string(transactionalId).int16(ALL_REPLICAS).int32(REPLICATION_MS);
      writePartitions(out, batches, ({ bytes }) => out.blob([bytes]));
    },
    read: (input) =>
      readPartitions(input, () => {
        const offset = input.int64();
        input.skip(16); // log_append_time_ms, log_start_offset
        return { offset };
      }),
  };
}

export function endTransaction(producer: ProducerId, how: 'commit' | 'abort'): Request<Answer> {
  return {
    name: 'EndTxn',
    apiKey: 26,
    versions: [1],
    write: (out) => writeProducer(out, producer).int8(Number(how === 'commit')),
    read: readAnswer,
  };
}
