import { Failure } from '../../../src/core/errors.ts';
import { type Cluster, MissingTopic, type Partition } from '../cluster.ts';
import { createTopic, describeConfigs, type TopicConfig } from '../protocol/admin.ts';
import { refusal } from '../protocol/broker.ts';
import { groupBy, LATEST, metadata, UNKNOWN_TOPIC } from '../protocol/requests.ts';
import { Code } from './failures.ts';
import { patiently } from './patience.ts';

export interface Topic {
  readonly name: string;
  readonly id: string | undefined;
  readonly partitions: readonly Partition[];
  readonly maxBatchBytes: number;
  readonly cleanupPolicy: string;
}

/** A broker hangs up on a request of more than 100 MiB, whatever its topic allows. */
const LARGEST_BATCH_BYTES = 90 * 1024 * 1024;
const MOST_REPLICAS = 3;

/** What one hold knows of the topics that it writes to. */
export class Topics {
  private readonly cluster: Cluster;
  private readonly configs = new Map<string, TopicConfig>();

  constructor(cluster: Cluster) {
    this.cluster = cluster;
  }

  /** Gives topics with their present partitions and leaders, by name. */
  async describe(names: readonly string[]): Promise<(name: string) => Topic> {
    const partitions = await this.cluster.partitions(undefined, [...new Set(names)]).catch((error: unknown) => {
      throw error instanceof MissingTopic ? new Failure('altered', error.message) : error;
    });
    const byTopic = new Map(groupBy(partitions, ({ topic }) => topic));
    await this.readConfigs([...byTopic.keys()].filter((name) => !this.configs.has(name)));
    return (name) => {
      const own = byTopic.get(name) as Partition[];
      const { 'max.message.bytes': limit, 'cleanup.policy': cleanupPolicy = '' } = this.configs.get(name) ?? {};
      const maxBatchBytes = Math.min(Number(limit ?? LARGEST_BATCH_BYTES), LARGEST_BATCH_BYTES);
      return { name, id: own[0].topicId, partitions: own, maxBatchBytes, cleanupPolicy };
    };
  }

  forgetConfigs(): void {
    this.configs.clear();
  }

  /** Makes a topic with these settings, unless it exists. */
  async ensure(name: string, config: Readonly<Record<string, string>>, partitions = 1): Promise<void> {
    const { cluster } = this;
    const { brokers, controller, topics } = await cluster.askAny(metadata([name]));
    if (topics.some((topic) => topic.name === name && topic.error !== UNKNOWN_TOPIC)) return;
    const address = brokers.get(controller);
    if (!address) throw new Failure('retry', 'Kafka has no controller');
    const request = createTopic(name, partitions, Math.min(brokers.size, MOST_REPLICAS), config);
    const { error, message } = await cluster.broker(address).send(request);
    if (error !== 0 && error !== Code.topicExists) {
      const { kind, message: reason } = refusal(error, `topic ${name}`);
      throw new Failure(kind, `Topic ${name} could not be created: ${message || reason}`);
    }
    await patiently(
      () => this.isServed(name),
      (isServed) => !isServed,
    );
  }

  private async isServed(name: string): Promise<boolean> {
    try {
      await this.cluster.offsets(await this.cluster.partitions(() => true, [name]), () => LATEST);
      return true;
    } catch (error) {
      if ((error as Failure).kind !== 'retry') throw error;
      return false;
    }
  }

  private async readConfigs(names: readonly string[]): Promise<void> {
    if (names.length === 0) return;
    const answers = await this.cluster.askAny(describeConfigs(names, ['max.message.bytes', 'cleanup.policy']));
    for (const { error, topic, config } of answers) {
      if (error !== 0) throw refusal(error, `the settings of topic ${topic}`);
      this.configs.set(topic, config);
    }
  }
}
