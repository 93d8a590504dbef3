import { execFile, execFileSync } from 'node:child_process';
import { once } from 'node:events';
import { readFileSync } from 'node:fs';
import { connect } from 'node:net';
import { promisify } from 'node:util';
import { Client } from 'pg';
import { expect, onTestFinished, test } from 'vitest';
import { penstock } from '../support/command.ts';
import { serve } from '../support/daemon.ts';
import { Folder } from '../support/folder.ts';
import { missing } from '../support/programs.ts';

const ENDLESS = 'SELECT sum(hash(i)) FROM range(1e15::BIGINT) t(i)';

async function clientOf({ pgPort: port, token }, options = {}) {
  const client = new Client({ host: '127.0.0.1', port, user: 'any', password: token, ssl: false, ...options });
  await client.on('error', () => {}).connect();
  onTestFinished(() => client.end());
  return client;
}

/** Sends messages of the extended protocol through the driver's connection, and gives what comes back. */
async function exchange({ connection }, send) {
  const seen = [];
  const events = ['rowDescription', 'dataRow', 'portalSuspended', 'commandComplete', 'readyForQuery', 'errorMessage'];
  for (const name of events) connection.removeAllListeners(name);
  const note = ({ name, fields, dataTypeIDs, code, text }) =>
    seen.push(
      [name, fields?.map((each) => each.dataTypeID ?? each) ?? dataTypeIDs ?? code ?? text ?? []].flat().join(' '),
    );
  connection.on('message', note);
  send(connection);
  connection.sync();
  await once(connection, 'readyForQuery');
  connection.off('message', note);
  return seen.filter((line) => !/^(parseComplete|bindComplete|readyForQuery)/.test(line));
}

test.skipIf(missing('psql', 'postgresql-client'))(
  'psql creates a pipeline, and queries and describes its table',
  async () => {
    const folder = new Folder();
    folder.writeOld('in/a.csv', '1,a\n2,b\n');
    const { pgPort, token, readOnlyToken } = await serve(folder);
    const psql = (password, ...commands) =>
      promisify(execFile)(
        'psql',
        ['-XAt', '-h', '127.0.0.1', '-p', pgPort, '-U', 'any', ...commands.flatMap((command) => ['-c', command])],
        { env: { PATH: process.env.PATH, PGPASSWORD: password } },
      ).catch((error) => error);
    const created = await psql(
      token,
      'CREATE TABLE t (id INT NOT NULL, name VARCHAR)',
      `CREATE CONTINUOUS PIPELINE p SOURCE FILESYSTEM PREFIX 'in' EXTRACT FORMAT csv INTO t SELECT $1 AS id, $2 AS name; START PIPELINE p`,
    );
    expect(created).toMatchObject({ stdout: 'CREATE TABLE\nCREATE PIPELINE\nSTART PIPELINE\n', stderr: '' });
    await expect.poll(async () => (await psql(token, 'SELECT * FROM t')).stdout).toBe('1|a\n2|b\n');
    expect(await psql(readOnlyToken, '\\dt', '\\d t', '\\l', '\\dn pub*')).toMatchObject({
      stdout: 'public|t|table\nid|INTEGER||not null|\nname|VARCHAR|||\nsys\nwarehouse\npublic\n',
      stderr: '',
    });
    expect(await psql(token, '\\d+ t', 'SHOW PIPELINES', '\\d+ sys.pipelines')).toMatchObject({ stderr: '' });
    expect((await psql(token, 'SELECT 1,\n  nope FROM t')).stderr).toMatch(/LINE 2: {3}nope FROM t\n {10}\^/);
    expect((await psql(readOnlyToken, 'STOP PIPELINE p')).stderr).toContain('read-only token cannot');
    expect((await psql('wrong', 'SELECT 1')).stderr).toContain('password authentication failed');
  },
);

test('the pg driver gets exact types, parameters, transactions, cursors and cancellation', async () => {
  const daemon = await serve(new Folder(), ['--max-queries', '1', '--max-request-size', '64KiB']);
  const client = await clientOf(daemon);
  const typed =
    await client.query(`SELECT true AS a, 1::SMALLINT AS b, 9007199254740993 AS c, 1.50 AS d, 0.1::FLOAT AS e,
    '\\x00a\\x5Cx41'::BLOB AS f, ['a,b', NULL, 'null', '', '"\\'] AS g, {x: [1]} AS h, '2020-01-02 03:04:05+01'::TIMESTAMPTZ AS i,
    INTERVAL '14 months 1 second' AS j, NULL AS k, '{"y":2}'::JSON AS l`);
  expect(typed.rows).toMatchObject([
    {
      a: true,
      b: 1,
      c: '9007199254740993',
      d: '1.50',
      e: 0.1,
      f: Buffer.from('\0a\\x41'),
      g: ['a,b', null, 'null', '', '"\\'],
      h: { x: [1] },
      i: new Date('2020-01-02T02:04:05Z'),
      j: { years: 1, months: 2, seconds: 1 },
      k: null,
      l: { y: 2 },
    },
  ]);

  await client.query(`SET application_name = 'x'`);
  await client.query('CREATE TABLE t (id BIGINT PRIMARY KEY, name VARCHAR, data BLOB)');
  const insert = (...values) => client.query({ name: 'i', text: 'INSERT INTO t VALUES ($1, $2, $3)', values });
  expect(await insert('9007199254740993', "'); --", Buffer.of(0, 255))).toMatchObject({
    command: 'INSERT',
    rowCount: 1,
  });
  await insert(2, '\\x41', '\\x4142');
  await expect(insert(2, null, null)).rejects.toMatchObject({ code: '23505' });
  expect((await client.query('FROM t WHERE id > $1 ORDER BY id LIMIT $2', [1, 5])).rows).toEqual([
    { id: '2', name: '\\x41', data: Buffer.from('AB') },
    { id: '9007199254740993', name: "'); --", data: Buffer.of(0, 255) },
  ]);
  const binary = await client.query({ text: 'SELECT $1::INT AS a, 2::DOUBLE AS b', values: [7], binary: true });
  expect(binary.rows).toEqual([{ a: 7, b: 2 }]);
  await expect(client.query(`SELECT '😀';\nFROM nope`)).rejects.toMatchObject({ code: '42P01', position: '18' });
  await client.query('BEGIN; DELETE FROM t; ROLLBACK');
  expect(await daemon.sql('SELECT count(*) FROM t')).toEqual([[2]]);

  // An error that DuckDB never saw dooms a transaction too.
  for (const mistake of ['CREATE PIPELINE', 'START PIPELINE p']) {
    await expect(client.query(`BEGIN; DELETE FROM t`).then(() => client.query(mistake))).rejects.toThrow();
    await expect(client.query('COMMIT')).rejects.toThrow('rolled back');
    await client.query('ROLLBACK');
  }
  expect((await client.query('WITH x AS (SELECT 1) UPDATE t SET name = name')).rowCount).toBe(2);
  const text = 'SELECT 2 = $1, 1.01 > $2, 0 < $3, 2 = $4, $5 || 1, $6::TIMESTAMP_S::TIMESTAMP_MS';
  const values = [2.4, 1.005, 1e-7, '2.0', '1.50', '-infinity'];
  expect((await client.query({ text, values, rowMode: 'array' })).rows).toEqual([
    [false, true, true, true, '1.501', Number.NEGATIVE_INFINITY],
  ]);

  const failed = client.query(ENDLESS).catch((error) => error);
  const cancelling = setInterval(() => {
    const other = new Client({ host: '127.0.0.1', port: daemon.pgPort });
    other.connection.on('error', () => {});
    other.cancel(client, client._getActiveQuery());
  }, 100);
  expect(await failed.finally(() => clearInterval(cancelling))).toMatchObject({ code: '57014' });

  // There is one slot, which a client that goes must give up.
  const leaving = await clientOf(daemon);
  leaving.query(`${ENDLESS} WHERE i > $1`, [0]).catch(() => {});
  setTimeout(() => leaving.connection.stream.destroy(), 200);
  await once(leaving, 'end').catch(() => {});
  await expect((await clientOf(daemon)).query(' '.repeat(70_000))).rejects.toThrow();
  const stranger = connect(daemon.pgPort, '127.0.0.1').end('GET / HTTP/1.1\r\n\r\n');
  await once(stranger.resume(), 'close');

  const raw = await clientOf(daemon);
  await raw.query('BEGIN; INSERT INTO t (id) VALUES (3)');
  const stated = await exchange(raw, (connection) => {
    connection.parse({ text: 'SELECT $1 < $2, $2 + 1', types: [20, 20] });
    connection.bind({ values: ['9007199254740993', '10000000000000001'] });
    connection.execute({});
  });
  expect(stated[0]).toBe('dataRow t 10000000000000002');
  const paged = await exchange(raw, (connection) => {
    connection.parse({ name: 's', text: 'SELECT i FROM range(1e15::BIGINT) t(i) WHERE i > $1::INT' });
    connection.describe({ type: 'S', name: 's' });
    connection.bind({ statement: 's', portal: 'c', values: ['4'] });
    for (const rows of [2, 1]) connection.execute({ portal: 'c', rows });
  });
  expect(paged.join()).toBe(
    'parameterDescription 23,rowDescription 20,dataRow 5,dataRow 6,portalSuspended,dataRow 7,portalSuspended',
  );
  const committed = await exchange(raw, (connection) => {
    connection.parse({ text: 'COMMIT' });
    connection.bind({});
    connection.execute({});
    connection.execute({ portal: 'c' });
  });
  expect(committed).toEqual(['commandComplete COMMIT', 'error 34000']);
  expect(await daemon.sql('SELECT count(*) FROM t')).toEqual([[3]]);
});

test.skipIf(missing('openssl', 'openssl'))('with a certificate, both ports take only TLS', async () => {
  const folder = new Folder();
  const request =
    'req -x509 -newkey ec -pkeyopt ec_paramgen_curve:P-256 -nodes -subj /CN=localhost -keyout key.pem -out cert.pem';
  execFileSync('openssl', [...request.split(' '), '-addext', 'subjectAltName=IP:127.0.0.1'], {
    cwd: folder.root,
    stdio: 'pipe',
  });
  const daemon = await serve(folder, ['--tls-cert', 'cert.pem', '--tls-key', 'key.pem']);
  const client = await clientOf(daemon, { ssl: { ca: readFileSync(folder.path('cert.pem')), host: '127.0.0.1' } });
  expect((await client.query('FROM range(100000)')).rowCount).toBe(100_000);
  await expect(clientOf(daemon)).rejects.toThrow('only TLS');
  const args = [
    'sql',
    '--url',
    daemon.url,
    '--token-file',
    '.penstock/control/token',
    '--format',
    'csv',
    '-e',
    'SELECT 1 AS a',
  ];
  expect(await penstock(args, { cwd: folder.root, env: { NODE_EXTRA_CA_CERTS: 'cert.pem' } })).toMatchObject({
    stdout: 'a\n1\n',
  });
  await expect(fetch(`${daemon.url.replace('https', 'http')}/healthz`)).rejects.toThrow();
});
