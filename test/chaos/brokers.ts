// The kinds of Kafka that a run can have. Each makes topics, takes messages and gives back the committed ones.
import { exec } from 'node:child_process';
import { createRequire } from 'node:module';
import { setTimeout as sleep } from 'node:timers/promises';
import { promisify } from 'node:util';
import { KafkaCluster } from '../../bench/kafka-cluster.ts';
import { FakeKafka } from '../support/kafka-fake.ts';
import { readWithKcat } from '../support/kafka-target.ts';
import { atEnd } from '../support/lifetime.ts';

const RESTART_MS = 300_000;
const require = createRequire(import.meta.url);
const [Decoder, decodeBatch] = ['decoder', 'recordBatch/v0/decoder'].map((name) =>
  require(`kafkajs/src/protocol/${name}`),
);

/** The broker in `KAFKA_BROKERS`, or else librdkafka's mock, which has groups but no transactions. */
export async function openBroker() {
  const kafka = await KafkaCluster.open();
  atEnd(() => kafka.close());
  const command = kafka.isMock ? undefined : process.env.KAFKA_RESTART;
  // A producer remembers its topics, and would make a deleted one again.
  const producers = new Map();
  return {
    label: kafka.isMock ? "librdkafka's mock" : 'KAFKA_BROKERS',
    servers: kafka.servers,
    // A proxy stands before one broker only.
    port: Number(/^127\.0\.0\.1:(\d+)$/.exec(kafka.servers)?.[1]) || undefined,
    leastSessionSeconds: kafka.isMock ? 3 : 6,
    createTopic: (partitions, name, config) => kafka.createTopic(partitions, name, config),
    async deleteTopic(topic) {
      await producers.get(topic)?.disconnect();
      await kafka.deleteTopic(topic);
    },
    async produce(topic, partition, values) {
      if (!producers.has(topic)) await producers.set(topic, kafka.createProducer()).get(topic).connect();
      await producers.get(topic).send({ topic, messages: values.map((value) => ({ value, partition })) });
    },
    read: (topic) => readWithKcat(kafka.servers, topic, { withHeaders: false }),
    restart: command && (() => promisify(exec)(command, { timeout: RESTART_MS })),
    isSlowToRestart: true,
  };
}

/** Our own fake, which has transactions but no groups. */
export async function openFakeBroker() {
  const kafka = await FakeKafka.open();
  return {
    label: 'the fake',
    servers: kafka.servers,
    port: kafka.nodes[0].port,
    createTopic: (partitions, name, config) => kafka.createTopic(partitions, name, config),
    deleteTopic: (topic) => kafka.deleteTopic(topic),
    produce: (topic, partition, values) => kafka.produce(topic, values, { partition }),
    // By kafkajs, since the fake's own reader is made of the engine's parts.
    async read(topic) {
      const committed = kafka.log(topic).entries.filter(({ isCommitted }) => isCommitted);
      const batches = await Promise.all(committed.map(({ build }) => decodeBatch(new Decoder(build()))));
      return batches.flatMap(({ records }) => records);
    },
    async restart() {
      kafka.stop(0);
      await sleep(500);
      await kafka.start(0);
    },
  };
}
