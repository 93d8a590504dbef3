import { spawn } from 'node:child_process';
import { once } from 'node:events';
import { createInterface } from 'node:readline';
import type { Readable } from 'node:stream';
import { setTimeout as sleep } from 'node:timers/promises';
import { fileURLToPath } from 'node:url';
import { splitPartitionName } from '../src/core/message.ts';
import { type KafkaCluster, MOCK_PARTITIONS } from './kafka-cluster.ts';

export const MESSAGES_PER_SECOND = 10_000;
const SEND_INTERVAL_MS = 10;
const PATIENCE_MS = 30_000;
const REPORTER = fileURLToPath(new URL('report-commits.cjs', import.meta.url));

const now = (): number => Number(process.hrtime.bigint()) / 1e6;

/**
 * Produces values to a new topic at a steady rate while `command` loads it. Gives the milliseconds
 * from each one's send to the return of its commit. Polling with queries would take a core from the load.
 */
export async function latencies(
  kafka: KafkaCluster,
  topic: string,
  values: readonly string[],
  command: readonly string[],
): Promise<Float64Array> {
  const messages = values.map((value, index) => ({ value, partition: index % MOCK_PARTITIONS }));
  const sentAt = new Float64Array(values.length);
  const waits = new Float64Array(values.length);
  const child = spawn(process.execPath, ['--require', REPORTER, ...command], {
    stdio: ['ignore', 'ignore', 'ignore', 'pipe'],
    timeout: (values.length / MESSAGES_PER_SECOND) * 1000 + PATIENCE_MS,
  });
  const ended = once(child, 'exit');

  const produce = async (): Promise<void> => {
    for (let sent = 0, started = now(); sent < messages.length; ) {
      const due = Math.min(messages.length, Math.ceil(((now() - started) * MESSAGES_PER_SECOND) / 1000));
      const pause = sleep(SEND_INTERVAL_MS);
      sentAt.fill(now(), sent, due);
      if (due > sent) await kafka.producer.send({ topic, messages: messages.slice(sent, due), acks: 1 });
      sent = due;
      await pause;
    }
  };

  const offsets = new Array<number>(MOCK_PARTITIONS).fill(0);
  let committed = 0;
  let producing: Promise<unknown> | undefined;
  for await (const line of createInterface(child.stdio[3] as Readable)) {
    // The first commit stores where the partitions start, so the pipeline is running.
    producing ??= produce().catch(() => child.kill());
    const [time, positions] = JSON.parse(line) as [number, [string, number][]];
    for (const [name, position] of positions) {
      for (const { partition } = splitPartitionName(name); offsets[partition] < position; committed++) {
        const index = offsets[partition]++ * MOCK_PARTITIONS + partition;
        waits[index] = time - sentAt[index];
      }
    }
    if (committed === values.length) child.kill();
  }
  await Promise.all([ended, producing]);
  if (committed !== values.length)
    throw new Error(`kafka-latency: ${committed} of ${values.length} messages were committed`);
  return waits;
}
