import { hash } from 'node:crypto';
import { rmSync, statSync } from 'node:fs';
import { crc32 } from 'node:zlib';
import { DuckDBInstance } from '@duckdb/node-api';
import { Level } from 'level';
import { expect, test } from 'vitest';
import { Workspace } from '../support/workspace.ts';

const ID = 'f92d1fc1-68fc-4609-abb7-8a5c0563ab1a';
const CONTENT = '1,a\nbad,b\n3,c\n';
const DEFINITION = "CREATE PIPELINE p SOURCE FILESYSTEM PREFIX 'in' EXTRACT FORMAT csv INTO t SELECT $1, $2";
const SCRIPT = `CREATE TABLE t (v INT, w VARCHAR(3)); CREATE VIEW seen AS SELECT records_loaded FROM sys.pipeline_status;
  ${DEFINITION}; START PIPELINE p ERROR LIMIT -1`;

/** What the first release, of format version 1, stored after it ran SCRIPT. It shares no code with the engine. */
async function storeAsReleased(workspace) {
  const name = workspace.writeOld('in/a.csv', CONTENT);
  const { ino, size, mtimeMs, ctimeMs, birthtimeMs } = statSync(name);
  const [identity, version, sum] = [`${ino}:${birthtimeMs}`, [ino, size, mtimeMs, ctimeMs].join(':'), crc32(CONTENT)];
  const stream = `${hash('sha256', name).slice(0, 24)}-1`;
  const format = { layout: { delimiter: ',' } };
  const source = { identity, length: 14, all: sum, head: sum, tail: sum, tailLength: 14 };
  const place = { position: 14, line: 4, format, source };

  rmSync(workspace.path('data'), { recursive: true });
  const level = new Level(workspace.path('data/state'), { valueEncoding: 'json' });
  await level.put('format', 1);
  await level.put('pipeline/["warehouse","p"]', {
    database: 'warehouse',
    name: 'p',
    id: ID,
    createdAt: 1798881472616,
    status: 'COMPLETED',
    durationMs: 218,
    definition: DEFINITION,
    directory: workspace.root,
    tables: ['public.t'],
    columns: [['v', 'w']],
    hasPartitions: false,
  });
  await level.put(`stream/${ID}/${stream}`, {
    horizon: { loaded: 2, filtered: 0, rejected: 1, epoch: 1, name, place },
    note: {
      name,
      status: 'LOADED',
      size,
      modified: mtimeMs,
      detail: { version, identity, verified: version, position: 14 },
    },
  });
  await level.close();

  const instance = await DuckDBInstance.create(workspace.path('data/warehouse.duckdb'));
  const connection = await instance.connect();
  await connection.run(`CREATE SCHEMA public; CREATE SCHEMA _penstock;
    CREATE TABLE public.t (v INT, w VARCHAR); INSERT INTO public.t VALUES (1, 'a'), (3, 'c');
    COMMENT ON TABLE public.t IS '[penstock: 55e6dea3d29281eb]'; COMMENT ON COLUMN public.t.w IS '[penstock: VARCHAR(3)]';
    ATTACH ':memory:' AS sys; CREATE TABLE sys.pipeline_status (records_loaded BIGINT);
    CREATE VIEW public.seen AS SELECT records_loaded FROM sys.pipeline_status;
    USE warehouse._penstock;
    CREATE TABLE format AS SELECT 1 AS version;
    CREATE TABLE pipelines (id TEXT, database_name TEXT, name TEXT, fingerprint TEXT, epoch BIGINT, tables TEXT);
    INSERT INTO pipelines VALUES ('${ID}', 'warehouse', 'p', 'filesystem:${workspace.path('in')}/**', 1, '{"public.t":"55e6dea3d29281eb"}');
    CREATE TABLE horizons (pipeline_id TEXT, stream_id TEXT, epoch BIGINT, position BIGINT, loaded BIGINT, filtered BIGINT,
      rejected BIGINT, name TEXT, place TEXT, PRIMARY KEY (pipeline_id, stream_id));
    INSERT INTO horizons VALUES ('${ID}', '${stream}', 1, 14, 2, 0, 1, '${name}', '${JSON.stringify(place)}');
    CREATE TABLE rejects (pipeline_id TEXT, stream_id TEXT, source_name TEXT, record_number BIGINT, position BIGINT, column_name TEXT,
      error_message TEXT, raw BLOB, context TEXT, blocking BOOLEAN, created_at TIMESTAMP);
    INSERT INTO rejects VALUES ('${ID}', '${stream}', '${name}', 2, 4, 'v', '"bad" is not a number', 'bad,b', '${JSON.stringify(format)}', false, '2027-01-02');
    CREATE TABLE events (pipeline_id TEXT, id TEXT, event_type TEXT, source_name TEXT, old_position BIGINT, new_position BIGINT, created_at TIMESTAMP);
    CREATE TABLE definitions (type TEXT, name TEXT, definition TEXT);
    INSERT INTO definitions VALUES ('TABLE', 'public.t', '( V INT , W VARCHAR ( 3 ) )'),
      ('VIEW', 'public.seen', 'AS SELECT RECORDS_LOADED FROM SYS . PIPELINE_STATUS')`);
  connection.closeSync();
  instance.closeSync();
}

test('what the first release stored opens whole, and goes on from its position', async () => {
  const workspace = await Workspace.open();
  await workspace.reopen(() => storeAsReleased(workspace));
  expect(await workspace.column('FROM seen')).toEqual([2]);
  expect(await workspace.status()).toMatchObject({ status: 'COMPLETED', percent_complete: 1, duration_seconds: 0.218 });
  expect(await workspace.files()).toEqual({ 'a.csv': 'LOADED_WITH_ERRORS' });
  expect(await workspace.column('SELECT event_type FROM sys.pipeline_events')).toEqual(['CREATED']);

  workspace.append('in/a.csv', '4,d\n5,long\n');
  expect(await workspace.run(SCRIPT)).toBe(true);
  expect(await workspace.errors()).toMatchObject([
    { line: 2, raw: 'bad,b' },
    { line: 5, column: 'w' },
  ]);
  workspace.append('in/a.csv', '6,long\n');
  await workspace.run('ALTER TABLE t DROP w; ALTER PIPELINE p RENAME TO q; START PIPELINE q');
  expect(await workspace.column('FROM t')).toEqual([1, 3, 4, 6]);
  expect(await workspace.column('SELECT id FROM sys.pipelines')).toEqual([ID]);
});
