import { readdirSync } from 'node:fs';
import { expect, test, vi } from 'vitest';
import { FakeKafka } from '../support/kafka-fake.ts';
import { withPostgres } from '../support/postgres.ts';
import { Workspace } from '../support/workspace.ts';

const SOURCE = "SOURCE FILESYSTEM PREFIX 'in' EXTRACT FORMAT csv";
const AGE = "UPDATE _penstock.rejects SET created_at = created_at - INTERVAL '3 days'";
const kept = (workspace) => workspace.column('SELECT DISTINCT raw FROM sys.pipeline_errors ORDER BY 1');

withPostgres('a retention for rejected records', (pg) => {
  test('removes the old ones from every target, lasts through a restart, and leaves the audit right', async () => {
    const { workspace, database } = await pg.open();
    const define = (value) =>
      `CREATE OR REPLACE PIPELINE p ${SOURCE} INTO t SELECT ${value} INTO pg.t SELECT ${value} INTO lake.t SELECT ${value}`;
    const load = (name, content) => {
      workspace.writeOld(`in/${name}`, content);
      return workspace.sql('START PIPELINE p ERROR LIMIT -1 FOREGROUND');
    };
    const inDelta = () =>
      readdirSync(workspace.path('lake'), { recursive: true }).filter((name) => /rejected-/.test(name));
    const inPostgres = () =>
      database.column("SELECT trim(E'\\n' FROM convert_from(raw, 'UTF8')) FROM _penstock.rejects");
    await workspace.sql(`CREATE CONNECTION lake TYPE = 'delta' URL = 'lake/';
      CREATE TABLE t (n INT); CREATE TABLE pg.t (n INT); CREATE TABLE lake.t (n INT); ${define('$1')}`);
    await load('a.csv', '1\nold\n2x\n');
    await workspace.sql(`${define("replace($1, 'x', '')")}; REPLAY PIPELINE p ERRORS; ${AGE}`);
    await database.sql(AGE);
    await load('b.csv', 'new\n3\n');
    await workspace.sql('ALTER PIPELINE p SET ERROR RETENTION 4 DAYS');
    expect(await kept(workspace)).toEqual(['2x', 'new', 'old']);
    await workspace.sql('ALTER PIPELINE p SET ERROR RETENTION 48 HOURS');
    expect([await kept(workspace), await inPostgres(), inDelta().length]).toEqual([['new'], ['new'], 2]);
    const checks = (await workspace.sql('AUDIT PIPELINE p')).filter(({ target }) => target === 'pg');
    expect(checks.map(({ result, found, detail }) => [result, found, detail])).toEqual([
      ['OK', 1, null],
      ['NOT CHECKED', 0, expect.stringMatching(/^1 record no longer kept, under .* RETENTION/)],
      ['OK', 3, expect.anything()],
    ]);

    await workspace.sql(
      'ALTER PIPELINE p SET ERROR RETENTION 1 SECOND; ALTER PIPELINE p RENAME TO q; ALTER PIPELINE q RENAME TO p',
    );
    await workspace.reopen();
    await load('c.csv', 'last\n');
    await vi.waitFor(
      async () => expect([await kept(workspace), await inPostgres(), inDelta()]).toEqual([[], [], []]),
      10_000,
    );
    const shown = () => workspace.column('SELECT retention_seconds FROM sys.pipeline_error_retention');
    expect(await shown()).toEqual([1]);
    await workspace.sql('ALTER PIPELINE p SET ERROR RETENTION FOREVER');
    expect(await shown()).toEqual([]);
    for (const wrong of ['0 DAYS', '1.5 DAYS', '3', '2 WEEKS', '99999 DAYS'])
      await expect(workspace.sql(`ALTER PIPELINE p SET ERROR RETENTION ${wrong}`)).rejects.toThrow('A retention is');
  });
});

test('it spares the record that a run failed at, and those that a BAD_DATA_TARGET may lack', async () => {
  const [workspace, kafka] = [await Workspace.open(), await FakeKafka.open()];
  workspace.writeOld('in/a.csv', 'sent\nblocking\n');
  await workspace.run(`CREATE TABLE t (n INT);
    CREATE PIPELINE p BAD_DATA_TARGET KAFKA BOOTSTRAP_SERVERS '${kafka.servers}' TOPIC '${kafka.createTopic()}' ${SOURCE}
    INTO t SELECT $1; START PIPELINE p ERROR LIMIT 1`);
  await workspace.sql(`INSERT INTO _penstock.rejects SELECT * REPLACE ('unsent'::BLOB AS raw, parcel + 1 AS parcel)
    FROM _penstock.rejects WHERE NOT blocking; ${AGE}; ALTER PIPELINE p SET ERROR RETENTION 1 DAY`);
  expect(await kept(workspace)).toEqual(['blocking', 'unsent']);
});
