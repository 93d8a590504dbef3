import { spawn, spawnSync } from 'node:child_process';
import { once } from 'node:events';
import { statSync } from 'node:fs';
import { describe, expect, test } from 'vitest';
import { ProgressLines } from '../../src/cli/progress.ts';
import { textOf } from '../support/checker.ts';
import { PENSTOCK, penstock, query, start } from '../support/command.ts';
import { CrashRig } from '../support/crash.ts';
import { Folder } from '../support/folder.ts';

const scriptOf = (mode, name = 'p', table = 't') => `CREATE TABLE ${table} (v INT);
  CREATE ${mode} PIPELINE ${name} SOURCE FILESYSTEM PREFIX 'in' EXTRACT FORMAT csv INTO ${table} SELECT $1; START PIPELINE ${name};`;

test.each([
  [[], 2, /A command is needed/],
  [['rn', 'x.sql'], 2, /Did you mean run\?/],
  [['run'], 2, /one or more script files/],
  [['run', 'absent.sql'], 2, /no file absent.sql/],
  [['run', 'x.sql', '--until-idel'], 2, /Did you mean --until-idle\?/],
  [['sql', '-e', 'SELECT 1', '--format', 'xml'], 2, /no format xml/],
  [['sql', '-e', 'SELECT nope'], 1, /line 1, column 8/],
])('penstock %j exits with %i', async (args, code, message) => {
  expect(await penstock(args, { cwd: new Folder().root })).toMatchObject({
    code,
    stdout: '',
    stderr: expect.stringMatching(message),
  });
});

test.each([
  ['json', '{"id":"9007199254740993","n":1,"d":"1.50","s":"a,\\"\\u001b","e":"","z":null,"l":[1]}\n'],
  ['csv', 'id,n,d,s,e,z,l\n9007199254740993,1,1.50,"a,""\x1b","",,[1]\n'],
  [
    'table',
    'id                n  d     s          e  z     l\n----------------  -  ----  ---------  -  ----  ---\n9007199254740993  1  1.50  a,"\\u001b     NULL  [1]\n(1 row)\n',
  ],
])('P4: results as %s are exact', async (format, stdout) => {
  const input = `-- from standard input\nSELECT 9007199254740993 AS id, 1 AS n, 1.50 AS d, 'a,"' || chr(27) AS s, '' AS e, NULL AS z, [1] AS l`;
  expect(await penstock(['sql', '--format', format], { cwd: new Folder().root, input })).toMatchObject({
    code: 0,
    stdout,
  });
});

test("P5: an instant does not depend on the host's time zone", async () => {
  for (const TZ of ['Pacific/Kiritimati', 'America/Los_Angeles']) {
    const folder = new Folder();
    folder.write('in/a.json', '{"t":1700000000123456,"s":"2023-11-14 22:13:20.123456"}\n');
    const rows = await query(
      folder.root,
      `CREATE TABLE t (a TIMESTAMP, b TIMESTAMPTZ, c TIMESTAMPTZ, d DATE);
      CREATE PIPELINE p SOURCE FILESYSTEM PREFIX 'in' EXTRACT FORMAT json
      INTO t SELECT MICROS_TO_TIMESTAMP($t), make_timestamp($t), $s, DATE(TIMESTAMPTZ($s)); START PIPELINE p; FROM t`,
      { env: { TZ } },
    );
    expect(rows).toEqual([
      {
        a: '2023-11-14 22:13:20.123456',
        b: '2023-11-14 22:13:20.123456+00',
        c: '2023-11-14 22:13:20.123456+00',
        d: '2023-11-14',
      },
    ]);
  }
});

test("run resolves paths against the script's folder, and exits 1 when a pipeline fails", async () => {
  const folder = new Folder();
  folder.write('job/load.sql', scriptOf('BATCH'));
  folder.write('job/in/a.csv', '1\nbad\n');
  expect(await penstock(['run', 'job/load.sql'], { cwd: folder.root })).toMatchObject({
    code: 1,
    stdout: '',
    stderr: expect.stringMatching(/record 2, column v/),
  });
  expect(await query(folder.root, 'START PIPELINE p ERROR LIMIT 1; FROM t')).toEqual([{ v: 1 }]);
});

test.each(['SIGTERM', 'SIGINT'])('%s in the middle of a load commits what is in hand and exits 0', async (signal) => {
  const folder = new Folder();
  const rig = new CrashRig(folder, "FILESYSTEM PREFIX 'in'", 'csv');
  folder.write('in/a.csv', textOf('csv', 0, 0, 400_000));
  rig.lengths = [400_000];
  const { child, output, ended } = start(['run', 'load.sql'], { cwd: folder.root });
  await expect.poll(() => output.stderr).toContain('rejected');
  child.kill(signal);
  expect(await ended).toMatchObject({ code: 0, stderr: expect.stringContaining('p: stopped') });
  await rig.check(true);
});

describe('while run holds the directory', () => {
  async function held(data = '.penstock') {
    const folder = new Folder();
    folder.write('load.sql', scriptOf('CONTINUOUS'));
    folder.write('in/a.csv', '1\n');
    const holder = start(['run', 'load.sql', '--data', data], { cwd: folder.root });
    const socket = folder.path(data, 'control/penstock.sock');
    await expect.poll(() => statSync(socket, { throwIfNoEntry: false })).toBeDefined();
    const sql = (text) => penstock(['sql', '--data', data, '--format', 'csv', '-e', text], { cwd: folder.root });
    await expect.poll(async () => (await sql('FROM t')).stdout).toBe('v\n1\n');
    return { folder, holder, socket, sql };
  }

  test.each(['.penstock', 'long/'.repeat(30)])(
    'sql talks to it, over a socket that only the owner can open: %s',
    async (data) => {
      const { folder, holder, socket, sql } = await held(data);
      expect([socket, `${folder.path(data)}/control`].map((path) => statSync(path).mode & 0o777)).toEqual([
        0o600, 0o700,
      ]);
      expect(await sql('SELECT nope')).toMatchObject({ code: 1, stderr: expect.stringContaining('nope') });
      expect((await sql('FROM range(200000)')).stdout.split('\n')).toHaveLength(200_002);
      expect(await sql('STOP PIPELINE p')).toMatchObject({ code: 0 });
      expect(await holder.ended).toMatchObject({ code: 0 });
    },
  );

  test('another run has its pipelines run there, and waits for them', async () => {
    const { folder, sql } = await held();
    folder.write('other.sql', scriptOf('BATCH', 'q', 'u'));
    folder.append('in/a.csv', '2\n');
    expect(await penstock(['run', 'other.sql', 'load.sql', '--until-idle'], { cwd: folder.root })).toMatchObject({
      code: 0,
    });
    expect((await sql('FROM t UNION ALL FROM u')).stdout).toBe('v\n1\n2\n1\n2\n');
    expect((await sql('SELECT status FROM sys.pipelines')).stdout).toBe('status\nRUNNING\nCOMPLETED\n');
  });

  test('after it is killed, sql opens the directory and runs no pipeline of its own accord', async () => {
    const { folder, holder } = await held();
    holder.child.kill('SIGKILL');
    await holder.ended;
    expect(await query(folder.root, 'SELECT status FROM sys.pipelines')).toEqual([{ status: 'STOPPED' }]);
  });
});

test('run waits for a passing query, and does not move its pipelines into it', async () => {
  const folder = new Folder();
  folder.write('load.sql', scriptOf('CONTINUOUS'));
  folder.write('in/a.csv', '1\n');
  const passing = start(['sql', '-e', 'SELECT 1; SELECT sleep_ms(2500)'], { cwd: folder.root });
  await expect.poll(() => passing.output.stdout).toContain('(1 row)');
  start(['run', 'load.sql'], { cwd: folder.root });
  expect(await passing.ended).toMatchObject({ code: 0 });
  await expect.poll(() => query(folder.root, 'FROM t').catch(() => [])).toEqual([{ v: 1 }]);
});

test('commands that start at once all get their turn', async () => {
  const { root } = new Folder();
  const results = await Promise.all([1, 2, 3, 4].map((n) => query(root, `SELECT ${n} AS n`)));
  expect(results.flat()).toEqual([{ n: 1 }, { n: 2 }, { n: 3 }, { n: 4 }]);
});

test('progress has rows, rate, files, rejects and the time left', () => {
  const lines = new ProgressLines();
  const reading = {
    pipeline: 'p',
    loaded: 0,
    filtered: 0,
    rejected: 0,
    filesDone: 0,
    filesTotal: 4,
    bytesDone: 0,
    bytesTotal: 1000,
  };
  lines.next([reading], 0);
  expect(lines.next([{ ...reading, loaded: 50_000, rejected: 3, filesDone: 1, bytesDone: 20 }], 2000)).toEqual([
    'p  50,000 rows  25,000/s  1/4 files  3 rejected  1m 38s left',
  ]);
});

test('run shows it on a terminal', async (context) => {
  context.skip(spawnSync('script', ['--version']).status !== 0, "util-linux's script is not installed");
  const folder = new Folder();
  folder.write('load.sql', scriptOf('CONTINUOUS'));
  folder.writeOld('in/a.csv', '1\n');
  const terminal = spawn('script', ['-qec', 'exec "$NODE" "$PENSTOCK" run load.sql', '/dev/null'], {
    cwd: folder.root,
    env: { ...process.env, NODE: process.execPath, PENSTOCK },
  });
  const ended = once(terminal, 'close');
  let shown = '';
  terminal.stdout.on('data', (text) => {
    shown += text;
  });
  try {
    await expect.poll(() => shown).toMatch(/p {2}1 rows {2}[\d,]+\/s {2}1\/1 files {2}0 rejected {2}caught up/);
  } finally {
    terminal.stdin.write('\x03');
  }
  expect(await ended).toEqual([0, null]);
});
