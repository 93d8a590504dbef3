import { expect, onTestFinished, test } from 'vitest';
import { postgres } from '../../connectors/postgres/definition.ts';
import { destinationOptions } from '../../src/engine/connections.ts';
import { horizonAt, RECORD } from '../support/horizons.ts';
import { noServer, sharedServer } from '../support/kafka.ts';
import { withPostgres } from '../support/postgres.ts';
import { allLoad, ClusterRig, feed, PATIENCE } from './rig.ts';

const openKafka = sharedServer();
const KEYS = 5;

withPostgres('nodes on PostgreSQL', (pg) => {
  test('of two commits of one stream that are under way together, one lands', async () => {
    const database = await pg.database();
    const options = destinationOptions(postgres, { url: database.url });
    const destination = await postgres.create(options, { connection: 'pg', directory: '.' });
    onTestFinished(() => destination.close());
    await (await destination.acquire('p', [])).amend({ record: RECORD, horizons: new Map() });
    const blocker = await database.connect();
    const rejected = [
      { streamId: 's', sourceName: 's', recordNumber: 1, position: 0, message: '', raw: Buffer.from('x') },
    ];

    for (const [from, to] of [
      [undefined, horizonAt(1)],
      [horizonAt(1), horizonAt(2)],
    ]) {
      const holds = [await destination.acquire('p', []), await destination.acquire('p', [])];
      // The first commit waits here, with its horizon written.
      await blocker.query('BEGIN; LOCK _penstock.rejects');
      const commits = holds.map((hold) => hold.commit({ rows: [], rejected, advances: [{ streamId: 's', from, to }] }));
      const outcomes = Promise.all(
        commits.map((commit) =>
          commit.then(
            () => 'landed',
            ({ kind }) => kind,
          ),
        ),
      );
      await expect
        .poll(() => database.column('SELECT count(*)::int FROM pg_locks WHERE NOT granted'), PATIENCE)
        .toEqual([2]);
      await blocker.query('COMMIT');
      expect((await outcomes).sort()).toEqual(['fenced', 'landed']);
    }
  });

  test.skipIf(noServer())(
    'merge into the same keys and groups, and replay each rejected record once',
    async () => {
      const [kafka, database] = await Promise.all([openKafka(), pg.database()]);
      const topic = await kafka.createTopic(4);
      const cluster = await ClusterRig.open(kafka);
      const nodes = [await cluster.embed(), await cluster.embed()];
      const source = `SOURCE KAFKA BOOTSTRAP_SERVERS '${kafka.servers}' TOPIC '${topic}' EXTRACT FORMAT json`;
      const script = `CREATE CONNECTION pg TYPE = 'postgres' URL = '${database.url}';
      CREATE TABLE pg.sums (k int PRIMARY KEY, total bigint, mean float8);
      CREATE TABLE pg.latest (k int PRIMARY KEY, n int, file text);
      CREATE TABLE pg.odd (n int CONSTRAINT is_odd CHECK (n % 2 = 1));
      CREATE PIPELINE sums ${source} INTO pg.sums SELECT $k::INT AS k, sum($n::INT) AS total, avg($n::INT) AS mean GROUP BY 1;
      CREATE PIPELINE latest ${source} INTO pg.latest SELECT $k AS k, $n AS n ON DUPLICATE KEY REPLACE VERSION BY n;
      CREATE PIPELINE odd ${source} INTO pg.odd SELECT $n AS n;
      START PIPELINE sums; START PIPELINE latest; START PIPELINE odd`;
      // The first node had these pipelines before there was a cluster.
      const { planner } = nodes[0].attachment.engine.pipelines;
      const { cluster: joined } = planner;
      planner.cluster = undefined;
      await nodes[0].sql(script.replace(/START.*/, ''));
      planner.cluster = joined;
      await Promise.all(nodes.map((node) => node.sql(script)));
      const ofFiles = (options, clause) =>
        nodes[0].sql(`CREATE CONTINUOUS PIPELINE f SOURCE S3 ENDPOINT 'http://127.0.0.1:1' BUCKET 'b' ACCESS_KEY_ID '' SECRET_ACCESS_KEY ''
        ${options} EXTRACT FORMAT json INTO pg.latest SELECT $k AS k, $n AS n, METADATA('filename') AS file ${clause}`);
      for (const action of ['REPLACE', 'UPDATE n = VALUES(n) + 1', 'UPDATE n = n * 2 + VALUES(n)', 'UPDATE n = n + n'])
        await expect(ofFiles('', `ON DUPLICATE KEY ${action}`), action).rejects.toThrow('State VERSION BY');
      await expect(
        nodes[0].sql(`CREATE PIPELINE f AS LOAD DATA S3 'b' CONFIG '{"endpoint_url": "http://127.0.0.1:1"}'
        CREDENTIALS '{"aws_access_key_id": "k", "aws_secret_access_key": "s"}' REPLACE INTO TABLE pg.latest`),
      ).rejects.toThrow('State VERSION BY');
      await expect(ofFiles('ON FILE CHANGE REPLACE', '')).rejects.toThrow("bring the old version's rows back");
      await ofFiles('', 'ON DUPLICATE KEY UPDATE n = 1 + n + VALUES(n)');
      await nodes[0].sql('DROP PIPELINE f', { repeatable: false });
      const write = (n) => kafka.produce(topic, [`{"k":${n % KEYS},"n":${n}}`], { partition: (n >> 1) % 4 });
      const stopFeeding = feed(write, 20);
      await allLoad(nodes);
      const all = [...Array(await stopFeeding()).keys()];

      const byKey = Array.from({ length: KEYS }, (_, key) => all.filter((n) => n % KEYS === key));
      const polled = (query) => expect.poll(() => database.column(query), PATIENCE);
      await polled('SELECT total::int FROM sums ORDER BY k').toEqual(
        byKey.map((own) => own.reduce((sum, n) => sum + n)),
      );
      await polled('SELECT n FROM latest ORDER BY k').toEqual(byKey.map((own) => own.at(-1)));
      await polled('SELECT ((SELECT count(*) FROM odd) + count(*))::int FROM _penstock.rejects').toEqual([all.length]);
      await database.sql('ALTER TABLE odd DROP CONSTRAINT is_odd');
      for (const node of nodes) await node.sql('REPLAY PIPELINE odd ERRORS');
      expect(await database.column('SELECT n FROM odd ORDER BY n')).toEqual(all);

      // As if the second node had not replayed its records yet.
      await nodes[1].attachment.engine.warehouse.query('UPDATE _penstock.rejects SET replayed_at = NULL');
      await nodes[0].sql('DROP PIPELINE odd', { repeatable: false });
      await expect(nodes[1].sql('REPLAY PIPELINE odd ERRORS')).rejects.toThrow('another node has dropped it');
    },
    120_000,
  );
});
