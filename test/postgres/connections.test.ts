import { execFileSync } from 'node:child_process';
import { mkdtempSync, readFileSync, rmSync } from 'node:fs';
import { tmpdir } from 'node:os';
import { join } from 'node:path';
import { afterAll, expect, test } from 'vitest';
import { PASSWORD } from '../../bench/postgres-server.ts';
import { PostgresRig, withPostgres } from '../support/postgres.ts';
import { TcpProxy } from '../support/tcp-proxy.ts';
import { Workspace } from '../support/workspace.ts';

const keys = mkdtempSync(join(tmpdir(), 'penstock-keys-'));
afterAll(() => rmSync(keys, { recursive: true }));

function files() {
  const issue = (name, subject, ...rest) =>
    execFileSync(
      'openssl',
      `req -x509 -newkey ec -pkeyopt ec_paramgen_curve:P-256 -nodes -keyout ${name}.key -out ${name}.crt -subj /CN=${subject}`
        .split(' ')
        .concat(rest),
      { cwd: keys, stdio: 'pipe' },
    );
  issue('root', 'root');
  issue('stranger', 'stranger');
  issue('server', 'localhost', '-CA', 'root.crt', '-CAkey', 'root.key');
  issue('client', 'certified', '-CA', 'root.crt', '-CAkey', 'root.key');
  const rules = [
    'hostssl all certified all cert',
    'hostssl all plain all reject',
    'hostnossl all secure all reject',
    'host all all all scram-sha-256',
    'local all all trust',
  ];
  return {
    ...Object.fromEntries(
      ['root.crt', 'server.crt', 'server.key'].map((name) => [name, readFileSync(join(keys, name), 'utf8')]),
    ),
    'pg_hba.conf': rules.join('\n'),
  };
}

withPostgres(
  'connections',
  (pg) => {
    test("a URL has libpq's meanings, and no message shows its password", async () => {
      const database = await pg.database();
      await database.sql(`${['certified', 'plain', 'secure'].map((role) => `CREATE ROLE ${role} SUPERUSER LOGIN PASSWORD '${PASSWORD}';`).join('')}
      CREATE ROLE odd SUPERUSER LOGIN PASSWORD 'a/b@c?d%'`);
      const workspace = await Workspace.open();
      const as = (user, parameters = '') => `${pg.server.url(database.name, undefined, user)}?${parameters}`;
      const [root, stranger] = ['root', 'stranger'].map((name) => `sslrootcert=${keys}/${name}.crt`);
      const cases = [
        [as('postgres'), true],
        [as('plain'), false],
        [as('postgres', 'sslmode=disable'), false],
        [as('postgres', 'sslmode=allow'), false],
        [as('secure', 'sslmode=allow'), true],
        [as('postgres', 'sslmode=require&channel_binding=require'), true],
        [as('postgres', `sslmode=verify-ca&${root}`), true],
        [as('postgres', `sslmode=verify-full&${root}&host=localhost`), true],
        [as('certified', `sslcert=${keys}/client.crt&sslkey=${keys}/client.key`), true],
        [`postgresql://postgres@/${database.name}?host=${pg.server.folder}&port=${pg.server.port}`, false],
        [as('odd').replace(PASSWORD, encodeURIComponent('a/b@c?d%')), true],
        [`${as('odd')}' PASSWORD = 'a/b@c?d%`, true],
        [as('plain', 'sslmode=require'), /pg_hba.conf rejects/],
        [as('postgres', `sslmode=require&${stranger}`), /certificate/],
        [as('postgres', `sslmode=verify-full&${root}`), /does not match/],
        [as('postgres', 'sslmode=verify-full&host=localhost'), /certificate/],
        [as('postgres', 'sslmode=verify-ca'), /sslrootcert must name a file/],
        [as('postgres', 'sslmode=disable&channel_binding=require'), /channel binding/],
        [as('certified', 'sslmode=require'), /requires a valid client certificate/],
        [as('postgres', 'sslmod=require'), /Did you mean sslmode/],
        [as('postgres').replace(PASSWORD, `${PASSWORD}2`), /password authentication failed/],
        [as('postgres').replace(`:${PASSWORD}`, ''), /password/],
        [as('postgres').replace(PASSWORD, `1/${PASSWORD}`), /Percent-encode/],
        [as('postgres').replace(database.name, 'absent'), /"absent" does not exist/],
      ];
      for (const [index, [url, expected]] of cases.entries()) {
        const creation = workspace.sql(`CREATE CONNECTION c${index} TYPE = 'postgres' URL = '${url}';
        CREATE TABLE c${index}.t${index} AS SELECT ssl FROM pg_stat_ssl WHERE pid = pg_backend_pid()`);
        if (expected instanceof RegExp) expect(await creation.then(() => 'made', String), url).toMatch(expected);
        else expect(await creation.then(() => database.column(`TABLE t${index}`)), url).toEqual([expected]);
      }
      expect(JSON.stringify([workspace.logs, await workspace.sql('SHOW CONNECTIONS')])).not.toContain(PASSWORD);
    });

    async function following(table = '') {
      const database = await pg.database();
      const proxy = await TcpProxy.open(pg.server.port);
      const url = `${pg.server.url(database.name, proxy.port)}?sslmode=disable`;
      await database.sql(`CREATE TABLE t (a int); ${table}`);
      const rig = await PostgresRig.open(database, { url, options: 'TIMEOUT_SECONDS = 0.5' });
      await rig.follow();
      const values = () => database.column('TABLE t');
      rig.add('1\n');
      await expect.poll(values).toEqual([1]);
      return { rig, proxy, values, logs: () => rig.workspace.logs.join() };
    }

    test('a stalled connection is an outage, which STOP does not wait out', async () => {
      const { rig, proxy, values, logs } = await following();
      proxy.isStalled = true;
      rig.add('2\n');
      await expect.poll(logs).toMatch(/has not answered for 0.5 s.*; retrying/);
      await rig.workspace.sql('STOP PIPELINE p');
      proxy.isStalled = false;
      await rig.workspace.sql('START PIPELINE p');
      await expect.poll(values).toEqual([1, 2]);
    });

    test('a transaction that is left in the middle of a COPY is ended', async () => {
      const { rig, proxy, values } = await following();
      const cut = proxy.cutAt((bytes) => bytes.includes('PGCOPY'), 'lost');
      rig.add('2\n');
      await cut;
      await expect.poll(values).toEqual([1, 2]);
    });

    test('a server that is at work is waited for, and a lock is not', async () => {
      const { rig, values, logs } = await following('ALTER TABLE t ADD CHECK (a <> 2 OR pg_sleep(1.5) IS NOT NULL)');
      rig.add('2\n');
      await expect.poll(values).toEqual([1, 2]);
      const blocker = await rig.database.connect();
      await blocker.query('BEGIN; LOCK t IN SHARE MODE');
      rig.add('3\n');
      await expect.poll(logs).toContain('lock timeout; retrying');
      await blocker.query('COMMIT');
      await expect.poll(values).toEqual([1, 2, 3]);
    });
  },
  { settings: { ssl: 'on', ssl_ca_file: 'root.crt' }, files },
);
