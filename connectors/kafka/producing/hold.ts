import type { Amendment, DestinationHold, PipelineRecord } from '../../../src/core/destination.ts';
import { Failure } from '../../../src/core/errors.ts';
import type { Rejection } from '../../../src/core/format.ts';
import { type Horizon, recordCount } from '../../../src/core/stream.ts';
import type { Commit, TableRows } from '../../../src/core/target.ts';
import type { Cluster } from '../cluster.ts';
import { Outbox } from './outbox.ts';
import type { Producer } from './producer.ts';
import type { Entry } from './read-committed.ts';
import { postRejects } from './rejects.ts';
import type { RowPoster } from './row-poster.ts';
import type { ProducerSettings } from './settings.ts';
import { postEntries, type State, type StateEntries } from './state.ts';
import type { Topic, Topics } from './topics.ts';

interface Parts {
  readonly cluster: Cluster;
  readonly settings: ProducerSettings;
  readonly label: string;
  readonly topics: Topics;
  readonly entries: StateEntries;
  readonly producer: Producer;
  readonly rows: RowPoster;
  /** Its own topics, as they were when it was acquired. */
  readonly state: Topic;
  readonly rejects: Topic;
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
  private id: string | undefined;

  constructor(parts: Parts, { record, horizons }: State) {
    this.parts = parts;
    this.record = record;
    this.horizons = horizons;
    this.stored = new Map(horizons);
    this.id = record?.id;
  }

  async amend({ record, horizons }: Amendment): Promise<void> {
    const changes = record ? [...horizons] : Array.from(this.stored.keys(), (id) => [id, undefined] as const);
    await this.write({ rows: [], rejected: [] }, changes, [this.parts.entries.record(record)]);
    this.id = record?.id;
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
    const { settings, label, entries, producer, state, rejects } = this.parts;
    const topicOf = await this.describe(rows, rejected.length > 0 ? [state, rejects] : [state]);
    const outbox = new Outbox(settings.compressor);
    await producer.transact(async () => {
      await this.parts.rows.post(rows, topicOf, outbox, {
        refuse(_, { message }) {
          throw new Failure('row', message);
        },
        pause: async () => (outbox.size > HELD_BYTES ? producer.send(outbox.takeAll()) : undefined),
      });
      if (rejected.length > 0) postRejects(outbox, topicOf(rejects.name), { label, id: this.id }, rejected);
      const moved = horizons.map(([streamId, horizon]) => entries.horizon(streamId, horizon));
      postEntries(outbox, topicOf(state.name), [...others, ...moved]);
      await producer.send(outbox.takeAll());
    });
    for (const [streamId, horizon] of horizons) {
      if (horizon) this.stored.set(streamId, horizon);
      else this.stored.delete(streamId);
    }
  }

  /** Asks each time, so that keys follow a topic's new partitions, and a topic that was made again is noticed. */
  private async describe(rows: readonly TableRows[], own: readonly Topic[] = []): Promise<(name: string) => Topic> {
    const ids = [
      ...own.map(({ name, id }) => [name, id] as const),
      ...rows.map(({ table }) => [table.name, table.identity] as const),
    ];
    const topicOf = await this.parts.topics.describe(ids.map(([name]) => name));
    const changed = ids.find(([name, id]) => topicOf(name).id !== id);
    if (changed) throw new Failure('altered', `topic ${changed[0]} was deleted and created again`);
    return topicOf;
  }
}

const markOf = (horizon: Horizon | undefined): string =>
  horizon ? `${horizon.place.position} ${recordCount(horizon)}` : '';
