import { expect, onTestFinished, test, vi } from 'vitest';
import { staged } from './support.ts';

const OBJECTS = `
  CREATE CONNECTION c STORAGE_TYPE = 's3' ENDPOINT_URL = 'http://127.0.0.1:1' ACCESS_KEY_ID = 'id' SECRET_ACCESS_KEY = 'hush';
  CREATE FILE FORMAT f TYPE = CSV FIELD_DELIMITER = '|';
  CREATE STAGE b URL = 's3://bucket/x/' CONNECTION = (CONNECTION_NAME = 'c') FILE_FORMAT = (FORMAT_NAME = f) COMMENT = 'mine'`;

test('connections, stages and formats last, and a script that makes them can be run again', async () => {
  const w = await staged();
  await w.sql(OBJECTS);
  await w.reopen();
  await w.sql(OBJECTS);
  const params = 'endpoint_url=http://127.0.0.1:1 access_key_id=****** secret_access_key=******';
  expect(await w.rows('SHOW CONNECTIONS')).toEqual([['c', 's3', params]]);
  expect(await w.rows('SHOW FILE FORMATS')).toEqual([['f', "TYPE = 'CSV' FIELD_DELIMITER = '|'"]]);
  await expect(w.sql(OBJECTS, { repeatable: false })).rejects.toThrow('The connection c already exists');
  await expect(w.sql('CREATE FILE FORMAT F TYPE = ORC')).rejects.toThrow(/another definition.*OR REPLACE FILE FORMAT/);
  await w.sql('CREATE FILE FORMAT IF NOT EXISTS f TYPE = ORC');
  expect(await w.rows('DESC FILE FORMAT f')).toEqual([['f', "TYPE = 'CSV' FIELD_DELIMITER = '|'"]]);

  await w.sql('CREATE OR REPLACE FILE FORMAT f TYPE = ORC; DROP CONNECTION c; DROP CONNECTION IF EXISTS c');
  expect(await w.rows('DESC STAGE B')).toEqual([
    ['b', 'External', 's3://bucket/x/', params, "TYPE = 'CSV' FIELD_DELIMITER = '|'", 'mine'],
  ]);
  await w.sql('DROP STAGE b');
  expect(await w.column('SHOW STAGES')).toEqual(['s']);
});

test('a variable is stored as written, and read on use', async () => {
  const w = await staged({ 'a/1.csv': 'x\n', 'b/2.csv': 'y\n' });
  onTestFinished(() => vi.unstubAllEnvs());
  const url = ['fs://$', '{LANDING}/'].join('');
  await w.sql(`CREATE STAGE v URL = '${url}'`);
  expect((await w.sql('DESC STAGE v'))[0].url).toBe(url);
  await expect(w.sql('LIST @v')).rejects.toThrow('LANDING is not set');
  for (const [folder, name] of [
    ['a', '1.csv'],
    ['b', '2.csv'],
  ]) {
    vi.stubEnv('LANDING', w.path('in', folder));
    expect(await w.column('LIST @v')).toEqual([name]);
  }
});

test('a path is a string prefix, and a pattern must match all the rest', async () => {
  const w = await staged({ 'x.csv': '1\n', 'x.csv.bk': '', 'x/y.csv': '22\n', 'z.csv': '3\n' });
  expect(await w.column('LIST @s/x.csv')).toEqual(['x.csv', 'x.csv.bk']);
  expect(await w.column('LIST @s/x')).toEqual(['x.csv', 'x.csv.bk', 'x/y.csv']);
  expect(await w.column("LIST @s/x PATTERN = '/y[.]csv'")).toEqual(['x/y.csv']);
  expect(await w.column(String.raw`LIST @s PATTERN = '^\w\\.csv$'`)).toEqual(['x.csv', 'z.csv']);
  expect(await w.column("LIST '@s/x.csv' PATTERN = 'other'")).toEqual(['x.csv']);
  expect(await w.column('LIST @s/none/')).toEqual([]);
  expect(
    await w.sql("SELECT name, size, md5, creator FROM list_stage(location => '@s/x/', pattern => '.*csv')"),
  ).toEqual([{ name: 'x/y.csv', size: 3, md5: null, creator: null }]);
});

test('what is not implemented, or is a mistake, is refused with its cause and no secret', async () => {
  const w = await staged({ 'a.csv': '1\n' });
  await w.sql('CREATE TABLE t (a INT)');
  for (const [text, message] of [
    ['CREATE STAGE i', 'no internal stages'],
    ['LIST @~', 'no stage @~'],
    ['LIST @ss', 'There is no stage ss. Did you mean s?'],
    ['LIST @s/../data/', 'cannot go up'],
    ["LIST @s PATTERN = '[[:alpha:]]+'", "JavaScript's regular expressions"],
    ["CREATE STAGE i URL = 'fs://in'", 'ends in a slash'],
    ["CREATE STAGE i URL = '/tmp/'", "'fs:///path/'"],
    ["CREATE STAGE i URL = 's3://id:hush@bucket/'", 'Keys go in CONNECTION'],
    ["CREATE CONNECTION c STORAGE_TYPE = 'gcs'", 'supported only as S3'],
    ["CREATE CONNECTION c STORAGE_TYPE = 's3' ROLE_ARN = 'hush'", 'ROLE_ARN is not supported'],
    ["CREATE CONNECTION c STORAGE_TYPE = 's3' SECRET_ACCESS_KEY 'hush'", 'Expected ='],
    ["CREATE FILE FORMAT f TYPE = CSV FIELD_DELIMTER = ';'", 'Did you mean FIELD_DELIMITER?'],
    ['CREATE FILE FORMAT f TYPE = CSV COMPRESSION = XZ', 'COMPRESSION is supported only as'],
    ['CREATE FILE FORMAT f TYPE = PARQUET USE_LOGIC_TYPE = FALSE', 'supported only as TRUE'],
    ['COPY INTO t FROM @s ON_ERROR = skip_file', 'ON_ERROR is supported only as'],
    ['COPY INTO t FROM @s SIZE_LIMIT = 5', 'SIZE_LIMIT is supported only as 0'],
    ['COPY INTO t FROM @s FORCE = TRUE FORCE = FALSE', 'given twice'],
    ['COPY INTO @s FROM t', 'COPY (query) TO'],
    ['COPY INTO tt FROM @s', 'There is no table tt'],
    ['COPY INTO t (b) FROM @s', 'has no column b'],
    ['COPY INTO t FROM (SELECT $1, $2 FROM @s)', '2 values for 1 column'],
    ['COPY INTO t FROM (SELECT a FROM @s)', 'Write $1, $2'],
    ['COPY INTO t FROM (SELECT $1 FROM @s LIMIT 1)', 'use INSERT INTO'],
    ['SELECT * FROM @s', 'Select $1, $2'],
    ['CREATE VIEW v AS SELECT $1 FROM @s', 'Use CREATE TABLE'],
    ['CREATE PIPE p AS COPY INTO t FROM @s PURGE = TRUE', 'PURGE is supported only as FALSE'],
    ['BEGIN; COPY INTO t FROM @s', 'cannot be part of a transaction'],
  ])
    await expect(w.sql(text), text).rejects.toThrow(message);
  expect(w.logs.join()).not.toContain('hush');
  expect(await w.column('ROLLBACK; SELECT count(*) FROM t')).toEqual([0]);
});

test("a connection's strings take backslash escapes", async () => {
  const w = await staged();
  await w.sql(String.raw`CREATE CONNECTION c STORAGE_TYPE = 's3' REGION = 'a\'b'`);
  expect(await w.rows('DESC CONNECTION c')).toEqual([['c', 's3', "region=a'b"]]);
});
