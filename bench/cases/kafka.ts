import { readFileSync } from 'node:fs';
import { join } from 'node:path';
import { quoteName, quoteText } from '../../src/core/sql-text.ts';
import { onlyFile } from '../inputs/write.ts';
import { KafkaCluster, MOCK_PARTITIONS } from '../kafka-cluster.ts';
import { type Case, type Side, speed } from '../suite/case.ts';
import { BROKER, BROKER_OR_MOCK } from '../suite/needs.ts';
import { counting } from '../suite/outputs.ts';
import type { Program } from '../suite/program.ts';
import type { Stage } from '../suite/stage.ts';
import { filesIn, type Load, ORDERS, pipelineOf, scriptOf } from './loads.ts';
import { intoWarehouse, readingOf, startScript } from './warehouse.ts';

/** About 170 kB a record batch. */
const BATCH_MESSAGES = 1000;
/** The mock keeps about 5 MB a partition, so on it the orders are spread over topics of this many. */
const MOCK_TOPIC_MESSAGES = 24 * BATCH_MESSAGES * MOCK_PARTITIONS;
const PRODUCED_ROWS = 400_000;

export const MESSAGES: Load = { ...ORDERS, isUnordered: true };

export async function openKafka(stage: Stage): Promise<KafkaCluster> {
  const kafka = await KafkaCluster.open();
  stage.atEnd(() => kafka.close());
  return kafka;
}

export const topicsOf = ({ servers }: KafkaCluster, topics: readonly string[]): string =>
  `KAFKA BOOTSTRAP_SERVERS ${quoteText(servers)} TOPIC [${topics.map(quoteText)}]`;

/** Sends each line of a file as a message, and gives the topics. */
async function fill(kafka: KafkaCluster, path: string, partitions: number): Promise<string[]> {
  const content = readFileSync(path);
  const topics: string[] = [];
  for (let at = 0, sent = 0; at < content.length; sent += BATCH_MESSAGES) {
    if (sent === 0 || (kafka.isMock && sent % MOCK_TOPIC_MESSAGES === 0))
      topics.push(await kafka.createTopic(partitions));
    const partition = (sent / BATCH_MESSAGES) % partitions;
    const messages = [];
    for (let end = 0; messages.length < BATCH_MESSAGES && at < content.length; at = end + 1) {
      end = content.indexOf('\n', at);
      messages.push({ value: content.subarray(at, end), partition });
    }
    await kafka.producer.send({ topic: topics[topics.length - 1], messages });
  }
  return topics;
}

function fromKafka(name: string, partitions: number): Case {
  return {
    name,
    needs: [partitions === MOCK_PARTITIONS ? BROKER_OR_MOCK : BROKER],
    async setUp(stage) {
      const rows = stage.scaled(ORDERS.input.rows);
      const folder = await stage.input(ORDERS.input);
      const kafka = await openKafka(stage);
      const topics = await fill(kafka, onlyFile(folder), partitions);
      const { run, output } = intoWarehouse(stage, MESSAGES, scriptOf(MESSAGES, topicsOf(kafka, topics)));
      const consume = (): Program => stage.node('kafkajs-consumer.cjs', kafka.servers, topics.join(), String(rows));
      return {
        rows,
        ours: { run, output, expected: () => readingOf(MESSAGES, folder) },
        peers: [{ name: 'kafkajs `eachBatch`, no work', compare: speed(2), ...counting(consume) }],
      };
    },
  };
}

export const KAFKA_SOURCE_CASES = [fromKafka('kafka-json', MOCK_PARTITIONS), fromKafka('kafka-256-partitions', 256)];

/** A topic has no types of its own, so the SELECT states them. */
const TYPED_ORDERS: Load = {
  ...ORDERS,
  select: `SELECT ${ORDERS.columns.replace(' NOT NULL', '').replace(/(\w+) (\w+)/g, '$$$1::$2 AS $1')}`,
};

export const KAFKA_TARGET_CASE: Case = {
  name: 'kafka-target',
  needs: [BROKER],
  async setUp(stage) {
    const rows = stage.scaled(PRODUCED_ROWS);
    const folder = await stage.input(ORDERS.input, rows);
    const kafka = await openKafka(stage);
    const { servers } = kafka;

    function producing(start: (topic: string) => Program): Side {
      let topic: string;
      return {
        async run() {
          topic = await kafka.createTopic();
          return start(topic).ended;
        },
        async output() {
          const copy = stage.emptyFolder('consumed');
          await stage.node('kafkajs-consumer.cjs', servers, topic, String(rows), join(copy, 'rows.json')).ended;
          return readingOf(MESSAGES, copy);
        },
      };
    }
    // A broker remembers a pipeline by its name, so each run has another.
    const script = (
      topic: string,
    ): string => `CREATE CONNECTION k TYPE = 'kafka' BOOTSTRAP_SERVERS = ${quoteText(servers)};
      ${pipelineOf(TYPED_ORDERS, filesIn(folder), { name: quoteName(topic), table: `k.${quoteName(topic)}` })}`;
    return {
      rows,
      ours: producing((topic) => startScript(stage, script(topic))),
      peers: [
        {
          name: 'kafkajs, sending the lines unread',
          compare: speed(),
          ...producing((topic) => stage.node('kafkajs-producer.mjs', servers, topic, onlyFile(folder))),
        },
      ],
    };
  },
};
