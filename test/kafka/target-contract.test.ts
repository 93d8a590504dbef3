import { exec } from 'node:child_process';
import { promisify } from 'node:util';
import { describe, expect, onTestFinished, test } from 'vitest';
import { hasRealBroker, sharedServer } from '../support/kafka.ts';
import { ownTopics, readWithKcat, valuesOf } from '../support/kafka-target.ts';
import { targetContract } from '../support/target-contract.ts';
import { TargetRig } from '../support/target-contract-rig.ts';
import { TcpProxy } from '../support/tcp-proxy.ts';

const END_TXN = 26;
const server = sharedServer();
const hook = (name) => process.env[name] && (() => promisify(exec)(process.env[name]));

async function openTarget() {
  const kafka = await server();
  const own = ownTopics(kafka);
  const topic = own.state.replace('state', 'rows');
  const [, host, port] = /^(127\.0\.0\.1):(\d+)$/.exec(kafka.servers) ?? [];
  const relay = host && (await TcpProxy.openForKafka(Number(port)));
  const read = (name) => readWithKcat(kafka.servers, name, { withHeaders: name === own.rejects });
  await kafka.createTopic(1, own.state, { 'cleanup.policy': 'compact' });
  await kafka.createTopic(1, own.rejects);
  return {
    table: `k."${topic}"`,
    select: 'INT($1) AS stream, INT($2) AS n, INT($3) AS amount, $4 AS note WHERE INT($2) % 10 <> 7',
    port: relay?.port,
    connection(advertised) {
      if (relay) relay.advertised = advertised;
      return `CREATE CONNECTION k TYPE = 'kafka' BOOTSTRAP_SERVERS = '${relay ? `${host}:${advertised}` : kafka.servers}' ${own.options}`;
    },
    makeTable: () => kafka.createTopic(1, topic),
    dropTable: () => kafka.deleteTopic(topic),
    async read() {
      const [rows, rejects, state] = await Promise.all([topic, own.rejects, own.state].map(read));
      const latest = [...new Map(state.map(({ key, value }) => [String(key), JSON.parse(value)])).values()];
      // A topic cannot forget the rejected records of a pipeline that was dropped.
      const current = rejects.filter(({ headers }) =>
        latest.some((each) => each?.record?.id === headers['penstock.pipeline_id']),
      );
      const sum = (name) => latest.reduce((total, each) => total + (each?.horizon?.[name] ?? 0), 0);
      const counts = { loaded: sum('loaded'), filtered: sum('filtered'), rejected: sum('rejected') };
      return { rows: rows.map(({ value }) => JSON.parse(value)), rejects: valuesOf(current), counts };
    },
    restart: hook('KAFKA_RESTART'),
    backUp: hook('KAFKA_BACK_UP'),
    restore: hook('KAFKA_RESTORE'),
    isCommit:
      relay &&
      ((bytes, sent) => bytes.readInt16BE(4) === END_TXN && sent.lastIndexOf(topic) > sent.lastIndexOf('"barrier"')),
  };
}

if (!hasRealBroker) console.warn('Skipping the contract of targets for Kafka: set KAFKA_BROKERS to run it');

describe.skipIf(!hasRealBroker)('the contract of targets', { timeout: 180_000 }, () => {
  targetContract(openTarget);

  test('two live writers fence each other, and between them send each record once', async () => {
    const rig = await TargetRig.open(openTarget);
    rig.feed(0, 100);
    await rig.finish();
    const runs = ['one', 'two'].map((data) => rig.start(['--data', data]));
    const feeding = setInterval(() => rig.feed(0, 40), 20);
    onTestFinished(() => clearInterval(feeding));
    const fenced = expect.stringMatching(/fenced.*; retrying/);
    await expect.poll(() => runs.map(({ output }) => output.stderr), { timeout: 30_000 }).toEqual([fenced, fenced]);
    // They get on while both still have records to send.
    const sent = async () => (await rig.target.read()).counts.loaded;
    await expect.poll(sent, { timeout: 30_000 }).toBeGreaterThan(rig.lengths[0] + 2000);
    clearInterval(feeding);
    await expect.poll(rig.problems, { timeout: 30_000, interval: 200 }).toEqual([]);
  });
});
