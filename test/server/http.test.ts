import { once } from 'node:events';
import { statSync } from 'node:fs';
import { request } from 'node:http';
import { expect, test } from 'vitest';
import { penstock } from '../support/command.ts';
import { serve } from '../support/daemon.ts';
import { Folder } from '../support/folder.ts';

const CREATE = `CREATE CONTINUOUS PIPELINE p SOURCE FILESYSTEM PREFIX 'in' EXTRACT FORMAT csv INTO t SELECT $1 AS id`;
const P = '/v1/pipelines/warehouse/p';
const ENDLESS = 'SELECT sum(hash(i)) FROM range(1e15::BIGINT) t(i)';

async function statusOf(url, headers) {
  const [response] = await once(request(url, { headers }).end(), 'response');
  return response.resume().statusCode;
}

test('a pipeline is previewed, created, watched, stopped and dropped', async () => {
  const folder = new Folder();
  folder.writeOld('in/a.csv', '1\nx\n3\n');
  folder.writeOld('in/b.csv', '4\ny\n');
  const { call, sql, logs } = await serve(folder, [folder.write('t.sql', 'CREATE TABLE t (id INT)')]);

  const preview = await call('POST /v1/preview', { sql: CREATE, limit: 2 });
  expect(preview.body).toMatchObject({ results: [{ rows: [[1]] }], messages: [{ level: 'warning' }] });
  expect((await call('POST /v1/pipelines', { sql: `${CREATE}; DROP TABLE t` })).status).toBe(400);
  expect(await call('POST /v1/pipelines', { sql: CREATE.replace('INTO t', '\nINTO u') })).toMatchObject({
    status: 400,
    body: { error: { line: 2 } },
  });
  expect(await call('POST /v1/pipelines', { sql: CREATE })).toMatchObject({ status: 201, body: { status: 'CREATED' } });
  expect((await call(`POST ${P}/start`)).body.status).toBe('RUNNING');
  await expect
    .poll(async () => (await call('GET /v1/pipelines')).body.pipelines)
    .toMatchObject([
      { name: 'p', records_loaded: 3, records_rejected: 2, files_done: 2, lag: 0, tables: ['public.t'] },
    ]);
  expect(await sql('SELECT sum(id) FROM t')).toEqual([[8]]);

  expect((await call(`GET ${P}`)).body.definition).toBe(`${CREATE};`);
  expect((await call(`GET ${P}/files?limit=1&offset=1`)).body).toMatchObject({
    total: 2,
    items: [{ filename: folder.path('in/b.csv'), status: 'LOADED_WITH_ERRORS' }],
  });
  expect((await call(`GET ${P}/files?status=FAILED`)).body).toEqual({ total: 0, items: [] });
  expect((await call(`GET ${P}/partitions`)).body).toEqual({ total: 0, items: [] });
  expect((await call(`GET ${P}/rejects?limit=1`)).body).toMatchObject({
    total: 2,
    items: [{ raw: 'y', record_number: 2 }],
  });
  const { stages } = (await call(`GET ${P}/graph`)).body;
  expect(stages.map(({ id }) => id)).toEqual(['source', 'extract', 'load']);
  for (const { busy, blocked, idle } of stages) expect(busy + blocked + idle).toBeCloseTo(1);
  await expect
    .poll(async () => (await call(`GET ${P}/history`)).body.samples.some((sample) => sample.bytes_per_second > 0))
    .toBe(true);

  const metrics = (await call('GET /metrics')).body;
  const figures = {
    records_loaded_total: 3,
    records_rejected_total: 2,
    read_bytes_total: 10,
    lag_bytes: 0,
    credits_bytes: 0,
  };
  for (const [name, value] of Object.entries(figures))
    expect(metrics).toContain(`penstock_${name}{database="warehouse",pipeline="p"} ${value}\n`);
  expect(metrics).toMatch(/penstock_commit_seconds_count{.*} [1-9]/);

  expect((await call(`POST ${P}/stop`)).body.status).toBe('STOPPED');
  expect(logs()).toContainEqual(expect.objectContaining({ level: 'warn', pipeline: 'p' }));
  expect((await call(`DELETE ${P}`)).status).toBe(204);
  expect((await call(`GET ${P}`)).status).toBe(404);
  expect((await call('GET /metrics')).body).not.toContain('pipeline="p"');
});

test('SQL is exact, bounded or streamed, and is cancelled when its client goes', async () => {
  const folder = new Folder();
  const { call, sql, url, token } = await serve(folder, ['--max-queries', '1'], {
    nodeArgs: ['--max-old-space-size=100'],
  });
  const exact = 'SELECT 9007199254740993 AS a, 12345678901234567.891 AS b, $1 AS c';
  expect((await call('POST /v1/sql', { sql: exact, parameters: ["'"] })).body.results).toEqual([
    {
      columns: [
        { name: 'a', type: 'BIGINT' },
        { name: 'b', type: 'DECIMAL(20,3)' },
        { name: 'c', type: 'VARCHAR' },
      ],
      rows: [['9007199254740993', '12345678901234567.891', "'"]],
      truncated: false,
    },
  ]);
  const bounded = await call('POST /v1/sql', { sql: 'FROM range(1e15::BIGINT); FROM range(2)', max_rows: 2 });
  expect(bounded.body.results.map(({ rows, truncated }) => [rows.length, truncated])).toEqual([
    [2, true],
    [2, false],
  ]);
  await expect(sql(`SELECT repeat('x', 40000) FROM range(1000)`)).rejects.toThrow('over 32 MB');
  // One chunk of these is more than the heap holds.
  const wide = `SELECT i, IF(i = 1, NULL, {a: [repeat('x', 1000000)]}) FROM range(150) t(i)`;
  const [{ rows }] = (await call('POST /v1/sql', { sql: wide, max_rows: 6 })).body.results;
  expect(rows.map(([i, value]) => `${i} ${value?.a[0].length}`)).toEqual(
    [0, 1, 2, 3, 4, 5].map((i) => `${i} ${i === 1 ? undefined : 1e6}`),
  );
  await expect(sql('SELECT list(i) FROM range(3000000) t(i)')).rejects.toThrow('over 64 MiB');
  expect((await call('POST /v1/sql', { sql: 'SELECT 1', max_rows: null })).status).toBe(400);
  expect((await call('GET /v1/%zz')).body.error.message).toContain('not a valid');
  expect((await call('POST /v1/sql', { sql: 'SELECT 1;\nFROM nowhere' })).body.error).toMatchObject({
    line: 2,
    column: 6,
  });

  const late = `SELECT IF(i = 200000, error('late'), repeat('x', 99)) FROM range(200001) t(i)`;
  const lines = (await call('POST /v1/sql/stream', { sql: late })).body.trim().split('\n');
  expect(lines.slice(-2).map(JSON.parse)).toMatchObject([
    { fault: { message: 'late' } },
    { kind: 'result', ok: false },
  ]);

  // There is one slot, so the next statement runs only if the one before was cancelled.
  for (const route of ['POST /v1/sql', 'POST /v1/sql/stream'])
    await expect(call(route, { sql: ENDLESS }, { signal: AbortSignal.timeout(200) })).rejects.toThrow();
  const unread = await fetch(`${url}/v1/sql/stream`, {
    method: 'POST',
    headers: { authorization: `Bearer ${token}`, 'content-type': 'application/json' },
    body: JSON.stringify({ sql: 'FROM range(1e15::BIGINT)' }),
  });
  expect(await sql('SELECT 1')).toEqual([[1]]);
  await unread.body.cancel();

  const statements = ['BEGIN', 'CREATE TABLE t AS SELECT 9007199254740993 AS a', 'FROM t', 'ROLLBACK', 'FROM t'];
  const args = ['sql', '--url', url, '--format', 'json', ...statements.flatMap((text) => ['-e', text])];
  expect(await penstock(args, { env: { PENSTOCK_TOKEN: token } })).toMatchObject({
    code: 1,
    stdout: '{"a":"9007199254740993"}\n',
    stderr: expect.stringContaining('does not exist'),
  });
  expect(await penstock(args, { env: { PENSTOCK_TOKEN: 'wrong' } })).toMatchObject({
    code: 1,
    stderr: expect.stringContaining('token is missing or wrong'),
  });
});

test('no token, a wrong token, a foreign Origin or Host and a large body are refused', async () => {
  const folder = new Folder();
  const args = ['--log-level', 'debug', '--max-request-size', '1KiB', '--allowed-hosts', 'penstock.test'];
  const { call, url, token, readOnlyToken, output } = await serve(folder, args);
  const { paths } = (await call('GET /v1/openapi.json')).body;
  const routes = Object.entries(paths).flatMap(([path, methods]) =>
    Object.keys(methods).map((method) => `${method.toUpperCase()} ${path.replace(/[{}]/g, '')}`),
  );
  const passing = async (as, refusal) => {
    const answers = await Promise.all(routes.map((route) => call(route, undefined, { as })));
    return routes.filter((_, index) => answers[index].status !== refusal);
  };
  for (const as of ['', 'wrong', token.slice(1)])
    expect(await passing(as, 401)).toEqual(['GET /healthz', 'GET /readyz']);
  expect((await passing(readOnlyToken, 403)).filter((route) => !route.startsWith('GET'))).toEqual([
    'POST /v1/sql',
    'POST /v1/sql/stream',
    'POST /v1/sessions',
    'DELETE /v1/sessions/id',
  ]);
  const { id: session } = (await call('POST /v1/sessions')).body;
  expect((await call('POST /v1/sql', { sql: 'SELECT 1', session }, { as: readOnlyToken })).status).toBe(404);

  const authorization = `Bearer ${token}`;
  const cases = [
    [{}, 401],
    [{ authorization, origin: url }, 200],
    [{ authorization, host: 'penstock.test', origin: 'https://penstock.test' }, 200],
    [{ authorization, origin: 'http://other.test' }, 403],
    [{ authorization, origin: 'http://127.0.0.1:1' }, 403],
    [{ authorization, origin: 'null' }, 403],
    [{ authorization, host: 'other.test' }, 403],
    [{ authorization, host: '127.0.0.1.other.test', origin: 'http://127.0.0.1.other.test' }, 403],
  ];
  for (const [headers, status] of cases) expect(await statusOf(`${url}/v1/server?t=${token}`, headers)).toBe(status);
  expect((await call('POST /v1/sql', { sql: ' '.repeat(2000) })).status).toBe(413);
  expect((await call('POST /v1/sql', { sql: '', rows: 1 })).body.error.message).toBe('There is no field rows.');
  expect((await fetch(`${url}/readyz`)).headers.get('content-security-policy')).toContain("default-src 'none'");

  expect(url).toMatch(/^http:\/\/127\.0\.0\.1:/);
  for (const name of ['token', 'read-only-token'])
    expect(statSync(folder.path('.penstock/control', name)).mode & 0o777).toBe(0o600);
  expect([token, readOnlyToken].filter((secret) => output.stderr.includes(secret))).toEqual([]);
});
