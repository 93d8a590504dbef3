import { spawn } from 'node:child_process';
import { once } from 'node:events';
import { setTimeout as sleep } from 'node:timers/promises';
import type { Json } from '../src/core/json.ts';
import { RemoteClient } from '../src/server/remote-client.ts';
import { orderLines } from './data.ts';
import { type KafkaCluster, MOCK_PARTITIONS } from './kafka-cluster.ts';

export const MESSAGES_PER_SECOND = 10_000;
const SEND_INTERVAL_MS = 5;
const QUERY_INTERVAL_MS = 3;
const WARM_UP_SECONDS = 2;
const PATIENCE_MS = 20_000;
/** An order's id counts from 1, and decides its partition. */
const PROGRESS = `SELECT (id - 1) % ${MOCK_PARTITIONS}, max(id), count(*) FROM t GROUP BY ALL`;

/**
 * Produces orders at a steady rate while `command` loads them into table `t`, and queries it from
 * here. Gives, in order, the milliseconds from each send to the answer of the first query that showed it.
 */
export async function latencies(
  kafka: KafkaCluster,
  topic: string,
  command: readonly string[],
  data: string,
  seconds: number,
): Promise<Float64Array> {
  const total = (WARM_UP_SECONDS + seconds) * MESSAGES_PER_SECOND;
  const lineAt = orderLines();
  const messages = Array.from({ length: total }, (_, index) => ({
    value: lineAt(index),
    partition: index % MOCK_PARTITIONS,
  }));
  const sentAt = new Float64Array(total);
  const waits = new Float64Array(total);
  const child = spawn(process.execPath, command, { stdio: 'ignore' });
  const ended = once(child, 'exit');

  const produce = async (): Promise<void> => {
    const started = performance.now();
    for (let sent = 0; sent < total; ) {
      const due = Math.min(total, Math.ceil(((performance.now() - started) * MESSAGES_PER_SECOND) / 1000));
      const pause = sleep(SEND_INTERVAL_MS);
      sentAt.fill(performance.now(), sent, due);
      if (due > sent) await kafka.producer.send({ topic, messages: messages.slice(sent, due), acks: 1 });
      sent = due;
      await pause;
    }
  };

  try {
    const { client, progress } = await connect(data);
    const watch = async (): Promise<void> => {
      const unseen = Array.from({ length: MOCK_PARTITIONS }, (_, partition) => partition);
      const deadline = performance.now() + (WARM_UP_SECONDS + seconds) * 1000 + PATIENCE_MS;
      for (let held = 0; held !== total; await sleep(QUERY_INTERVAL_MS)) {
        const rows = await progress();
        const now = performance.now();
        for (const [partition, lastId] of rows)
          for (; unseen[partition] < lastId; unseen[partition] += MOCK_PARTITIONS)
            waits[unseen[partition]] = now - sentAt[unseen[partition]];
        held = rows.reduce((sum, [, , count]) => sum + count, 0);
        if (now > deadline) throw new Error(`kafka-latency: the table has ${held} rows of ${total}`);
      }
    };
    await Promise.all([produce(), watch()]).finally(() => client.close());
  } finally {
    child.kill();
    await ended;
  }
  return waits.subarray(WARM_UP_SECONDS * MESSAGES_PER_SECOND).sort();
}

/** Waits until the table can be queried. */
async function connect(data: string): Promise<{ client: RemoteClient; progress(): Promise<number[][]> }> {
  let rows: (readonly Json[])[] = [];
  const query = { text: PROGRESS, directory: data };
  for (const deadline = Date.now() + PATIENCE_MS; Date.now() < deadline; await sleep(50)) {
    const client = await RemoteClient.connect(data, (output) => {
      if (output.kind === 'rows') rows.push(...output.rows);
    });
    const progress = async (): Promise<number[][]> => {
      rows = [];
      await client?.execute(query);
      return rows.map((row) => row.map(Number));
    };
    if (await client?.execute(query)) return { client: client as RemoteClient, progress };
    await client?.close();
  }
  throw new Error('kafka-latency: Penstock did not start');
}
