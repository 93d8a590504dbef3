import { expect, test } from 'vitest';
import { penstock } from '../support/command.ts';
import { noServer, sharedServer } from '../support/kafka.ts';
import { withPostgres } from '../support/postgres.ts';
import { withS3 } from '../support/s3.ts';
import { allLoad, ClusterRig, feed, PATIENCE } from './rig.ts';

const openKafka = sharedServer();
const PER_ROUND = 20;
const PARTITIONS = 4;

const isBad = (n) => n % 37 === 5;
const numbersOf = (round) => Array.from({ length: PER_ROUND }, (_, index) => round * PER_ROUND + index);
const recordOf = (n) => (isBad(n) ? `{"n":"bad ${n}"}` : `{"n":${n}}`);

withPostgres('a cluster', (pg) =>
  withS3('on a bucket', (s3) => {
    test.skipIf(noServer())(
      'loads a topic and a bucket exactly once while nodes are killed, frozen and added',
      async () => {
        const [kafka, database, bucket] = await Promise.all([openKafka(), pg.database(), s3.server.createBucket()]);
        const topic = await kafka.createTopic(PARTITIONS);
        const pipeline = (name, source, stream) => `
          CREATE TABLE pg.${name} (arrival bigserial, n int NOT NULL, stream text);
          CREATE CONTINUOUS PIPELINE ${name} SOURCE ${source} EXTRACT FORMAT json
          INTO pg.${name} SELECT $n AS n, METADATA('${stream}')::VARCHAR AS stream;
          START PIPELINE ${name};`;
        const cluster = await ClusterRig.open(
          kafka,
          `CREATE CONNECTION pg TYPE = 'postgres' URL = '${database.url}';
          ${pipeline('messages', `KAFKA BOOTSTRAP_SERVERS '${kafka.servers}' TOPIC '${topic}'`, 'partition')}
          ${pipeline('objects', `${s3.server.source(bucket)} POLL_SECONDS 0.2`, 'filename')}`,
        );
        const stopFeeding = feed(async (round) => {
          const records = numbersOf(round).map(recordOf);
          await kafka.produce(topic, records, { partition: round % PARTITIONS });
          await s3.server.put(bucket, `${round}.json`, records.join('\n'));
        });

        // They race to make the tables and the pipelines' identities.
        const [killed, frozen, steady] = await cluster.addSeveral(3);
        await allLoad([killed, frozen, steady]);

        // Every node comes to wait for this lock inside a commit, so one is frozen and one killed with a transaction open.
        const blocker = await database.connect();
        await blocker.query('BEGIN; LOCK messages, objects');
        const waiting = "SELECT count(*)::int FROM pg_locks WHERE NOT granted AND locktype = 'relation'";
        await expect.poll(() => database.column(waiting), PATIENCE).toEqual([6]);
        frozen.child.kill('SIGSTOP');
        killed.child.kill('SIGKILL');
        await blocker.query('COMMIT');
        const added = await cluster.add();
        await allLoad([steady, added]);

        frozen.child.kill('SIGCONT');
        await allLoad([steady, added, frozen]);
        steady.child.kill('SIGTERM');
        expect(await steady.ended).toMatchObject({ code: 0 });

        const all = Array.from({ length: await stopFeeding() }, (_, round) => numbersOf(round)).flat();
        for (const table of ['messages', 'objects']) {
          await expect
            .poll(() => database.column(`SELECT n FROM ${table} ORDER BY n`), PATIENCE)
            .toEqual(all.filter((n) => !isBad(n)));
          const rejected =
            await database.column(`SELECT substring(encode(raw, 'escape') FROM '[0-9]+')::int FROM _penstock.rejects
            WHERE pipeline_id = (SELECT id FROM _penstock.pipelines WHERE name = 'warehouse.${table}') ORDER BY 1`);
          expect(rejected).toEqual(all.filter(isBad));
          const outOfOrder = `SELECT n FROM (SELECT n, lag(n) OVER (PARTITION BY stream ORDER BY arrival) AS before FROM ${table}) AS t
            WHERE before > n`;
          expect(await database.column(outOfOrder)).toEqual([]);
        }

        const across = (nodes, sql) =>
          penstock(['sql', '--url', nodes.map(({ url }) => url).join(), '--format', 'json', '-e', sql], {
            env: { PENSTOCK_TOKEN: nodes.map(({ token }) => token).join(' ') },
          });
        const shown = await across(
          [killed, added, frozen],
          `STOP PIPELINE messages; CREATE TABLE pg.once (n int); AUDIT PIPELINE messages;
          SELECT pipeline_name, status FROM sys.pipeline_status ORDER BY 1`,
        );
        const rows = shown.stdout.trim().split('\n').map(JSON.parse);
        expect(rows.filter((row) => 'pipeline_name' in row)).toEqual(
          [added, frozen].flatMap(({ url }) => [
            { node: new URL(url).host, pipeline_name: 'messages', status: 'STOPPED' },
            { node: new URL(url).host, pipeline_name: 'objects', status: 'RUNNING' },
          ]),
        );
        // One node's audit is of the whole cluster.
        const audited = rows.filter((row) => 'loaded' in row);
        expect(audited.reduce((sum, { loaded, rejected }) => sum + loaded + rejected, 0)).toBe(all.length);
        expect(shown.stderr.match(/^error: .*/gm)).toEqual([
          expect.stringContaining(`${killed.url} cannot be reached`),
        ]);
        expect(shown.code).toBe(1);
      },
      240_000,
    );
  }),
);
