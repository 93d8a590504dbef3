import { NONE, type PartitionAnswer, type PartitionId, type Request } from './requests.ts';

export interface Wanted extends PartitionId {
  readonly topicId: string | undefined;
  readonly position: number;
}

export type AbortedTransaction = { readonly producer: string; readonly firstOffset: number };

export interface Fetched extends PartitionAnswer {
  /** The offset after the last message that may be read. */
  readonly end: number;
  readonly aborted: readonly AbortedTransaction[];
  /** Record batches. The first may start before the position, and the last may be cut short. */
  readonly records: Buffer;
}

export interface FetchLimits {
  readonly waitMs: number;
  readonly bytes: number;
  readonly readsCommitted: boolean;
}

export interface FetchAnswer<Taken> {
  readonly throttleMs: number;
  readonly error: number;
  readonly partitions: readonly Taken[];
}

/** From this version on a topic is named by its id, so a recreated one can never answer for the old. */
const BY_ID = 13;

/** A broker fills its answer in the order of the request, so a topic is named again wherever that order comes back to it. */
function runsOf(wanted: readonly Wanted[]): [string, Wanted[]][] {
  const runs: [string, Wanted[]][] = [];
  for (const each of wanted) {
    const last = runs.at(-1);
    if (last?.[0] === each.topic) last[1].push(each);
    else runs.push([each.topic, [each]]);
  }
  return runs;
}

/** A fetch outside any session. `take` must copy what it keeps of the records. */
export function fetch<Taken>(
  wanted: readonly Wanted[],
  { waitMs, bytes, readsCommitted }: FetchLimits,
  take: (fetched: Fetched) => Taken,
): Request<FetchAnswer<Taken>> {
  const topics = runsOf(wanted);
  const names = new Map(topics.map(([topic, [{ topicId }]]) => [topicId, topic]));
  return {
    name: 'Fetch',
    apiKey: 1,
    versions: names.has(undefined) ? [11] : [BY_ID, 11],
    firstFlexible: 12,
    write(out, version) {
      out.int32(NONE).int32(waitMs).int32(1).int32(bytes).int8(Number(readsCommitted));
      out.int32(0).int32(NONE); // session_id, session_epoch
      out.array(topics, ([topic, partitions]) => {
        if (version === BY_ID) out.uuid(partitions[0].topicId as string);
        else out.string(topic);
        out.array(partitions, ({ partition, position }) => {
          out.int32(partition).int32(NONE).int64(position); // with current_leader_epoch between them
          if (version === BY_ID) out.int32(NONE); // last_fetched_epoch
          out.int64(NONE).int32(bytes); // log_start_offset, partition_max_bytes
        });
      });
      out.array([], () => {}).string(''); // forgotten_topics_data, rack_id
    },
    read(input, version) {
      const throttleMs = input.int32();
      const error = input.int16();
      input.int32(); // session_id
      const partitions = input.array(() => {
        const topic = version === BY_ID ? (names.get(input.uuid()) ?? '') : input.string();
        return input.array(() => {
          const answer = { topic, partition: input.int32(), error: input.int16() };
          const highWatermark = input.int64();
          const lastStable = input.int64();
          input.int64(); // log_start_offset
          const aborted = input.array(() => ({ producer: input.id64(), firstOffset: input.int64() }));
          input.int32(); // preferred_read_replica
          const end = readsCommitted && lastStable >= 0 ? lastStable : highWatermark;
          return take({ ...answer, end, aborted, records: input.bytes() });
        });
      });
      return { throttleMs, error, partitions: partitions.flat() };
    },
  };
}
