import { expect, test } from 'vitest';
import { rowsOf } from '../delta/replay.ts';
import { Folder } from '../support/folder.ts';
import { noServer, sharedServer } from '../support/kafka.ts';
import { allLoad, ClusterRig, feed, PATIENCE } from './rig.ts';

const openKafka = sharedServer();
const TYPED = { repeatable: false };

test.skipIf(noServer())(
  'nodes share a Delta table, and a change on one of them never loads a record twice',
  async () => {
    const [kafka, lake] = [await openKafka(), new Folder()];
    const topic = await kafka.createTopic(4);
    for (const partition of [0, 1, 2, 3]) await kafka.produce(topic, ['{"n":-1}'], { partition });
    const cluster = await ClusterRig.open(kafka);
    const [one, other, stranger] = [await cluster.embed(), await cluster.embed(), await cluster.embed('another')];
    const tables = `CREATE CONNECTION lake TYPE = 'delta' URL = '${lake.root}' PACE_SECONDS = 0.1; CREATE TABLE lake.t (n INT, edition INT);`;
    const pipeline = (edition) => `PIPELINE p SOURCE KAFKA BOOTSTRAP_SERVERS '${kafka.servers}' TOPIC '${topic}'
      AUTO_OFFSET_RESET 'latest' EXTRACT FORMAT json INTO lake.t SELECT $n AS n, ${edition} AS edition;`;
    const rows = () => rowsOf(lake.path('t'));
    const numbers = async () => (await rows()).map(({ n }) => n).sort((left, right) => left - right);
    const partitionsOf = (node) =>
      node.column('SELECT partition_id::INT FROM sys.pipeline_partitions WHERE next_offset >= 1');
    const shares = async () => (await Promise.all([one, other].map(partitionsOf))).map(({ length }) => length);
    const write = (n) => kafka.produce(topic, [`{"n":${n}}`], { partition: n % 4 });

    await Promise.all(
      [one, other].map((node) => node.sql(`${tables} CREATE OR REPLACE ${pipeline(1)} START PIPELINE p`)),
    );
    await expect.poll(shares, PATIENCE).toEqual([2, 2]);
    const stopFeeding = feed(write, 20);
    await allLoad([one, other]);
    const first = await stopFeeding();
    await expect.poll(numbers, PATIENCE).toEqual([...Array(first).keys()]);
    await expect(stranger.sql(`${tables} CREATE ${pipeline(1)}`)).rejects.toThrow(`as cluster ${cluster.name}'s`);
    await expect(one.sql("ALTER PIPELINE p SET OFFSETS 'earliest'", TYPED)).rejects.toThrow('runs on other nodes');

    // The node that is behind loads nothing more, and gives its partitions up.
    await one.sql(`CREATE OR REPLACE ${pipeline(2)}`);
    for (let n = first; n < first + 8; n++) await write(n);
    await expect.poll(numbers, PATIENCE).toEqual([...Array(first + 8).keys()]);
    expect((await rows()).filter(({ n, edition }) => edition !== (n < first ? 1 : 2))).toEqual([]);
    expect(await other.status()).toMatchObject({
      status: 'RUNNING',
      status_message: expect.stringContaining('another definition'),
    });

    await one.sql('STOP PIPELINE p');
    await one.sql("ALTER PIPELINE p SET OFFSETS 'earliest'", TYPED);
    expect(await one.column('SELECT next_offset::INT FROM sys.pipeline_partitions')).toEqual([0, 0, 0, 0]);

    await one.sql('DROP PIPELINE p', TYPED);
    await other.sql('STOP PIPELINE p');
    expect(await other.run('START PIPELINE p')).toBe(false);
    expect((await other.status()).status_message).toContain('another node has dropped it');
    expect(await rows()).toHaveLength(first + 8);
  },
  120_000,
);
