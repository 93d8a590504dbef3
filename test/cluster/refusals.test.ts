import { expect, test } from 'vitest';
import { SLOTS, slotOfPartition } from '../../connectors/kafka/group/slots.ts';
import { ClusterNode } from '../../src/cluster/node.ts';
import { loadSettings } from '../../src/settings/load.ts';
import { FakeKafka } from '../support/kafka-fake.ts';
import { Workspace } from '../support/workspace.ts';

const NOWHERE = '127.0.0.1:1';
const KAFKA = `KAFKA BOOTSTRAP_SERVERS '${NOWHERE}' TOPIC 't'`;
const S3 = `S3 ENDPOINT 'http://${NOWHERE}' BUCKET 'b' ACCESS_KEY_ID '' SECRET_ACCESS_KEY ''`;
const openNode = () => ClusterNode.open('c', { cluster_brokers: [NOWHERE], cluster_session_seconds: 10 });
const create = (source, table = 'lake.t', head = 'CONTINUOUS PIPELINE p') =>
  `CREATE ${head} SOURCE ${source} EXTRACT FORMAT json INTO ${table} SELECT $n AS n`;

test('what several nodes could not do as one does is refused, with the reason', async () => {
  const [workspace, kafka] = [await Workspace.open(), await FakeKafka.open()];
  const topic = await kafka.createTopic(1);
  await workspace.sql(`CREATE TABLE t (n INT); CREATE CONNECTION lake TYPE = 'delta' URL = 'lake'; CREATE TABLE lake.t (n INT);
    CREATE CONNECTION bus TYPE = 'kafka' BOOTSTRAP_SERVERS = '${kafka.servers}'; ${create(KAFKA, 't', 'PIPELINE older')}`);
  workspace.attachment.engine.pipelines.planner.cluster = await openNode();
  await workspace.sql(create(KAFKA, 'lake.t', 'PIPELINE shared'));

  for (const [statement, reason] of [
    [create(KAFKA, 't'), 'each node has a warehouse of its own'],
    ['START PIPELINE older', 'each node has a warehouse of its own'],
    [create(KAFKA, `bus."${topic}"`), 'Kafka fences by producer'],
    [create("FILESYSTEM PREFIX 'in'"), 'cannot read FILESYSTEM'],
    [create(S3, 'lake.t', 'PIPELINE p'), 'cannot run a batch'],
    [create(`${KAFKA} END_OFFSETS 'latest'`, 'lake.t', 'PIPELINE p'), 'cannot run a batch'],
    ['START PIPELINE shared FOREGROUND', 'until it is idle'],
    [create(`${S3} SORT_BY 'modified'`), 'cannot sort files'],
    [create(KAFKA, 'lake.t', `PIPELINE p BAD_DATA_TARGET ${KAFKA}`), "one node's disk"],
    ['ALTER PIPELINE shared RENAME TO q', 'would load everything again'],
    ['DROP PIPELINE IF EXISTS shared', 'every node that joined would do it again'],
    ['CREATE OR REPLACE TABLE lake.t (n INT)', 'every node that joined would do it again'],
    ["ALTER PIPELINE shared SET OFFSETS 'earliest'", 'every node that joined would do it again'],
    ['REPLAY PIPELINE shared FROM EARLIEST TO LATEST INTO lake.t', 'cannot have a backfill'],
  ])
    await expect(workspace.sql(statement), statement).rejects.toThrow(reason);
  expect(await workspace.column('SELECT name FROM sys.pipelines ORDER BY 1')).toEqual(['older', 'shared']);
});

test("a definition's digest ignores its spacing, comments, secrets and OR REPLACE, and nothing else", async () => {
  const node = await openNode();
  const digestOf = (text) => node.stampOf(text).definition;
  const text = create(`${KAFKA} SASL_PASSWORD 'one'`);
  const alike = text.replace('CREATE', 'CREATE OR REPLACE').replace("'one'", "'two' -- rotated\n");
  expect(digestOf(alike)).toBe(digestOf(text));
  expect(digestOf(text.replace('$n', '$m'))).not.toBe(digestOf(text));
});

test("a topic's partitions are spread evenly over any number of nodes", () => {
  for (const [topic, partitions, nodes] of [
    ['a', 7, 7],
    ['orders', 30, 4],
    ['b', 120, 6],
  ]) {
    const loads = Array(nodes).fill(0);
    for (let each = 0; each < partitions; each++) loads[slotOfPartition(`${topic}/${each}`, SLOTS) % nodes]++;
    expect(Math.max(...loads) - Math.min(...loads)).toBeLessThanOrEqual(1);
  }
});

test('a cluster needs a sound name, and brokers', () => {
  expect(() => loadSettings({ cluster: 'c' }, {})).toThrow('needs cluster_brokers');
  expect(() => loadSettings({ cluster: 'a b', 'cluster-brokers': NOWHERE }, {})).toThrow('must be a name');
});
