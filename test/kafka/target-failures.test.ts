import { expect, test } from 'vitest';
import { kafkaDestination } from '../../connectors/kafka/destination-definition.ts';
import { horizonAt, RECORD } from '../support/horizons.ts';
import { hasRealBroker, sharedServer } from '../support/kafka.ts';
import { FakeKafka } from '../support/kafka-fake.ts';
import { connectedTo, ownTopics, valuesOf } from '../support/kafka-target.ts';

const server = sharedServer();
const moving = (from, to) => ({
  rows: [],
  rejected: [],
  advances: [{ streamId: 's', from: from && horizonAt(from), to: horizonAt(to) }],
});

function acquire(kafka, connection = 'k', { state, rejects } = { state: 'state', rejects: 'rejects' }) {
  const options = {
    bootstrap_servers: [kafka.servers],
    format: 'json',
    state_topic: state,
    rejects_topic: rejects,
    transaction_timeout_seconds: 9,
  };
  return kafkaDestination
    .create(options, { connection, directory: '.' })
    .then((destination) => destination.acquire('p', []));
}

test('a broker that has just started, and knows no topic yet, is waited for', async () => {
  const kafka = await FakeKafka.open();
  const topic = kafka.createTopic();
  const workspace = await connectedTo(kafka);
  const { topics } = kafka;
  kafka.topics = new Map();
  const sent = workspace.send(topic, [{ n: 1 }], '$n');
  // More questions than a missing topic is given.
  await expect.poll(() => kafka.requests.filter((name) => name === 'Metadata').length).toBeGreaterThan(5);
  kafka.topics = topics;
  expect(valuesOf(await sent)).toEqual(['{"n":"1"}']);
});

test('a hold is fenced by the next, which has all that it committed', async () => {
  const kafka = await FakeKafka.open({ brokers: 2, fetchBytes: 100 });
  const first = await acquire(kafka);
  await first.amend({ record: RECORD, horizons: new Map() });
  await first.commit(moving(undefined, 5));
  await expect(first.commit(moving(4, 6))).rejects.toMatchObject({ kind: 'fenced' });
  expect((await acquire(kafka, 'another')).record).toBeUndefined();
  await first.commit(moving(5, 6));

  const second = await acquire(kafka);
  await expect(first.commit(moving(6, 7))).rejects.toMatchObject({ kind: 'fenced' });
  expect([second.record, ...second.horizons]).toEqual([RECORD, ['s', horizonAt(6)]]);
  await second.amend({ record: undefined, horizons: new Map() });
  expect(await acquire(kafka)).toMatchObject({ record: undefined, horizons: new Map() });
  expect(kafka.topics.get('state').config).toMatchObject({ 'cleanup.policy': 'compact' });
});

test.runIf(hasRealBroker)('positions outlast compaction, in a topic that its broker compresses', async () => {
  const kafka = await server();
  const own = ownTopics(kafka);
  const eager = {
    'segment.ms': '10',
    'min.cleanable.dirty.ratio': '0',
    'delete.retention.ms': '10',
    'compression.type': 'lz4',
  };
  await kafka.createTopic(1, own.state, { 'cleanup.policy': 'compact', ...eager });
  const quiet = await acquire(kafka, 'quiet', own);
  await quiet.amend({ record: RECORD, horizons: new Map([['s', horizonAt(7)]]) });
  const busy = await acquire(kafka, 'busy', own);
  let position = 0;
  const removed = async () => {
    await busy.commit(moving(position || undefined, ++position));
    return position - (await kafka.read(own.state)).length;
  };
  await expect.poll(removed, { timeout: 50_000 }).toBeGreaterThan(10);
  const holds = [await acquire(kafka, 'quiet', own), await acquire(kafka, 'busy', own)];
  expect(holds.map(({ horizons }) => horizons.get('s'))).toEqual([horizonAt(7), horizonAt(position)]);
  for (const hold of [quiet, busy, ...holds]) hold.close();
});

test.each([
  ['EndTxn', 'PRODUCER_FENCED', 90, 'fenced'],
  ['EndTxn', 'NOT_COORDINATOR', 16, 'unknown'],
  ['EndTxn', 'REQUEST_TIMED_OUT', 7, 'unknown'],
  ['EndTxn', 'TRANSACTIONAL_ID_AUTHORIZATION_FAILED', 53, 'fatal'],
  ['AddPartitionsToTxn', 'INVALID_PRODUCER_ID_MAPPING', 49, 'retry'],
  ['AddPartitionsToTxn', 'TOPIC_AUTHORIZATION_FAILED', 29, 'fatal'],
  ['Produce', 'NOT_ENOUGH_REPLICAS', 19, 'retry'],
  ['Produce', 'REQUEST_TIMED_OUT', 7, 'retry'],
  ['Produce', 'UNKNOWN_PRODUCER_ID', 59, 'retry'],
  ['Produce', 'MESSAGE_TOO_LARGE for a position', 10, 'fatal'],
])('%s that is answered %s', async (request, _, code, kind) => {
  const kafka = await FakeKafka.open();
  const hold = await acquire(kafka);
  kafka.errors[request] = request === 'Produce' ? () => code : code;
  await expect(hold.commit(moving(undefined, 5))).rejects.toMatchObject({ kind });
  kafka.errors = {};
  expect((await acquire(kafka)).horizons.size).toBe(0);
});

test('a commit whose answer is lost is unknown, and a batch whose answer is lost is left for the next hold to abort', async () => {
  const kafka = await FakeKafka.open();
  for (const [lost, kind, from] of [
    ['EndTxn', 'unknown'],
    ['Produce', 'retry', 5],
  ]) {
    const hold = await acquire(kafka);
    kafka.hangsUpAfter = (request) => request === lost;
    await expect(hold.commit(moving(from, (from ?? 0) + 5))).rejects.toMatchObject({ kind });
    expect(kafka.requests.at(-1)).toBe(lost);
    kafka.hangsUpAfter = undefined;
    expect((await acquire(kafka)).horizons.get('s')).toEqual(horizonAt(5));
  }
});

test('a row that only the broker refuses is found, and outages on the way repeat none', async () => {
  const kafka = await FakeKafka.open({ brokers: 2 });
  const workspace = await connectedTo(kafka);
  const records = Array.from({ length: 40 }, (_, n) => ({ n, text: n === 23 ? 'refused' : 'taken' }));
  let batches = 0;
  kafka.errors.Produce = (topic, batch) =>
    topic === 't' && (batch.includes('refused') ? 87 : ++batches % 17 === 0 && 6);
  const messages = await workspace.send(kafka.createTopic(2, 't'), records, '$n::INT AS n, $text, $n AS _key');
  const sent = valuesOf(messages).map((value) => JSON.parse(value));
  expect(sent.sort((left, right) => left.n - right.n)).toEqual(records.toSpliced(23, 1));
  expect(await workspace.errors()).toMatchObject([{ line: 24, message: expect.stringContaining('INVALID_RECORD') }]);
});

test('a JSON value that only DuckDB takes is rejected', async () => {
  const kafka = await FakeKafka.open();
  const workspace = await connectedTo(kafka);
  const messages = await workspace.send(
    kafka.createTopic(),
    [{ x: 1.5 }, { x: 'nan' }],
    'to_json([$x::DOUBLE]) AS list',
  );
  expect(valuesOf(messages)).toEqual(['{"list":[1.5]}']);
  expect(await workspace.errors()).toMatchObject([{ line: 2, message: expect.stringContaining('NaN') }]);
});
