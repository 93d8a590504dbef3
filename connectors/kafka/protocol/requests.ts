import { NO_UUID, type WireReader, type WireWriter } from './wire.ts';

export interface Request<Answer> {
  readonly name: string;
  readonly apiKey: number;
  /** Those that it can be made in, the best first. */
  readonly versions: readonly number[];
  readonly firstFlexible?: number;
  write(out: WireWriter, version: number): unknown;
  /** The bytes behind the reader are reused when it returns. */
  read(input: WireReader, version: number): Answer;
}

export interface Address {
  readonly host: string;
  readonly port: number;
}

export interface PartitionId {
  readonly topic: string;
  readonly partition: number;
}

export interface PartitionAnswer extends PartitionId {
  readonly error: number;
}

export interface TopicMetadata {
  readonly error: number;
  readonly name: string;
  /** Brokers give it from Kafka 2.8 on. */
  readonly id: string | undefined;
  readonly isInternal: boolean;
  readonly partitions: readonly { readonly partition: number; readonly leader: number }[];
}

export interface Metadata {
  readonly brokers: ReadonlyMap<number, Address>;
  readonly controller: number;
  readonly topics: readonly TopicMetadata[];
}

export type VersionRanges = Record<number, { readonly minVersion: number; readonly maxVersion: number } | undefined>;

/** What ListOffsets takes in place of a time. */
export const LATEST = -1;
export const EARLIEST = -2;
/** What a client gives for a replica id, a generation and the like. */
export const NONE = -1;
/** The error code for a topic or partition that a broker does not have. */
export const UNKNOWN_TOPIC = 3;

export function addressLabel({ host, port }: Address): string {
  return host.includes(':') ? `[${host}]:${port}` : `${host}:${port}`;
}

/** Groups in order of first appearance. */
export function groupBy<Item, Key>(items: Iterable<Item>, keyOf: (item: Item) => Key): [Key, Item[]][] {
  const groups = new Map<Key, Item[]>();
  for (const item of items) {
    const group = groups.get(keyOf(item));
    if (group) group.push(item);
    else groups.set(keyOf(item), [item]);
  }
  return [...groups];
}

export function writePartitions<Item extends PartitionId>(
  out: WireWriter,
  items: readonly Item[],
  write: (item: Item) => unknown,
): void {
  out.array(
    groupBy(items, ({ topic }) => topic),
    ([topic, partitions]) =>
      out.string(topic).array(partitions, (item) => {
        out.int32(item.partition);
        write(item);
      }),
  );
}

export function readPartitions<Rest>(input: WireReader, read: () => Rest): (PartitionAnswer & Rest)[] {
  return input
    .array(() => {
      const topic = input.string();
      return input.array(() => ({ topic, partition: input.int32(), error: input.int16(), ...read() }));
    })
    .flat();
}

export const apiVersions: Request<VersionRanges> = {
  name: 'ApiVersions',
  apiKey: 18,
  versions: [0],
  write: () => {},
  read(input) {
    input.int16();
    return Object.fromEntries(
      input.array(() => [input.int16(), { minVersion: input.int16(), maxVersion: input.int16() }]),
    );
  },
};

/** Asks about these topics, or about all. It may answer about more, and it never creates one. */
export function metadata(names: readonly string[] | null): Request<Metadata> {
  return {
    name: 'Metadata',
    apiKey: 3,
    versions: [10, 4, 2],
    firstFlexible: 9,
    write(out, version) {
      // Before version 4 there is no way to name a topic without the risk of creating it.
      out.array(version < 4 ? null : names, (name) => (version >= 10 ? out.uuid(NO_UUID) : out).string(name));
      if (version >= 4) out.int8(0); // allow_auto_topic_creation
      if (version >= 10) out.int8(0).int8(0); // include_*_authorized_operations
    },
    read(input, version) {
      if (version >= 4) input.int32(); // throttle_time_ms
      const brokers = input.array(() => {
        const broker = [input.int32(), { host: input.string(), port: input.int32() }] as const;
        input.string(); // rack
        return broker;
      });
      input.string(); // cluster_id
      const controller = input.int32();
      return { brokers: new Map(brokers), controller, topics: input.array(() => readTopic(input, version >= 10)) };
    },
  };
}

function readTopic(input: WireReader, isVersion10: boolean): TopicMetadata {
  const error = input.int16();
  const name = input.string();
  const id = isVersion10 ? input.uuid() : NO_UUID;
  const isInternal = input.int8() !== 0;
  const partitions = input.array(() => {
    input.int16(); // error_code: one that matters leaves no leader
    const found = { partition: input.int32(), leader: input.int32() };
    if (isVersion10) input.int32(); // leader_epoch
    for (let lists = isVersion10 ? 3 : 2; lists > 0; lists--) input.skipInt32s(); // replicas: all, in sync, offline
    return found;
  });
  if (isVersion10) input.int32(); // topic_authorized_operations
  return { error, name, id: id === NO_UUID ? undefined : id, isInternal, partitions };
}

/** For each partition, the first offset of a time or later, or -1 if there is none. */
export function listOffsets(
  wanted: readonly (PartitionId & { readonly time: number })[],
  readsCommitted: boolean,
): Request<(PartitionAnswer & { readonly offset: number })[]> {
  return {
    name: 'ListOffsets',
    apiKey: 2,
    versions: [2],
    write: (out) =>
      writePartitions(out.int32(NONE).int8(Number(readsCommitted)), wanted, ({ time }) => out.int64(time)),
    read(input) {
      input.int32(); // throttle_time_ms
      return readPartitions(input, () => ({ time: input.int64(), offset: input.int64() }));
    },
  };
}

export function findCoordinator(
  key: string,
  of: 'group' | 'transaction' = 'group',
): Request<Address & { readonly error: number }> {
  return {
    name: 'FindCoordinator',
    apiKey: 10,
    versions: [1],
    write: (out) => out.string(key).int8(of === 'group' ? 0 : 1),
    read(input) {
      input.int32(); // throttle_time_ms
      const error = input.int16();
      input.string(); // error_message
      input.int32(); // node_id
      return { error, host: input.string(), port: input.int32() };
    },
  };
}

/** Commits from outside the group, which a broker allows while the group has no members. */
export function offsetCommit(
  group: string,
  offsets: readonly (PartitionId & { readonly offset: number })[],
): Request<PartitionAnswer[]> {
  return {
    name: 'OffsetCommit',
    apiKey: 8,
    versions: [2],
    write(out) {
      out.string(group).int32(NONE).string('').int64(NONE); // generation_id, member_id, retention_time_ms
      writePartitions(out, offsets, ({ offset }) => out.int64(offset).string(''));
    },
    read: (input) => readPartitions(input, () => ({})),
  };
}
