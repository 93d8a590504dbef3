import { chmodSync } from 'node:fs';
import { expect, test } from 'vitest';
import { penstock } from '../support/command.ts';
import { serve } from '../support/daemon.ts';
import { Folder } from '../support/folder.ts';

const pipelineOf = (name) => `CREATE TABLE ${name} (id INT);
  CREATE CONTINUOUS PIPELINE ${name} SOURCE FILESYSTEM PREFIX 'in' EXTRACT FORMAT csv INTO ${name} SELECT $1 AS id;`;

async function statesOf({ call }) {
  const { pipelines } = (await call('GET /v1/pipelines')).body;
  return Object.fromEntries(pipelines.map(({ name, status, records_loaded }) => [name, `${status} ${records_loaded}`]));
}

test('what ran resumes with its options after SIGKILL and SIGTERM, and what a user stopped does not', async () => {
  const folder = new Folder();
  folder.writeOld('in/1.csv', '1\n');
  let daemon = await serve(folder);
  const names = ['kept', 'strict', 'halted', 'later', 'orphan'];
  await daemon.sql(`${names.map(pipelineOf).join('')} START PIPELINE strict ERROR LIMIT 0; START ALL PIPELINES`);
  await expect.poll(async () => Object.values(await statesOf(daemon))).toEqual(names.map(() => 'RUNNING 1'));
  await daemon.sql('STOP PIPELINE halted');
  expect(await penstock(['serve', '--port', '0'], { cwd: folder.root })).toMatchObject({
    code: 1,
    stderr: expect.stringContaining('Another process holds'),
  });
  daemon.child.kill('SIGKILL');
  await daemon.ended;

  folder.writeOld('in/2.csv', '2\n');
  await penstock(['sql', '-e', 'STOP PIPELINE later; DROP TABLE orphan'], { cwd: folder.root });
  const { token } = daemon;
  daemon = await serve(folder);
  const stopped = { halted: 'STOPPED 1', later: 'STOPPED 1', orphan: 'FAILED 1' };
  await expect.poll(() => statesOf(daemon)).toEqual({ kept: 'RUNNING 2', strict: 'RUNNING 2', ...stopped });
  expect(daemon.token).toBe(token);
  const endless = daemon.sql('SELECT sum(hash(i)) FROM range(1e15::BIGINT) t(i)').catch(() => 'ended');
  await daemon.sql('SELECT 1');
  daemon.child.kill('SIGTERM');
  expect([(await daemon.ended).code, await endless]).toEqual([0, 'ended']);

  folder.writeOld('in/3.csv', '3\nx\n');
  daemon = await serve(folder);
  await expect.poll(() => statesOf(daemon)).toEqual({ kept: 'RUNNING 3', strict: 'FAILED 3', ...stopped });
  expect(await daemon.sql('FROM kept ORDER BY id')).toEqual([[1], [2], [3]]);
});

test('endless queries, more than Node has threads for by default, do not stall a pipeline', async () => {
  const folder = new Folder();
  folder.writeOld('in/1.csv', '1\n');
  const script = folder.write('p.sql', `${pipelineOf('p')} START PIPELINE p`);
  const limits = [
    '--max-queries',
    '5',
    '--warehouse-memory',
    '300MiB',
    '--warehouse-threads',
    '2',
    '--memory-budget',
    '8MB',
  ];
  const daemon = await serve(folder, [script, ...limits]);
  expect(await daemon.sql(`SELECT current_setting('memory_limit'), current_setting('threads')`)).toEqual([
    ['300.0 MiB', 2],
  ]);
  expect((await daemon.call('GET /v1/server')).body.budget.limit).toBe(8_000_000);
  const leaving = new AbortController();
  let ended = 0;
  const queries = Array.from({ length: 30 }, () =>
    daemon
      .sql('SELECT sleep_ms(3600000)', { signal: leaving.signal })
      .catch(() => {})
      .finally(() => ended++),
  );
  for (const id of [2, 3]) {
    folder.writeOld(`in/${id}.csv`, `${id}\n`);
    await expect.poll(() => statesOf(daemon)).toEqual({ p: `RUNNING ${id}` });
  }
  expect((await daemon.call('GET /v1/pipelines/warehouse/p/files')).body.total).toBe(3);
  expect(ended).toBe(0);
  leaving.abort();
  await Promise.all(queries);
  expect(await daemon.sql('SELECT count(*) FROM p')).toEqual([[3]]);
});

test('a failing script, a wrong setting and a token that others can read each keep it from starting', async () => {
  const folder = new Folder();
  const attempt = (...args) => penstock(['serve', '--port', '0', ...args], { cwd: folder.root });
  const failed = await attempt(folder.write('bad.sql', 'FROM nowhere'));
  expect(failed.code).toBe(1);
  expect(failed.stderr.trim().split('\n').map(JSON.parse)).toContainEqual(
    expect.objectContaining({ level: 'error', msg: expect.stringContaining('bad.sql, line 1') }),
  );
  expect(await attempt('--pg-port', 'x')).toMatchObject({
    code: 2,
    stderr: 'error: --pg-port: This must be integer.\n',
  });
  chmodSync(folder.path('.penstock/control/token'), 0o644);
  expect(await attempt()).toMatchObject({ code: 1, stderr: expect.stringContaining('Others can use') });
});
