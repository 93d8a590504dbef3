import { setTimeout as sleep } from 'node:timers/promises';
import { Failure } from '../../../src/core/errors.ts';
import type { SqlEngine } from '../../../src/core/sql-engine.ts';
import { Cluster } from '../cluster.ts';
import { KafkaHold } from './hold.ts';
import { Outbox } from './outbox.ts';
import { Producer } from './producer.ts';
import { readCommitted } from './read-committed.ts';
import { RowPoster } from './row-poster.ts';
import type { ProducerSettings } from './settings.ts';
import { postEntries, STATE_TOPIC_CONFIG, StateEntries } from './state.ts';
import { type Topic, Topics } from './topics.ts';

interface Owner {
  readonly connection: string;
  /** What tells the pipeline from all others, and what names it in a rejected record's headers. */
  readonly key: string;
  readonly label: string;
}

const TRIES = 6;
const FIRST_BACKOFF_MS = 50;

/** Each hold has connections of its own, so that none waits on another's requests. */
const clusterOf = (settings: ProducerSettings): Cluster =>
  new Cluster({ ...settings, topics: [], readsCommitted: false });

/** Two that acquire at one moment fence each other, so each waits for a time of its own and tries again. */
export async function acquire(settings: ProducerSettings, engine: SqlEngine, owner: Owner): Promise<KafkaHold> {
  for (let tries = 1; ; tries++) {
    try {
      return await fenceAndRead(settings, engine, owner);
    } catch (error) {
      if (tries === TRIES || (error as Failure).kind !== 'fenced') throw error;
      await sleep(Math.random() * FIRST_BACKOFF_MS * 2 ** tries);
    }
  }
}

/** Fences the pipeline's earlier writers, and only then reads what they have committed. */
async function fenceAndRead(
  settings: ProducerSettings,
  engine: SqlEngine,
  { connection, key, label }: Owner,
): Promise<KafkaHold> {
  const cluster = clusterOf(settings);
  try {
    const topics = new Topics(cluster);
    const [state, rejects] = await ownTopics(topics, settings);
    const entries = new StateEntries(state.name, connection, key);
    const producer = await Producer.open(cluster, entries.transactionalId, settings.timeoutMs);
    // An end offset that is only asked for could be a deposed leader's. One that all replicas took is the true end.
    const outbox = new Outbox(undefined);
    postEntries(outbox, state, [entries.barrier]);
    await producer.transact(() => producer.send(outbox.takeAll()));
    const [partition] = state.partitions;
    const values = await readCommitted(cluster, partition, producer.offsetIn(partition), entries.prefix);
    const rows = new RowPoster(engine, settings.format);
    return new KafkaHold(
      { cluster, settings, label, topics, entries, producer, rows, state, rejects },
      entries.parse(values),
    );
  } catch (error) {
    cluster.close();
    throw error;
  }
}

export async function checkOwnTopics(settings: ProducerSettings): Promise<void> {
  const cluster = clusterOf(settings);
  await ownTopics(new Topics(cluster), settings).finally(() => cluster.close());
}

/** The topics for state and for rejected records, which are made on first use. */
async function ownTopics(topics: Topics, { stateTopic, rejectsTopic }: ProducerSettings): Promise<[Topic, Topic]> {
  await topics.ensure(stateTopic, STATE_TOPIC_CONFIG);
  await topics.ensure(rejectsTopic, { 'cleanup.policy': 'delete' });
  const topicOf = await topics.describe([stateTopic, rejectsTopic]);
  return [
    withPolicy(topicOf(stateTopic), 'compact', "holds the pipelines' positions"),
    withPolicy(topicOf(rejectsTopic), 'delete', 'takes rejected records'),
  ];
}

function withPolicy(topic: Topic, needed: string, job: string): Topic {
  const { name, cleanupPolicy } = topic;
  if (cleanupPolicy === needed) return topic;
  throw new Failure(
    'fatal',
    `Topic ${name} ${job}, so its cleanup.policy must be '${needed}', and not '${cleanupPolicy}'.`,
  );
}
