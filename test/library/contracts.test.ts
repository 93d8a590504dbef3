import { rmSync } from 'node:fs';
import { Subject } from 'rxjs';
import { expect, test } from 'vitest';
import { filesystem, json, messageSource, Outage, recordFormat } from '../../src/index.ts';
import { penstock } from '../support/command.ts';
import { COMMIT_STEPS } from '../support/crash.ts';
import { Folder } from '../support/folder.ts';
import { failAt, numbers, openScratch, pathOf, program, range } from './support.ts';

test("a program's own sources, format and target load exactly once through kills", async () => {
  const folder = new Folder();
  const run = (count, KILL_AT = 'never:1') =>
    program(['--require', pathOf('test/support/kill-at.cjs'), pathOf('test/library/toys.mjs'), count], folder.root, {
      KILL_AT,
    }).ended;
  let count = 0;
  // The first `committed` lies between the two targets' commits.
  for (const step of [...COMMIT_STEPS.slice(1).map((step) => `${step}:1`), 'committed:2', 'gathered:2']) {
    count += 200;
    expect(await run(count, step)).toMatchObject({ signal: 'SIGKILL' });
  }
  rmSync(folder.path('.penstock/state'), { recursive: true });
  const { code, stdout, stderr } = await run(count);
  expect({ code, stderr }).toEqual({ code: 0, stderr: '' });

  const { status, errors, warehouse, own } = JSON.parse(stdout);
  const expected = range(0, 2).flatMap((stream) =>
    range(0, count - 1).flatMap((n) => (n % 50 === 49 ? [] : range(0, (n % 3) - 1).map((copy) => [stream, n, copy]))),
  );
  const byStream = (rows) => rows.toSorted(([left], [right]) => left - right);
  expect(byStream(warehouse)).toEqual(expected);
  expect(byStream(own)).toEqual(expected.filter(([stream, n]) => stream !== 1 || n !== 5));
  expect(errors).toBe(1);
  expect(status.loaded + status.filtered + status.rejected).toBe(count * 3);
  expect((await penstock(['sql', '-e', 'DROP PIPELINE p'], { cwd: folder.root })).stderr).toContain(
    'DROP CONNECTION own',
  );
});

test('a source is woken by its changes, is retried after an outage, and must keep its positions in order', async () => {
  const { db, column } = await openScratch();
  await db.sql('CREATE TABLE t (n INT, place VARCHAR)');
  const changes = new Subject();
  const pages = [];
  const read = () => {
    if (pages[0] instanceof Error) throw pages.shift();
    return pages.shift() ?? [];
  };
  const rows = messageSource({ id: 'q', pollMs: 1e6, changes, streams: () => ['s'], read })
    .extract(json())
    .select({ n: '$n', place: "METADATA('stream') || METADATA('position')" });
  const run = (await db.pipeline('p', rows.into('t'))).run();
  pages.push(new Outage('down'), [
    { position: 2 ** 40, value: null },
    { position: 2 ** 40 + 1, value: Buffer.from('{"n":1}') },
  ]);
  changes.next(0);
  await expect.poll(() => column('SELECT place FROM t')).toEqual([`s${2 ** 40 + 1}`]);
  pages.push([{ position: 3, value: '{}' }]);
  changes.next(0);
  await expect(run).rejects.toThrow('gave position 3 of s');
});

test('a format filters and rejects records, whatever slices they fall across', async () => {
  const { db, folder, load, column } = await openScratch();
  await db.sql('CREATE TABLE t (n INT); CREATE TABLE u (n INT)');
  let calls = 0;
  const decode = (bytes) => {
    const text = ++calls && Buffer.from(bytes).toString();
    return text.startsWith('#') ? undefined : failAt(text === 'bad', text.split(' '));
  };
  folder.writeOld(
    'lines/a',
    `# note\r\nbad\r\n${range(1, 3000)
      .map((n) => `${n} ${'x'.repeat(500)}`)
      .join('\n')}`,
  );
  const records = (prefix, frame) =>
    filesystem({ prefix })
      .extract(recordFormat({ name: 'toy', frame, decode }))
      .select({ n: '$1' });
  expect(await load(records('lines').into('t'))).toEqual({
    counts: [3000, 1, 1],
    errors: { 2: 'decode threw: no good' },
  });
  expect(calls).toBe(3002);
  expect(await column('FROM t')).toEqual(range(1, 3000));

  folder.writeOld('pairs/a', '11223');
  folder.writeOld('pairs/b', '44!!55');
  expect(await load(records('pairs', (bytes) => failAt(bytes[0] === 33, 2)).into('u'))).toEqual({
    counts: [3, 0, 1],
    errors: { 3: 'the file ends inside this record' },
  });
  expect(await column("SELECT status_message FROM sys.pipeline_files WHERE status = 'FAILED'")).toEqual([
    'line 2: frame threw: no good',
  ]);
});

test('a target is read again after a fence or a lost answer, and forgets a dropped pipeline', async () => {
  const { db, load } = await openScratch();
  const stored = { version: 0, state: new Map(), rows: [] };
  const troubles = ['lost', 'fenced'];
  await db.connect('own', {
    tables: { t: { n: 'INT', unloaded: 'DATE' } },
    load: () => stored,
    commit({ version, state, rows }) {
      const trouble = [...rows.t].length > 0 && troubles.pop();
      if (trouble === 'fenced') stored.version++;
      if (version !== stored.version) return false;
      stored.version++;
      stored.rows.push(...rows.t);
      for (const [key, value] of state) value === undefined ? stored.state.delete(key) : stored.state.set(key, value);
      if (trouble) throw new Outage('no answer');
      return true;
    },
  });
  expect((await load(numbers(3).into('own.t'))).counts).toEqual([3, 0, 0]);
  expect(stored.rows).toEqual(range(1, 3).map((n) => ({ n, unloaded: null })));
  expect(troubles).toEqual([]);
  await db.sql('DROP PIPELINE p1');
  expect(stored.state.size).toBe(0);
});

test('a source may fill one buffer for every page', async () => {
  const { db } = await openScratch();
  const value = Buffer.alloc(3);
  const read = (_, position) => (position < 3 ? [{ position, value: value.fill(`[${position}]`) }] : []);
  const rows = messageSource({ id: 'b', streams: () => ['s'], read })
    .extract(json())
    .select({ n: '$1::INT' });
  expect((await db.preview(rows)).rows).toEqual([{ n: 0 }, { n: 1 }, { n: 2 }]);
});
