import type { Amendment, DestinationContext, DestinationHold, PipelineRecord } from '../../../src/core/destination.ts';
import { Failure } from '../../../src/core/errors.ts';
import type { Rejection } from '../../../src/core/format.ts';
import { type Horizon, recordCount } from '../../../src/core/stream.ts';
import type { Commit, TableRows } from '../../../src/core/target.ts';
import type { Cluster } from '../cluster.ts';
import { NO_HEADERS } from '../records/batch-builder.ts';
import { sliceOf } from '../records/byte-writer.ts';
import { Outbox } from './outbox.ts';
import { Producer } from './producer.ts';
import { type Entry, readCommitted } from './read-committed.ts';
import { postRejects } from './rejects.ts';
import { RowPoster } from './row-poster.ts';
import type { ProducerSettings } from './settings.ts';
import { STATE_TOPIC_CONFIG, type State, StateEntries } from './state.ts';
import { type Topic, Topics } from './topics.ts';

interface Parts {
  readonly cluster: Cluster;
  readonly settings: ProducerSettings;
  readonly pipeline: string;
  readonly topics: Topics;
  readonly entries: StateEntries;
  readonly producer: Producer;
  readonly rows: RowPoster;
  /** The ids that its own topics had when it was acquired, by name. */
  readonly ownIds: ReadonlyMap<string, string | undefined>;
}

/**
 * Up to this much is encoded before any is sent. A refused row then leaves no aborted messages behind,
 * which readers that are not read_committed would take for rows.
 */
const HELD_BYTES = 128 * 1024 * 1024;

/** Kafka has no conditional write. But while a producer is not fenced, nobody else has written its pipeline's state. */
export class KafkaHold implements DestinationHold {
  readonly record: PipelineRecord | undefined;
  readonly horizons: ReadonlyMap<string, Horizon>;
  private readonly parts: Parts;
  private readonly stored: Map<string, Horizon>;

  private constructor(parts: Parts, { record, horizons }: State) {
    this.parts = parts;
    this.record = record;
    this.horizons = horizons;
    this.stored = new Map(horizons);
  }

  static async acquire(
    cluster: Cluster,
    settings: ProducerSettings,
    { connection, engine }: DestinationContext,
    pipeline: string,
  ): Promise<KafkaHold> {
    const { stateTopic, rejectsTopic } = settings;
    const topics = new Topics(cluster);
    await topics.ensure(stateTopic, STATE_TOPIC_CONFIG);
    await topics.ensure(rejectsTopic, { 'cleanup.policy': 'delete' });
    const topicOf = await topics.describe([stateTopic, rejectsTopic]);
    const state = topicOf(stateTopic);
    checkPolicy(state, 'compact', "holds the pipelines' positions");
    checkPolicy(topicOf(rejectsTopic), 'delete', 'takes rejected records');

    const entries = new StateEntries(stateTopic, connection, pipeline);
    const producer = await Producer.open(cluster, entries.transactionalId, settings.timeoutMs);
    // An end offset that is only asked for could be a deposed leader's. One that all replicas took is the true end.
    await producer.transact(() =>
      producer.send(withEntries(new Outbox(undefined), state, [entries.barrier]).takeAll()),
    );
    const [partition] = state.partitions;
    const values = await readCommitted(cluster, partition, producer.offsetIn(partition), entries.prefix);
    const rows = new RowPoster(engine, settings.format);
    const ownIds = new Map([stateTopic, rejectsTopic].map((name) => [name, topicOf(name).id]));
    return new KafkaHold(
      { cluster, settings, pipeline, topics, entries, producer, rows, ownIds },
      entries.parse(values),
    );
  }

  async amend({ record, horizons }: Amendment): Promise<void> {
    const changes = record ? [...horizons] : Array.from(this.stored.keys(), (id) => [id, undefined] as const);
    await this.write({ rows: [], rejected: [] }, changes, [this.parts.entries.record(record)]);
  }

  async commit(commit: Commit): Promise<void> {
    for (const { streamId, from, to } of commit.advances) {
      if (markOf(this.stored.get(streamId)) !== markOf(from))
        throw new Failure('fenced', `the position of ${to.name} has moved`);
    }
    await this.write(
      commit,
      commit.advances.map(({ streamId, to }) => [streamId, to]),
    );
  }

  async findRefused(rows: readonly TableRows[]): Promise<ReadonlyMap<number, Rejection>> {
    const { topics, settings } = this.parts;
    const refused = new Map<number, Rejection>();
    const outbox = new Outbox(settings.compressor);
    // No row is rejected for a limit that has since been raised.
    topics.forgetConfigs();
    await this.parts.rows.post(rows, await this.describe(rows), outbox, {
      refuse: (row, rejection) => refused.set(row, rejection),
      pause: async () => void outbox.takeAll(),
    });
    return refused;
  }

  close(): void {
    this.parts.cluster.close();
  }

  private async write(
    { rows, rejected }: Pick<Commit, 'rows' | 'rejected'>,
    horizons: readonly (readonly [string, Horizon | undefined])[],
    others: readonly Entry[] = [],
  ): Promise<void> {
    const { settings, pipeline, entries, producer } = this.parts;
    const topicOf = await this.describe(rows, rejected.length > 0 ? [settings.rejectsTopic] : []);
    const outbox = new Outbox(settings.compressor);
    await producer.transact(async () => {
      await this.parts.rows.post(rows, topicOf, outbox, {
        refuse(_, { message }) {
          throw new Failure('row', message);
        },
        pause: async () => (outbox.size > HELD_BYTES ? producer.send(outbox.takeAll()) : undefined),
      });
      if (rejected.length > 0) postRejects(outbox, topicOf(settings.rejectsTopic), pipeline, rejected);
      const state = [...others, ...horizons.map(([streamId, horizon]) => entries.horizon(streamId, horizon))];
      await producer.send(withEntries(outbox, topicOf(settings.stateTopic), state).takeAll());
    });
    for (const [streamId, horizon] of horizons) {
      if (horizon) this.stored.set(streamId, horizon);
      else this.stored.delete(streamId);
    }
  }

  /** Asks each time, so that keys follow a topic's new partitions, and a topic that was made again is noticed. */
  private async describe(rows: readonly TableRows[], others: readonly string[] = []): Promise<(name: string) => Topic> {
    const { topics, settings, ownIds } = this.parts;
    const ids = [
      ...[settings.stateTopic, ...others].map((name) => [name, ownIds.get(name)] as const),
      ...rows.map(({ table }) => [table.name, table.identity] as const),
    ];
    const topicOf = await topics.describe(ids.map(([name]) => name));
    const changed = ids.find(([name, id]) => topicOf(name).id !== id);
    if (changed) throw new Failure('altered', `topic ${changed[0]} was deleted and created again`);
    return topicOf;
  }
}

const markOf = (horizon: Horizon | undefined): string =>
  horizon ? `${horizon.place.position} ${recordCount(horizon)}` : '';

function checkPolicy({ name, cleanupPolicy }: Topic, needed: string, job: string): void {
  if (cleanupPolicy !== needed)
    throw new Failure(
      'fatal',
      `Topic ${name} ${job}, so its cleanup.policy must be '${needed}', and not '${cleanupPolicy}'.`,
    );
}

function withEntries(outbox: Outbox, topic: Topic, entries: readonly Entry[]): Outbox {
  const post = outbox.open(topic);
  const timestamp = Date.now();
  for (const [key, value] of entries) {
    if (!post({ key: sliceOf(key), value: sliceOf(value), headers: NO_HEADERS, timestamp }, 0))
      throw new Failure('fatal', `The max.message.bytes of topic ${topic.name} is too low for a pipeline's position.`);
  }
  return outbox;
}
