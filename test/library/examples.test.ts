import { readFileSync } from 'node:fs';
import { gzipSync } from 'node:zlib';
import { expect, test } from 'vitest';
import { KEY_ID, SECRET } from '../../bench/s3-server.ts';
import { query } from '../support/command.ts';
import { Folder } from '../support/folder.ts';
import { FakeKafka } from '../support/kafka-fake.ts';
import { withS3 } from '../support/s3.ts';
import { pathOf, program } from './support.ts';

const ORDERS = readFileSync(pathOf('examples/landing/incoming/2025-03-01.jsonl'), 'utf8');

async function expectOrders(ended, folder) {
  expect(await ended).toMatchObject({
    code: 0,
    stdout: expect.stringMatching(/2 loaded, 1 rejected.*'kettle' +│ 2n.*'mug' +│ 7n/s),
  });
  expect(await query(folder.root, 'FROM orders')).toEqual([
    { id: '9007199254740993', placed: '2025-03-01 09:30:00' },
    { id: '9007199254740995', placed: '2025-03-01 10:02:45' },
  ]);
}

/** Feeds an example once it runs, and interrupts it when it has loaded that. */
async function follow(path, folder, env, feed) {
  const { child, ended } = program([pathOf(path)], folder.root, env);
  let output = '';
  child.stdout.on('data', (text) => {
    output += text;
  });
  await expect.poll(() => output).toContain('RUNNING');
  await feed();
  await expect.poll(() => output).toContain('2 loaded, 1 rejected');
  child.kill('SIGINT');
  await expectOrders(ended, folder);
}

test('examples/kafka tails a topic', async () => {
  const kafka = await FakeKafka.open();
  const TOPIC = await kafka.createTopic(1);
  await follow('examples/kafka/tail.mjs', new Folder(), { KAFKA_BROKERS: kafka.servers, TOPIC }, () =>
    kafka.produce(TOPIC, ORDERS.trim().split('\n')),
  );
});

test('examples/landing watches a directory', async () => {
  const folder = new Folder();
  folder.write('in/README', '');
  await follow('examples/landing/watch.mjs', folder, { LANDING: 'in' }, () => folder.write('in/new/a.jsonl', ORDERS));
});

withS3('examples/replay', (s3) => {
  test('replays a bucket through the same graph', async () => {
    const folder = new Folder();
    const BUCKET = await s3.server.createBucket();
    await s3.server.put(BUCKET, '2025/03/01.jsonl.gz', gzipSync(ORDERS));
    const env = { BUCKET, S3_ENDPOINT: s3.server.endpoint, AWS_ACCESS_KEY_ID: KEY_ID, AWS_SECRET_ACCESS_KEY: SECRET };
    await expectOrders(program([pathOf('examples/replay/replay.mjs')], folder.root, env).ended, folder);
  });
});
