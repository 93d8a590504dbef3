import { randomUUID } from 'node:crypto';
import { setTimeout as sleep } from 'node:timers/promises';
import { afterAll, onTestFinished } from 'vitest';
import { KafkaCluster } from '../../bench/kafka-cluster.ts';
import { messageOf } from './kafka-batches.ts';
import { FakeKafka } from './kafka-fake.ts';
import { readWithKcat } from './kafka-target.ts';
import { missing } from './programs.ts';
import { Workspace } from './workspace.ts';

export const hasRealBroker = Boolean(process.env.KAFKA_BROKERS);
export const noServer = () => (hasRealBroker ? undefined : missing('kcat', 'kcat'));

const outgoing = (messages, partition) => messages.map((message) => ({ ...messageOf(message), partition }));

/** A real server, with the methods of `FakeKafka`. The mock has no transactions and no administration. */
class Server extends KafkaCluster {
  #adopted = [];

  async produce(topic, messages, { partition = 0 } = {}) {
    await this.producer.send({ topic, messages: outgoing(messages, partition) });
  }

  /** A commit's markers are written after its producer is answered. */
  async read(topic) {
    await sleep(100);
    return readWithKcat(this.servers, topic);
  }

  /** Has topics that another may make deleted at the end. */
  adopt(...topics) {
    this.#adopted.push(...topics);
  }

  async close() {
    const existing = this.#adopted.length > 0 ? await this.admin.listTopics() : [];
    for (const topic of this.#adopted) if (existing.includes(topic)) await this.deleteTopic(topic);
    await super.close();
  }

  async transaction(topic, messages) {
    const producer = this.createProducer({ transactionalId: randomUUID(), maxInFlightRequests: 1, idempotent: true });
    await producer.connect();
    onTestFinished(() => producer.disconnect());
    const transaction = await producer.transaction();
    await transaction.send({ topic, messages: outgoing(messages, 0) });
    const endOf = async () => (await this.admin.fetchTopicOffsets(topic))[0].high;
    // The marker is written after the producer is answered.
    const end = async (how) => {
      const before = await endOf();
      await transaction[how]();
      for (let tries = 0; tries < 50 && (await endOf()) === before; tries++) await sleep(20);
    };
    return { commit: () => end('commit'), abort: () => end('abort') };
  }

  async growTopic(topic, count) {
    await this.admin.createPartitions({ topicPartitions: [{ topic, count }] });
    await this.#awaitPartitions(topic, count);
  }

  async createTopic(count, name, config) {
    const topic = await super.createTopic(count, name, config);
    if (!this.isMock) await this.#awaitPartitions(topic, count);
    return topic;
  }

  async deleteBefore(topic, offset) {
    await this.admin.fetchTopicOffsets(topic);
    return this.admin.deleteTopicRecords({ topic, partitions: [{ partition: 0, offset: String(offset) }] });
  }

  async groupOffset(groupId, topic) {
    const [{ partitions }] = await this.admin.fetchOffsets({ groupId, topics: [topic] });
    return Number(partitions.find(({ partition }) => partition === 0).offset);
  }

  async #awaitPartitions(topic, count) {
    while ((await this.admin.fetchTopicOffsets(topic).catch(() => [])).length < count) await sleep(20);
    await this.#forgetTopics();
  }

  async deleteTopic(topic) {
    await super.deleteTopic(topic);
    await this.#forgetTopics();
  }

  /** A client keeps what it knew of a topic, and fails on one that is gone. */
  async #forgetTopics() {
    await Promise.all([this.producer.disconnect(), this.admin.disconnect()]);
    Object.assign(this, { producer: this.createProducer(), admin: this.client.admin() });
    await Promise.all([this.producer.connect(), this.admin.connect()]);
  }
}

/** Gives what opens the mock, or the brokers in `KAFKA_BROKERS`, once for the calling file. */
export function sharedServer() {
  const opened = [];
  afterAll(async () => (await opened[0])?.close());
  return () => {
    opened[0] ??= Server.open();
    return opened[0];
  };
}

/** The clusters that can do everything: the fake, and the brokers in `KAFKA_BROKERS`. */
export function fullClusters() {
  return [['built batches', () => FakeKafka.open()], ...(hasRealBroker ? [['KAFKA_BROKERS', sharedServer()]] : [])];
}

export const numbered = (from, to) => Array.from({ length: to - from }, (_, index) => `{"n":${from + index}}`);

/** The statements that make table `t` and pipeline `p`. `source` follows the brokers. */
export function definition(kafka, source, { columns = 'n INT', format = 'json', select = '$n' } = {}) {
  return `CREATE TABLE t (${columns});
    CREATE PIPELINE p SOURCE KAFKA BOOTSTRAP_SERVERS '${kafka.servers}' ${source} EXTRACT FORMAT ${format} INTO t SELECT ${select};`;
}

/** A workspace with pipeline `p`, which loads table `t`. */
export async function pipelineOn(kafka, source, shape) {
  const workspace = await Workspace.open();
  await workspace.sql(definition(kafka, source, shape));
  return Object.assign(workspace, {
    /** Says whether it loaded all that is there without failing. */
    drain: () => workspace.run('START PIPELINE p', { untilIdle: true }),
    values: () => workspace.column('FROM t'),
    sorted: () => workspace.column('FROM t ORDER BY 1'),
    rows: async () => (await workspace.sql('FROM t')).map(Object.values),
    partitions: () => workspace.sql('SELECT partition_id, next_offset, end_offset, lag FROM sys.pipeline_partitions'),
    failure: async () => (await workspace.status()).status_message,
    /** Runs the statement that its failure offers. */
    takeAdvice: async () => workspace.sql(/ALTER PIPELINE .*'/.exec(await workspace.failure())[0]),
  });
}
