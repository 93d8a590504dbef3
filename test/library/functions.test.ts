import { setTimeout as sleep } from 'node:timers/promises';
import { expect, test } from 'vitest';
import { filesystem, json, messageSource, Outage, parquet } from '../../src/index.ts';
import { failAt, lines, numbers, openScratch, range } from './support.ts';

test('a record gives no, one or many rows, and is counted once', async () => {
  const { db, load, column } = await openScratch();
  await db.sql("CREATE TABLE t (n INT, copy INT CHECK (n <> 7 OR copy < 2), note VARCHAR DEFAULT 'none')");
  const rows = numbers(12)
    .filter(({ n }) => n !== 1)
    .map(async ({ n }) => failAt(n === 2, { n }))
    .flatMap(function* ({ n }) {
      for (const copy of range(1, n % 4))
        yield failAt(n === 3 && copy === 2, { n: n === 6 && copy === 2 ? 1.5 : n, copy });
    })
    .map((row) => (row.n === 9 ? { ...row, note: null } : row.n === 10 ? { ...row, nite: 'x' } : row));
  expect(await load(rows.into('t'))).toEqual({
    counts: [3, 4, 5],
    errors: {
      2: 'map threw: no good',
      3: 'flatMap threw: no good',
      6: expect.stringContaining('"1.5"'),
      7: expect.stringContaining('CHECK'),
      10: 'the row has nite, and no such column is loaded. Did you mean note?',
    },
  });
  expect(await column("SELECT concat_ws(' ', n, copy, note) FROM t")).toEqual([
    '5 1 none',
    '9 1',
    '11 1 none',
    '11 2 none',
    '11 3 none',
  ]);
});

test('calls overlap up to their limit, and rows keep their order', async () => {
  const { db, load, column } = await openScratch();
  await db.sql('CREATE TABLE t (n INT)');
  let [busy, most] = [0, 0];
  const slow = async (row) => {
    most = Math.max(most, ++busy);
    await sleep((row.n * 7) % 3);
    busy--;
    return row;
  };
  await load(numbers(300).map(slow, { concurrency: 16 }).into('t'));
  expect(most).toBe(16);
  expect(await column('FROM t')).toEqual(range(1, 300));
});

test("a batch function's exception is narrowed to its record", async () => {
  const { db, load, column } = await openScratch();
  await db.sql('CREATE TABLE t (n INT)');
  const sizes = [];
  const rows = numbers(100)
    .mapBatch((rows) => sizes.push(rows.length) && rows.map((row) => failAt(row.n === 37, row)), { size: 25 })
    .filterBatch(async (rows) => rows.map(({ n }) => n > 35 && n < 40))
    .flatMapBatch((rows) => rows.map((row) => new Set([row, { n: -row.n }])));
  expect(await load(rows.into('t'))).toEqual({ counts: [3, 96, 1], errors: { 37: 'mapBatch threw: no good' } });
  expect(await column('FROM t')).toEqual([36, -36, 38, -38, 39, -39]);
  expect(Math.max(...sizes)).toBe(25);
  expect(sizes.length).toBeLessThan(16);
  await expect(
    load(
      numbers(3)
        .mapBatch((rows) => rows.slice(1))
        .into('t'),
    ),
  ).rejects.toThrow('For 3, it gave 2 results');
});

test('a function runs once for a record, whatever is refused and however many tables it feeds', async () => {
  const { db, load, column } = await openScratch();
  await db.sql(`CREATE TABLE every (n INT PRIMARY KEY); CREATE TABLE odd (twice BIGINT); CREATE TABLE plain (n INT);
    INSERT INTO every VALUES (1001), (4000)`);
  let calls = 0;
  const base = numbers(5000);
  const shared = base.map((row) => ++calls && row);
  const odd = shared
    .where('$n::INT % 2 = 1')
    .map(({ n }) => ({ n: n * 2 }))
    .select({ twice: '$n::BIGINT' });
  const result = await load([shared.into('every'), odd.into('odd'), base.where('$n > 3998').into('plain')]);
  expect(result.counts).toEqual([4998, 0, 2]);
  expect(Object.keys(result.errors)).toEqual(['1001', '4000']);
  expect(calls).toBe(5000);
  expect(await column('FROM odd')).toEqual(
    range(1, 5000).flatMap((n) => (n % 2 === 1 && n !== 1001 ? BigInt(n * 2) : [])),
  );
  expect(await column('FROM plain')).toEqual([3999, ...range(4001, 5000)]);
});

test('SQL before, between and after functions rejects and filters records', async () => {
  const { db, load, column } = await openScratch();
  await db.sql('CREATE TABLE t (n INT, tag VARCHAR)');
  const rows = numbers(8)
    .select({ n: 'nullif($n, 1)::INT NOT NULL', tag: 'chr(CASE WHEN $n = 2 THEN -1 ELSE 96 + $n END)' })
    .map(({ n, tag }) => ({ n: n === 3 ? 'three' : n, nested: { tags: [tag, 'z'] } }))
    .select({ n: '$n::INT', tag: '$nested.tags[1]' })
    .filter(({ n }) => n !== 4)
    .where("$tag <> 'e'");
  const { counts, errors } = await load(rows.into('t'));
  expect(counts).toEqual([3, 2, 3]);
  expect(errors).toEqual({
    1: 'n is missing, and is NOT NULL',
    2: expect.stringMatching(/-1/),
    3: expect.stringContaining('"three"'),
  });
  expect(await column('SELECT n || tag FROM t')).toEqual(['6f', '7g', '8h']);
});

test('an outage rejects nothing, and a batch fails at its first bad record and resumes there', async () => {
  const { db, load, column } = await openScratch();
  await db.sql('CREATE TABLE t (n INT); CREATE TABLE u (n INT)');
  let outages = 2;
  const flaky = (row) => {
    if (row.n === 50 && outages-- > 0) throw new Outage('the lookup is down');
    return row;
  };
  expect((await load(numbers(100).map(flaky).into('t'))).counts).toEqual([100, 0, 0]);
  expect(await column('FROM t')).toEqual(range(1, 100));

  let bad = 4;
  const batch = await db.pipeline(
    'b',
    numbers(6)
      .flatMap((row) => failAt(row.n === bad, [row, row]))
      .into('u'),
    { mode: 'batch' },
  );
  await expect(batch.run()).rejects.toThrow('record 4: flatMap threw: no good');
  bad = 0;
  expect(await batch.run()).toMatchObject({ state: 'COMPLETED', loaded: 6, rejected: 0 });
  expect(await column('FROM u')).toEqual(range(1, 6).flatMap((n) => [n, n]));
});

test('a function that hangs holds its source back, and does not hold up a stop', async () => {
  const { db } = await openScratch();
  await db.sql('CREATE TABLE t (n INT)');
  const value = `{"n":1,"padding":"${'x'.repeat(2 ** 20)}"}`;
  let reads = 0;
  const endless = messageSource({
    id: 'endless',
    streams: () => ['a'],
    read: (_, position) => ++reads && [{ position, value }],
  });
  const signals = [];
  const hang = (_, { signal }) => new Promise(() => signals.push(signal));
  const pipeline = await db.pipeline('p', endless.extract(json()).select({ n: '$n' }).map(hang).into('t'));
  const stopping = new AbortController();
  const run = pipeline.run({ signal: stopping.signal });
  for (let before = -1; reads !== before || reads < 20; await sleep(300)) before = reads;
  expect(reads).toBeLessThan(200);
  stopping.abort();
  expect(await run).toMatchObject({ state: 'STOPPED', loaded: 0, rejected: 0 });
  expect(signals.map(({ aborted }) => aborted)).toEqual([true]);
});

test('many small files and typed files go through a function', async () => {
  const { db, folder, load, column } = await openScratch();
  await db.sql('CREATE TABLE t (n INT, file VARCHAR); CREATE TABLE u (n BIGINT); CREATE TABLE v (n BIGINT)');
  for (const n of range(10, 59)) folder.writeOld(`small/${n}.json`, lines(n % 5 ? [n, n] : []));
  const small = filesystem({ prefix: 'small' }).extract(json());
  await load(
    small
      .select({ n: '$n', file: "METADATA('relative_filename')" })
      .map((row) => row)
      .into('t'),
  );
  expect(await column("SELECT n FROM t WHERE file = n || '.json'")).toEqual(
    range(10, 59).flatMap((n) => (n % 5 ? [n, n] : [])),
  );

  folder.write('typed/.keep', '');
  await db.sql(`COPY (SELECT range AS n FROM range(10000)) TO 'typed/a.parquet' (ROW_GROUP_SIZE 4096);
    COPY (SELECT [1] AS n) TO 'typed/b.parquet'; COPY (SELECT 10000::INT AS n) TO 'typed/c.parquet'`);
  const typed = filesystem({ prefix: 'typed', filter: '*.parquet' }).extract(parquet()).select({ n: '$n::BIGINT' });
  const { counts } = await load([typed.map((row) => failAt(row.n === 5000n, row)).into('u'), typed.into('v')]);
  expect(counts).toEqual([10000, 0, 1]);
  expect(await column('SELECT sum(n) FROM u UNION ALL SELECT sum(n) FROM v')).toEqual([50000000n, 50000000n]);
  expect(await column('SELECT raw FROM sys.pipeline_errors')).toEqual(['{"n":5000}']);
  expect(await column("SELECT status FROM sys.pipeline_files WHERE filename LIKE '%parquet'")).toEqual([
    'LOADED_WITH_ERRORS',
    'FAILED',
    'LOADED',
  ]);
});
