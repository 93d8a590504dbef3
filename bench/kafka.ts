import { spawnSync } from 'node:child_process';
import { readFileSync } from 'node:fs';
import { join } from 'node:path';
import { grouped } from '../src/core/names.ts';
import { quoteText } from '../src/core/sql-text.ts';
import { CASES, type Case } from './cases.ts';
import { here } from './data.ts';
import { KafkaCluster, MOCK_PARTITIONS } from './kafka-cluster.ts';
import { latencies, MESSAGES_PER_SECOND } from './kafka-latency.ts';
import { type Measure, measure } from './measure.ts';
import { checkRows, comparison, heading } from './table.ts';
import { COMMAND, prepare, WAREHOUSE, WORK } from './work.ts';

const ORDERS = CASES.find(({ name }) => name === 'orders-json') as Case;
/** About 170 KB a record batch. */
const BATCH_MESSAGES = 1000;
/** The mock keeps about 5 MB a partition, so on it the orders are spread over topics of this many. */
const MOCK_TOPIC_MESSAGES = 24 * BATCH_MESSAGES * MOCK_PARTITIONS;
const LATENCY_SECONDS = 10;
const WARM_UP_SECONDS = 2;

/** Gives the folder of a file of this many orders. */
function generate(rows: number): string {
  const folder = here(`data/${ORDERS.name}-${rows}`);
  ORDERS.generate(folder, rows);
  return folder;
}

function prepareLoad({ servers }: KafkaCluster, topics: readonly string[]): void {
  const source = `KAFKA BOOTSTRAP_SERVERS ${quoteText(servers)} TOPIC [${topics.map(quoteText)}]`;
  prepare(
    `CREATE TABLE t (${ORDERS.columns});\nCREATE PIPELINE p SOURCE ${source} ${ORDERS.pipeline};\nSTART PIPELINE p;`,
  );
}

/** Sends each line of a file as a message, and gives the topics. */
async function fill(kafka: KafkaCluster, path: string): Promise<string[]> {
  const content = readFileSync(path);
  const topics: string[] = [];
  for (let at = 0, sent = 0; at < content.length; sent += BATCH_MESSAGES) {
    if (sent === 0 || (kafka.isMock && sent % MOCK_TOPIC_MESSAGES === 0)) topics.push(await kafka.createTopic());
    const partition = (sent / BATCH_MESSAGES) % MOCK_PARTITIONS;
    const messages = [];
    for (let end = 0; messages.length < BATCH_MESSAGES && at < content.length; at = end + 1) {
      end = content.indexOf('\n', at);
      messages.push({ value: content.subarray(at, end), partition });
    }
    await kafka.producer.send({ topic: topics[topics.length - 1], messages });
  }
  return topics;
}

function checkOrders(folder: string): Promise<void> {
  return checkRows('kafka', WAREHOUSE, ORDERS.duckdb(folder), false);
}

async function throughput(kafka: KafkaCluster, rows: number, runs: number): Promise<string> {
  const input = generate(rows);
  const joinReport = join(WORK, 'join-ms');
  const topics = await fill(kafka, join(input, 'orders.json'));
  const ours: Measure[] = [];
  const theirs: Measure[] = [];
  for (let round = 0; round <= runs; round++) {
    prepareLoad(kafka, topics);
    ours.push(measure([...COMMAND, '--until-idle']));
    const peer = measure([here('kafka-peer.cjs'), kafka.servers, topics.join(), String(rows), joinReport]);
    theirs.push({ ...peer, seconds: peer.seconds - Number(readFileSync(joinReport, 'utf8')) / 1000 });
  }
  await checkOrders(input);
  return comparison('kafka-json', rows, ours, theirs);
}

async function latency(kafka: KafkaCluster, seconds: number): Promise<string> {
  const warmUp = WARM_UP_SECONDS * MESSAGES_PER_SECOND;
  const input = generate(warmUp + seconds * MESSAGES_PER_SECOND);
  const values = readFileSync(join(input, 'orders.json'), 'utf8').trimEnd().split('\n');
  const topic = await kafka.createTopic();
  prepareLoad(kafka, [topic]);
  const waits = (await latencies(kafka, topic, values, COMMAND)).subarray(warmUp).sort();
  await checkOrders(input);
  const cells = [0.5, 0.99, 1].map((share) => `${waits[Math.ceil(waits.length * share) - 1].toFixed(0)} ms`);
  return `| kafka-latency | ${grouped(MESSAGES_PER_SECOND)} | ${grouped(waits.length)} | ${cells.join(' | ')} |`;
}

/** Lines of Markdown: a table for throughput and one for latency, or a line that says what was skipped. */
export async function benchKafka(runs: number, scale: number): Promise<string[]> {
  if (!process.env.KAFKA_BROKERS && spawnSync('kcat', ['-V']).error)
    return ['Skipped kafka-json and kafka-latency: set KAFKA_BROKERS, or install kcat (apt-get install kcat).'];
  const kafka = await KafkaCluster.open();
  try {
    const broker = kafka.isMock ? "librdkafka's mock cluster" : 'the brokers in KAFKA_BROKERS';
    return [
      `Kafka, on ${broker}. The peer's time leaves out its wait to join its group.`,
      '',
      heading('Messages', 'kafkajs eachBatch, no work'),
      await throughput(kafka, Math.ceil(ORDERS.rows * scale), runs),
      '',
      '| Case | Messages a second | Messages | Median, sent to committed | p99 | Longest |',
      '|---|--:|--:|--:|--:|--:|',
      await latency(kafka, Math.max(1, Math.round(LATENCY_SECONDS * scale))),
    ];
  } finally {
    await kafka.close();
  }
}
