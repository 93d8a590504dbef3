import { once } from 'node:events';
import { readdirSync } from 'node:fs';
import { createServer } from 'node:net';
import { fileURLToPath } from 'node:url';
import { expect, onTestFinished, test } from 'vitest';
import { penstock } from '../support/command.ts';
import { Folder } from '../support/folder.ts';

const EXAMPLE = fileURLToPath(new URL('../../examples/tests', import.meta.url));

function writeTest(folder, name, script, files) {
  const all = { 'penstock-test.json': '{"scripts": ["script.sql"]}', 'script.sql': script, ...files };
  for (const [path, content] of Object.entries(all)) folder.write(`${name}/${path}`, content);
}

test('the example passes, and so do scripts whose servers are never reached', async () => {
  const connections = [];
  const server = createServer((socket) => connections.push(socket.destroy())).listen(0, '127.0.0.1');
  await once(server, 'listening');
  onTestFinished(() => void server.close());
  const address = `127.0.0.1:${server.address().port}`;
  const folder = new Folder();
  writeTest(
    folder,
    'servers',
    `CREATE CONNECTION pg TYPE = 'postgres' URL = 'postgres://me@${address}/shop';
    CREATE CONNECTION lake TYPE = 'delta' URL = 'lake/';
    CREATE TABLE pg.users (id VARCHAR PRIMARY KEY, tags VARCHAR[], origin VARCHAR, sent TIMESTAMP, more JSONB);
    CREATE TABLE lake.visits (n INT, note VARCHAR, day DATE) PARTITIONED BY (day);
    CREATE PIPELINE users BAD_DATA_TARGET KAFKA BOOTSTRAP_SERVERS '${address}' TOPIC 'bad'
      SOURCE KAFKA BOOTSTRAP_SERVERS '${address}' TOPIC 'users' SASL_PASSWORD '\${UNSET_PASSWORD}'
      EXTRACT FORMAT avro SCHEMA_REGISTRY_URL 'http://${address}'
    INTO pg.public.users SELECT METADATA('key') AS id, $tags, METADATA('header', 'from') AS origin, METADATA('timestamp') AS sent
      ON DUPLICATE KEY REPLACE DELETE ON TOMBSTONE;
    CREATE PIPELINE visits SOURCE S3 ENDPOINT 'http://${address}' BUCKET 'logs' PREFIX 'visits/' EXTRACT FORMAT csv HEADER
    INTO lake.visits SELECT $n, $note, METADATA('hive_partition', 'day') AS day;
    START PIPELINE visits ERROR LIMIT 1;
    COPY (SELECT 1) TO 'report.csv';`,
    {
      'input/users/a.messages.jsonl': [
        { key: 'a', value: '{"tags":["x"]}' },
        { key: 'b', value: '{}' },
        { key: 'a', value: '{"tags":["y","z"]}', headers: { from: 'web' }, timestamp: '2025-03-01T12:00:00Z' },
        { key: 'b', value: null },
      ]
        .map((message) => JSON.stringify(message))
        .join('\n'),
      'input/visits/day=2025-03-01/a.csv': 'n,note\n1,\nx,bad\n2,""',
      'expected/pg.users.csv': 'id,tags,origin,sent\na,"[""y"",""z""]",web,2025-03-01 12:00:00\n',
      'expected/lake.visits.csv': 'day,n,note\n2025-03-01,2,""\n2025-03-01,1,\n',
      'rejected/visits.csv': 'source_name,record_number,column_name\nday=2025-03-01/a.csv,3,n\n',
    },
  );
  const before = readdirSync(folder.root, { recursive: true });
  const result = await penstock(['test', EXAMPLE, 'servers'], { cwd: folder.root, env: { TMPDIR: folder.root } });
  expect(result).toMatchObject({ stdout: `ok    ${EXAMPLE}/paid-orders\nok    servers\n2 tests, 0 failed\n`, code: 0 });
  expect(connections).toHaveLength(0);
  expect(readdirSync(folder.root, { recursive: true })).toEqual(before);
});

test('a test that fails says why', async () => {
  const folder = new Folder();
  const script = `CREATE TABLE t (n INT, s VARCHAR);
    CREATE CONTINUOUS PIPELINE p SOURCE FILESYSTEM PREFIX 'in' EXTRACT FORMAT json INTO t SELECT $n, $s;`;
  const input = { 'input/p/a.jsonl': '{"n":1,"s":"a"}\n{"n":1,"s":"a"}\n{"n":2}\n{"n":"x"}\n' };
  writeTest(folder, 'a', script, { ...input, 'expected/t.csv': 'n,s\n1,a\n2,""\n' });
  writeTest(folder, 'b', script, { ...input, 'expected/t.csv': 'n\n1\n1.4\n2\n' });
  writeTest(folder, 'c', script.replace('CONTINUOUS', ''), { ...input, 'expected/t.csv': 'n\n' });
  writeTest(folder, 'd', script, { 'input/q/a.jsonl': '', 'expected/t.csv': 'n\n' });
  writeTest(folder, 'e', script, input);
  writeTest(folder, 'f', script, { 'expected/t.json': '' });
  const { code, stdout } = await penstock(['test', '.'], { cwd: folder.root });
  const [, a, b, c, d, e, f] = stdout.replaceAll('\n      ', '\n').split(/^FAIL {2}.\n/m);
  expect(a).toContain(
    'expected/t.csv: 1 row missing (-), 2 not expected (+)\n   n  s\n-  -  ----\n-  2\n+  1  a\n+  2  NULL\n',
  );
  expect(a).toMatch(/rejected records of p: .* 1 not expected[\s\S]*\+ +a\.jsonl +4 +n /);
  expect(b).toContain('1.4 is no value of type INTEGER');
  expect(c).toMatch(/p: failed: .*a\.jsonl/);
  expect(d).toContain('The scripts have no pipeline q');
  expect(e).toContain('It expects nothing');
  expect(f).toBe('expected/t.json is not a .csv file.\n6 tests, 6 failed\n');
  expect(code).toBe(1);
  expect(await penstock(['test', 'a/input'], { cwd: folder.root })).toMatchObject({
    code: 1,
    stderr: expect.stringContaining('a/input has no tests'),
  });
});
