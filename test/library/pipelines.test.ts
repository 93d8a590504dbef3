import { firstValueFrom, lastValueFrom, take, toArray } from 'rxjs';
import { expect, test } from 'vitest';
import { csv, filesystem, inline, json, merge, open, PenstockError } from '../../src/index.ts';
import { penstock, query } from '../support/command.ts';
import { failAt, lines, numbers, openScratch, range } from './support.ts';

const under = (prefix) => filesystem({ prefix }).extract(json()).select({ n: '$n::INT' });
const doubled = (rows) => rows.map(({ n }) => ({ n: n * 2 }));

test('a pipeline is resumed by its name, is listed, and is not started without its program', async () => {
  const first = await openScratch();
  const { folder } = first;
  folder.write('in/a.json', lines([1, 2]));
  await first.db.sql('CREATE TABLE t (n INT)');
  const pipeline = await first.db.pipeline('p', doubled(under('in')).into('t'));
  const states = lastValueFrom(pipeline.status$.pipe(toArray()));
  const run = pipeline.run();
  await expect.poll(() => first.column('FROM t')).toEqual([2, 4]);
  await expect(pipeline.run()).rejects.toThrow('running already');
  await expect(open(folder.path('.penstock'))).rejects.toThrow('is open already');
  expect(
    await query(folder.root, 'SELECT name, status, source_type, data_format, table_names FROM sys.pipelines'),
  ).toEqual([{ name: 'p', status: 'RUNNING', source_type: 'PROGRAM', data_format: 'JSON', table_names: ['public.t'] }]);
  await first.db.close();
  expect(await run).toEqual({ state: 'STOPPED', loaded: 2, filtered: 0, rejected: 0 });
  expect([...new Set((await states).map(({ state }) => state))].filter((state) => state !== 'STOPPING')).toEqual([
    'CREATED',
    'RUNNING',
    'STOPPED',
  ]);
  await expect(first.db.sql('FROM t')).rejects.toThrow('is closed');

  folder.append('in/a.json', lines([3]));
  expect(await penstock(['sql', '-e', 'START PIPELINE p'], { cwd: folder.root })).toMatchObject({
    code: 1,
    stderr: expect.stringContaining("Pipeline p is defined in a program's code"),
  });
  const { db, column } = await openScratch(folder);
  await expect(db.pipeline('p', under('other').into('t'))).rejects.toThrow('pass { replace: true }');
  await expect(db.pipeline('p', merge({ a: under('in') }).into('t'), { replace: true })).rejects.toThrow(
    'would now load it again',
  );
  await (await db.pipeline('p', under('in').into('t'))).run({ untilIdle: true });
  expect(await column('FROM t')).toEqual([2, 4, 3]);
});

test('closing rejects no record whose function is running a query', async () => {
  const { db } = await openScratch();
  await db.sql('CREATE TABLE t (n INT)');
  let calls = 0;
  const rows = numbers(100_000).map(async ({ n }) => ++calls && (await db.sql('SELECT $1::INT AS n', [n]))[0]);
  const run = (await db.pipeline('p', rows.into('t'))).run();
  await expect.poll(() => calls).toBeGreaterThan(20);
  await db.close();
  expect(await run).toMatchObject({ state: 'STOPPED', rejected: 0 });
});

test('code takes over the position of a pipeline in SQL', async () => {
  const { db, folder, column } = await openScratch();
  folder.write('in/a.json', lines([1]));
  await db.sql(`CREATE TABLE t (n INT); CREATE PIPELINE p SOURCE FILESYSTEM PREFIX 'in' EXTRACT FORMAT json INTO t SELECT $n;
    START PIPELINE p FOREGROUND`);
  folder.append('in/a.json', lines([2]));
  await (await db.pipeline('p', doubled(under('in')).into('t'), { replace: true })).run({ untilIdle: true });
  expect(await column('FROM t')).toEqual([1, 4]);
  expect(await db.sql('PREVIEW PIPELINE p LIMIT 1')).toEqual([{ n: 2 }]);
});

test("a program's code may query while a statement waits for it, and other calls keep their turn", async () => {
  const { db, column } = await openScratch();
  await db.sql('CREATE TABLE t (n INT); CREATE TEMPORARY TABLE factor AS SELECT 10 AS f');
  const times = async ({ n }) => (await db.sql('SELECT f * $1 AS n FROM factor', [n]))[0];
  await db.pipeline('p', numbers(3).map(times, { concurrency: 2 }).into('t'));
  const [previewed, , loaded] = await Promise.all([
    column('PREVIEW PIPELINE p LIMIT 1'),
    db.sql('START PIPELINE p FOREGROUND'),
    column('FROM t'),
  ]);
  expect([previewed, loaded]).toEqual([[10], [10, 20, 30]]);

  const stored = { version: 0, state: new Map(), rows: [] };
  await db.connect('own', {
    tables: { t: { n: 'INT' } },
    load: () => stored,
    async commit({ state, rows }) {
      for (const row of rows.t) stored.rows.push(await times(row));
      stored.state = new Map([...stored.state, ...state]);
      return ++stored.version > 0;
    },
  });
  await db.pipeline('q', numbers(1).into('own.t'));
  await db.sql('START PIPELINE q FOREGROUND');
  expect(stored.rows).toEqual([{ n: 10 }]);
});

test('merged sources keep positions of their own, and one can be added', async () => {
  const { db, folder, column } = await openScratch();
  await db.sql('CREATE TABLE t (n INT); CREATE TABLE large (n INT)');
  folder.write('a/1.json', lines([1, 2, '"x"']));
  folder.write('b/1.csv', '10,a\n20,b\n');
  folder.write('c/1.json', lines([100]));
  const inputs = { a: doubled(under('a')), b: filesystem({ prefix: 'b' }).extract(csv()).select({ n: '$1::INT' }) };
  const run = async (rows) =>
    (
      await db.pipeline('p', [rows.where('$n::INT > 2').into('t'), rows.where('$n::INT > 10').into('large')], {
        replace: true,
      })
    ).run({ untilIdle: true });
  expect(await run(merge(inputs))).toMatchObject({ loaded: 3, filtered: 1, rejected: 1 });
  folder.append('a/1.json', lines([3]));
  folder.append('b/1.csv', '1,c\n');
  expect(await run(merge({ c: under('c'), ...inputs }))).toMatchObject({ loaded: 5, filtered: 2, rejected: 1 });
  expect(await column('FROM t ORDER BY n')).toEqual([4, 6, 10, 20, 100]);
  expect(await column('FROM large ORDER BY n')).toEqual([20, 100]);
  expect(await column('SELECT DISTINCT status FROM sys.pipeline_files ORDER BY 1')).toEqual([
    'LOADED',
    'LOADED_WITH_ERRORS',
  ]);
  await expect(run(merge({ renamed: inputs.a }))).rejects.toThrow('under the name a');
});

test('preview and observe give rows, and store nothing', async () => {
  const { db, folder, column } = await openScratch();
  let calls = 0;
  const rows = numbers(1000).flatMap(({ n }) => ++calls && failAt(n === 2, [n, -n]));
  expect(await db.preview(rows, { limit: 3 })).toEqual({
    rows: [1, -1, 3, -3],
    rejected: ['inline, record 2: flatMap threw: no good'],
  });
  expect(calls).toBe(3);
  expect(await lastValueFrom(db.observe(numbers(5000), { untilIdle: true }).pipe(toArray()))).toEqual(
    range(1, 5000).map((n) => ({ n })),
  );

  folder.write('in/a.json', lines([1, '"x"']));
  const warning = firstValueFrom(db.log$);
  const tailed = lastValueFrom(db.observe(under('in')).pipe(take(2), toArray()));
  expect((await warning).message).toMatch(/^rejected .*a.json, record 2/);
  folder.append('in/a.json', lines([2]));
  expect(await tailed).toEqual([{ n: 1 }, { n: 2 }]);
  expect(await column('SELECT name FROM sys.pipelines')).toEqual([]);
});

test('mistakes name their place', async () => {
  const { db } = await openScratch();
  await db.sql('CREATE TABLE t (n INT)');
  const records = inline('{}').extract(json());
  const mistakes = [
    [() => records.select({ n: 'lenght($a)' }).into('t'), 'In select({ n: "lenght($a)" }): '],
    [() => records.select({ n: '$a +' }).into('t'), 'In select({ n: "$a +" }): '],
    [() => records.select({ n: '$a, $b' }).into('t'), 'must be one expression'],
    [() => records.select({ n: '1; DROP TABLE t' }).into('t'), 'more here than it takes'],
    [() => records.select({ n: '$a = $b::INT' }).into('t'), 'Add parentheses'],
    [
      () => records.select({ n: '$a' }).where('$m > 1').into('t'),
      'In where("$m > 1"): The select before it gives no $m. Did you mean n?',
    ],
    [() => records.select({ m: '$a' }).into('t'), 'has no column m'],
    [() => records.into('tt'), "In into('tt'): "],
    [() => records.map(Object).into('t'), 'select(), which must come first'],
    [() => filesystem({ prefixx: 'in' }).extract(json()).into('t'), 'Did you mean PREFIX?'],
    [() => [records.into('t'), numbers(1).into('t')], 'one extract()'],
    [() => numbers(1), 'must end with into()'],
    [() => numbers(1).map(Object, { concurrency: 0 }), 'concurrency must be'],
    [() => [], 'needs an output'],
  ];
  for (const [make, message] of mistakes) {
    const error = await (async () => db.pipeline('p', make()))().catch((error) => error);
    expect(error).toBeInstanceOf(PenstockError);
    expect(error.message).toContain(message);
  }
  await expect(db.sql('FROM missing')).rejects.toThrow('missing');
  await expect(
    db.sql('SELECT count(*) FROM range(1e13::BIGINT)', [], { signal: AbortSignal.timeout(50) }),
  ).rejects.toMatchObject({ name: 'TimeoutError' });
  expect(await db.sql('SELECT name FROM sys.pipelines')).toEqual([]);
});
