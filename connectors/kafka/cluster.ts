import { setTimeout as sleep } from 'node:timers/promises';
import { Failure } from '../../src/core/errors.ts';
import { partitionName } from '../../src/core/message.ts';
import { suggest } from '../../src/core/names.ts';
import { Broker, refusal } from './protocol/broker.ts';
import {
  type Address,
  addressLabel,
  groupBy,
  listOffsets,
  type Metadata,
  metadata,
  type PartitionId,
  type Request,
  UNKNOWN_TOPIC,
} from './protocol/requests.ts';
import type { ClientSettings, Settings } from './settings.ts';

export interface Partition extends PartitionId {
  readonly name: string;
  readonly topicId: string | undefined;
  readonly leader: Address;
}

export class MissingTopic extends Failure {}

type ClusterSettings = ClientSettings & Pick<Settings, 'topics' | 'readsCommitted'>;

/** A topic that was just created takes a moment to reach every broker. */
const PATIENCE_MS = [50, 150, 400];
/** A broker that has just started names its fellows before it knows any topic. One with no topics is asked so many times. */
const TRIES_WHILE_EMPTY = 50;

/** The connections of one user of a cluster, and the questions that are asked of it as a whole. */
export class Cluster {
  private readonly settings: ClusterSettings;
  private readonly brokers = new Map<string, Broker>();
  /** The brokers to ask, the last that answered first. */
  private candidates: readonly Address[];
  private isClosed = false;

  constructor(settings: ClusterSettings) {
    this.settings = settings;
    this.candidates = settings.servers;
  }

  /** A broker answers a connection's requests in turn, so fetches, which wait, have a lane of their own. */
  broker(address: Address, lane: 'control' | 'fetch' = 'control'): Broker {
    const key = `${lane} ${addressLabel(address)}`;
    const known = this.brokers.get(key);
    if (known && !known.isClosed) return known;
    const broker = new Broker(address, this.settings);
    this.brokers.set(key, broker);
    if (this.isClosed) broker.close();
    return broker;
  }

  async askAny<Answer>(request: Request<Answer>): Promise<Answer> {
    let first: unknown;
    for (const address of this.candidates) {
      try {
        const answer = await this.broker(address).send(request);
        this.candidates = [address, ...this.candidates.filter((each) => each !== address)];
        return answer;
      } catch (error) {
        if ((error as Failure).kind !== 'retry') throw error;
        first ??= error;
      }
    }
    throw first;
  }

  /** The partitions of the user's topics, or of others. A missing topic is an outage if `mayReturn` says so, and otherwise a mistake. */
  async partitions(
    mayReturn: (topic: string) => boolean = () => false,
    wanted = this.settings.topics,
  ): Promise<Partition[]> {
    const { brokers, topics } = await this.topics(wanted, mayReturn);
    return topics.flatMap(({ error, name: topic, id: topicId, partitions }) => {
      if (error !== 0) throw refusal(error, `topic ${topic}`);
      return partitions
        .toSorted((left, right) => left.partition - right.partition)
        .map(({ partition, leader: node }) => {
          const name = partitionName(topic, partition);
          const leader = brokers.get(node);
          if (!leader) throw new Failure('retry', `${name} has no leader`);
          return { topic, partition, name, topicId, leader };
        });
    });
  }

  /** Each partition's first offset of a time or later, by its name. It is -1 where there is none. */
  async offsets(
    partitions: readonly Partition[],
    timeOf: (partition: Partition) => number,
    readsCommitted = this.settings.readsCommitted,
  ): Promise<Map<string, number>> {
    const offsets = new Map<string, number>();
    const asking = groupBy(partitions, ({ leader }) => addressLabel(leader)).map(async ([, led]) => {
      const wanted = led.map((partition) => ({ ...partition, time: timeOf(partition) }));
      for (const { topic, partition, error, offset } of await this.broker(led[0].leader).send(
        listOffsets(wanted, readsCommitted),
      )) {
        if (error !== 0) throw refusal(error, partitionName(topic, partition));
        offsets.set(partitionName(topic, partition), offset);
      }
    });
    await Promise.all(asking);
    const unanswered = partitions.find(({ name }) => !offsets.has(name));
    if (unanswered) throw new Failure('retry', `Kafka gave no offset for ${unanswered.name}`);
    return offsets;
  }

  close(): void {
    this.isClosed = true;
    for (const broker of this.brokers.values()) broker.close();
  }

  private async topics(
    wanted: Settings['topics'],
    mayReturn: (topic: string) => boolean,
  ): Promise<Omit<Metadata, 'controller'>> {
    const isPattern = wanted instanceof RegExp;
    for (let tries = 0; ; tries++) {
      const { brokers, topics: all } = await this.askAny(metadata(isPattern ? null : wanted));
      if (brokers.size === 0) throw new Failure('retry', 'Kafka is still starting');
      const topics = all.filter(
        ({ name, error, isInternal }) =>
          error !== UNKNOWN_TOPIC && (isPattern ? !isInternal && wanted.test(name) : wanted.includes(name)),
      );
      const missing = isPattern ? undefined : wanted.find((topic) => !topics.some(({ name }) => name === topic));
      if (missing === undefined) return { brokers, topics };
      if (mayReturn(missing)) throw new Failure('retry', `topic ${missing} no longer exists`);
      if (tries >= PATIENCE_MS.length) {
        const known = (await this.askAny(metadata(null))).topics;
        const names = known.flatMap(({ name, isInternal }) => (isInternal ? [] : [name]));
        const mayBeStarting = known.length === 0 || names.includes(missing);
        if (!mayBeStarting || tries >= TRIES_WHILE_EMPTY)
          throw new MissingTopic(
            'fatal',
            `Kafka at ${addressLabel(this.candidates[0])} has no topic ${missing}.${suggest(missing, names)}`,
          );
      }
      await sleep(PATIENCE_MS[Math.min(tries, PATIENCE_MS.length - 1)]);
    }
  }
}
