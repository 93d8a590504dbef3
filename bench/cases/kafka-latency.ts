import { readFileSync } from 'node:fs';
import { setTimeout as sleep } from 'node:timers/promises';
import { splitPartitionName } from '../../src/core/message.ts';
import { onlyFile } from '../inputs/write.ts';
import { type KafkaCluster, MOCK_PARTITIONS } from '../kafka-cluster.ts';
import type { Case, Figure, Measure } from '../suite/case.ts';
import { BROKER_OR_MOCK } from '../suite/needs.ts';
import { type Commit, now } from '../suite/program.ts';
import type { Stage } from '../suite/stage.ts';
import { MESSAGES, openKafka, topicsOf } from './kafka.ts';
import { scriptOf } from './loads.ts';
import { readingOf, startScript, warehouseOutput } from './warehouse.ts';

const MESSAGES_PER_SECOND = 10_000;
const SEND_INTERVAL_MS = 10;
const [WARM_UP_MESSAGES, TIMED_MESSAGES] = [2 * MESSAGES_PER_SECOND, 10 * MESSAGES_PER_SECOND];

/** Sends values to each partition in turn at a steady rate, and gives the time at which each was sent. */
async function produce(kafka: KafkaCluster, topic: string, values: readonly string[]): Promise<Float64Array> {
  const messages = values.map((value, index) => ({ value, partition: index % MOCK_PARTITIONS }));
  const sentAt = new Float64Array(values.length);
  for (let sent = 0, started = now(); sent < messages.length; ) {
    const due = Math.min(messages.length, Math.ceil(((now() - started) * MESSAGES_PER_SECOND) / 1000));
    const pause = sleep(SEND_INTERVAL_MS);
    sentAt.fill(now(), sent, due);
    if (due > sent) await kafka.producer.send({ topic, messages: messages.slice(sent, due), acks: 1 });
    sent = due;
    await pause;
  }
  return sentAt;
}

/** The time at which each message was committed, or undefined while some are not. */
function commitTimes(commits: readonly Commit[], count: number): Float64Array | undefined {
  const times = new Float64Array(count);
  const offsets = new Array<number>(MOCK_PARTITIONS).fill(0);
  for (const { at, positions } of commits)
    for (const [name, position] of positions)
      for (const { partition } = splitPartitionName(name); offsets[partition] < position; )
        times[offsets[partition]++ * MOCK_PARTITIONS + partition] = at;
  return times.includes(0) ? undefined : times;
}

async function timeMessages(stage: Stage, kafka: KafkaCluster, values: readonly string[]): Promise<Measure> {
  const topic = await kafka.createTopic();
  const program = startScript(stage, scriptOf(MESSAGES, topicsOf(kafka, [topic])), { isLive: true });
  // The first commit stores where the partitions start, so the pipeline is running.
  await program.until('the pipeline to start', () => program.all('commit').length);
  const sentAt = await produce(kafka, topic, values);
  const committedAt = await program.until(
    'the last commit',
    () => commitTimes(program.all('commit'), values.length),
    200,
  );
  const waits = committedAt
    .map((at, index) => at - sentAt[index])
    .subarray(stage.scaled(WARM_UP_MESSAGES))
    .sort();
  const percentile = (name: string, share: number, under?: number): Figure => ({
    name,
    value: waits[Math.ceil(waits.length * share) - 1],
    unit: 'ms',
    under,
  });
  return { ...(await program.stop()), figures: [percentile('median', 0.5), percentile('p99', 0.99, 50)] };
}

/** From each message's send to the return of its commit. */
export const LATENCY_CASE: Case = {
  name: 'kafka-latency',
  needs: [BROKER_OR_MOCK],
  async setUp(stage) {
    const rows = stage.scaled(WARM_UP_MESSAGES) + stage.scaled(TIMED_MESSAGES);
    const folder = await stage.input(MESSAGES.input, rows);
    const values = readFileSync(onlyFile(folder), 'utf8').trimEnd().split('\n');
    const kafka = await openKafka(stage);
    return {
      rows,
      ours: {
        run: () => timeMessages(stage, kafka, values),
        output: () => warehouseOutput(stage, MESSAGES),
        expected: () => readingOf(MESSAGES, folder),
      },
      peers: [],
    };
  },
};
