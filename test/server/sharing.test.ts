import { setImmediate } from 'node:timers/promises';
import { expect, test } from 'vitest';
import { Overview } from '../../src/engine/daemon/overview.ts';
import { bottleneckOf, stagesOf } from '../../src/engine/daemon/stages.ts';
import { Account, Budget } from '../../src/runtime/credits.ts';
import { Workspace } from '../support/workspace.ts';

const MEBIBYTE = 1024 * 1024;

/** Takes credits as a run does whose target never commits, and gives the mebibytes that it got. */
async function fill(account) {
  while (await Promise.race([account.room().then(() => true), setImmediate(false)])) account.hold(MEBIBYTE, 0);
  return account.charged / MEBIBYTE;
}

test('blocked runs leave the others their part of the budget, and together keep within it', async () => {
  const budget = new Budget(64 * MEBIBYTE);
  const accounts = Array.from({ length: 4 }, () => new Account(budget, 1));
  const taken = [];
  for (const account of accounts) taken.push(await fill(account));
  expect(taken).toEqual([40, 8, 8, 8]);

  accounts[0].release(39 * MEBIBYTE);
  const shares = [];
  for (const account of accounts) shares.push(await fill(account));
  expect(shares).toEqual([16, 16, 16, 16]);
  for (const account of accounts.slice(1)) account.close();
  expect(await fill(accounts[0])).toBe(64);
});

test.each([
  ['a slow source, and slow commits that keep up', { loading: 0.9, recordsCommitted: 0.9 }, 'source'],
  ['a slow source, and a commit that hangs', { loading: 1, recordsCommitted: 0 }, 'load'],
  ['a slow target', { loading: 1, recordsCommitted: 1, starved: 0.9 }, 'load'],
  ['slow extraction', { sourceBlocked: 0.9, extracting: 1, loading: 0.8, recordsCommitted: 1 }, 'extract'],
  ['no backlog', { caughtUp: 0.9, loading: 0.1, recordsCommitted: 1 }, null],
])('the bottleneck with %s', (_, rates, expected) => {
  const stages = stagesOf('S3', 'CSV', (figure) => ({ recordsExtracted: 1, ...rates })[figure] ?? 0);
  expect(bottleneckOf(stages)).toBe(expected);
});

test('a pipeline whose commit hangs shows the backpressure, and neither it nor its STOP holds up another', async () => {
  const workspace = await Workspace.open();
  const { engine } = workspace.attachment;
  const overview = new Overview(engine);
  engine.resources.budget.limit = 2 * MEBIBYTE;
  workspace.writeOld('in/a.csv', `${'1'.padEnd(99)}\n`.repeat(100_000));
  const target = engine.targetOf('warehouse');
  const acquire = target.acquire.bind(target);
  let release = () => {};
  const released = new Promise((resolve) => {
    release = resolve;
  });
  target.acquire = async (pipeline) => {
    const [writer] = await acquire(pipeline);
    const commit = writer.commit.bind(writer);
    if (pipeline.name === 'stuck') writer.commit = (each) => released.then(() => commit(each));
    return [writer];
  };
  const load = (name) => `CREATE TABLE ${name} (a VARCHAR);
    CREATE PIPELINE ${name} SOURCE FILESYSTEM PREFIX 'in' EXTRACT FORMAT csv INTO ${name} SELECT $1 AS a; START PIPELINE ${name}`;
  const sql = (text) => workspace.sql(text, { sequential: false });
  try {
    await sql(load('stuck'));
    await expect
      .poll(() => overview.graph(overview.get({ database: 'warehouse', name: 'stuck' })), { timeout: 30_000 })
      .toSatisfy(
        ({ bottleneck, stages }) => bottleneck === 'load' && stages[0].blocked > 0.5 && stages[1].blocked > 0.5,
      );
    const stopping = engine.pipelines.stop(({ pipeline }) => pipeline.name === 'stuck');
    await sql(`${load('free')} FOREGROUND; STOP PIPELINE free; DROP PIPELINE free`);
    expect(await Promise.race([stopping, 'still stopping'])).toBe('still stopping');
    expect(await sql('SELECT count(*) AS n FROM free UNION ALL SELECT count(*) FROM stuck')).toEqual([
      { n: 100_000 },
      { n: 0 },
    ]);
  } finally {
    release();
    overview.monitor.close();
  }
  expect(await workspace.column('STOP PIPELINE stuck; START PIPELINE stuck; SELECT count(*) FROM stuck')).toEqual([
    100_000,
  ]);
});

test('a worker that dies with a job in hand is replaced, and no record is lost or repeated', async () => {
  const workspace = await Workspace.open();
  const { pool } = workspace.attachment.engine.resources;
  pool.warm();
  const [{ worker }] = pool.members;
  worker.postMessage = () => void worker.terminate();
  const { rows } = await workspace.load({ columns: 'id INT', format: 'csv', select: '$1 AS id', content: '1\n2\n' });
  expect(rows).toEqual([[1], [2]]);
  expect(workspace.logs).toContainEqual(expect.stringContaining('a worker thread stopped'));
});
