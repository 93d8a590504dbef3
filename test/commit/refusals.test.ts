import { expect, test } from 'vitest';
import { load, Workspace } from '../support/workspace.ts';

const pairs = { format: 'csv', select: '$1 AS a, $2 AS b' };

test.each([
  [
    'a primary key',
    'a INT PRIMARY KEY, b INT',
    '1,1\n2,1\n1,2\n3,1\n1,3\n',
    [
      [1, 1],
      [2, 1],
      [3, 1],
    ],
    [3, 5],
    /duplicate key/,
  ],
  [
    'a key with a column of any name',
    'a INT, b INT, first INT DEFAULT 1, UNIQUE (a, b)',
    '1,1\n1,1\n',
    [[1, 1, 1]],
    [2],
    /duplicate key/,
  ],
  ['a check that names its table', 'a INT, b INT, CHECK (t.a > b)', '2,1\n-2,1\n', [[2, 1]], [2], /CHECK/],
  [
    'a key that ignores its collation',
    'a VARCHAR COLLATE NOCASE PRIMARY KEY, b INT',
    'a,1\nA,2\nb,3\nb,4\n',
    [
      ['a', 1],
      ['A', 2],
      ['b', 3],
    ],
    [4],
    /duplicate key/,
  ],
  [
    'a check',
    'a INT, b INT CHECK (b > 0)',
    '1,1\n2,0\n3,\n',
    [
      [1, 1],
      [3, null],
    ],
    [2],
    /CHECK/,
  ],
  [
    'a key whose first holder is refused for another reason',
    'a INT UNIQUE, b INT UNIQUE',
    '1,1\n2,1\n2,2\n',
    [
      [1, 1],
      [2, 2],
    ],
    [2],
    /duplicate key/,
  ],
  [
    'a check that only the table can make',
    'a INT, b INT, c INT DEFAULT 5, CHECK (b < c)',
    '1,1\n2,9\n3,2\n4,7\n5,3\n',
    [
      [1, 1, 5],
      [3, 2, 5],
      [5, 3, 5],
    ],
    [2, 4],
    /CHECK/,
  ],
  [
    'a key held by a row that halving refuses',
    'a INT UNIQUE, b INT, c INT DEFAULT 5, CHECK (b < c)',
    '1,9\n1,1\n',
    [[1, 1, 5]],
    [1],
    /CHECK/,
  ],
])('rows that break %s are rejected alone', async (_, columns, content, expected, lines, message) => {
  const { rows, errors } = await load({ ...pairs, columns, content });
  expect(rows).toEqual(expected);
  expect(errors).toMatchObject(lines.map((line) => ({ line, message: expect.stringMatching(message) })));
});

test('half of a large file may repeat keys that are stored already', async () => {
  const workspace = await Workspace.open();
  const keys = (from, to) => Array.from({ length: to - from }, (_, index) => `${from + index}\n`).join('');
  workspace.write('in/a.csv', keys(0, 20_000));
  await workspace.run(`CREATE TABLE t (k INT PRIMARY KEY);
    CREATE PIPELINE p SOURCE FILESYSTEM PREFIX 'in' EXTRACT FORMAT csv INTO t SELECT $1; START PIPELINE p`);
  workspace.write('in/b.csv', keys(10_000, 30_000));
  await workspace.run('START PIPELINE p ERROR LIMIT -1');
  expect(await workspace.status()).toMatchObject({
    status: 'COMPLETED',
    records_loaded: 30_000,
    records_failed: 10_000,
  });
});

test('INTO blocks commit together, and a record that one rejects is in none', async () => {
  const workspace = await Workspace.open();
  workspace.write('in/a.csv', '1,low,1\n2,high,2\n3,high,bad\n4,low,bad\n5,high,2\n-6,none,0\n');
  await workspace.run(`CREATE TABLE every (id INT); CREATE TABLE high (id INT, v INT UNIQUE);
    CREATE PIPELINE p SOURCE FILESYSTEM PREFIX 'in' EXTRACT FORMAT csv
    INTO every SELECT $1 AS id WHERE $1 > 0
    INSERT INTO public.high (v, id) SELECT $3, $1 WHERE $2 = 'high';
    START PIPELINE p ERROR LIMIT -1`);
  expect(await workspace.column('FROM every')).toEqual([1, 2, 4]);
  expect(await workspace.sql('FROM high')).toEqual([{ id: 2, v: 2 }]);
  expect(await workspace.status()).toMatchObject({
    records_processed: 6,
    records_loaded: 3,
    records_filtered: 1,
    records_failed: 2,
  });
});

test('a foreign key is checked against its table', async () => {
  const workspace = await Workspace.open();
  await workspace.sql('CREATE TABLE parent (id INT PRIMARY KEY); INSERT INTO parent VALUES (1)');
  const { rows, errors } = await workspace.load({
    ...pairs,
    columns: 'a INT REFERENCES parent (id), b INT',
    content: '1,1\n2,2\n,3\n',
  });
  expect(rows).toEqual([
    [1, 1],
    [null, 3],
  ]);
  expect(errors).toMatchObject([{ line: 2, column: 'a', message: expect.stringContaining('FOREIGN KEY') }]);
});

test('a check that cannot be put as a query is left to the table', async () => {
  const { rows, errors } = await load({
    columns: 'a STRUCT(x INT) CHECK (a.x > 0)',
    format: 'json',
    select: '$a',
    content: '{"a":{"x":1}}\n{"a":{"x":0}}\n',
  });
  expect(rows).toEqual([[{ x: 1 }]]);
  expect(errors).toMatchObject([{ line: 2 }]);
});

test('a chain of rows that share two keys is settled in one pass', async () => {
  const content = Array.from({ length: 4000 }, (_, n) => `${n >> 1},${(n + 1) >> 1}\n`).join('');
  const { rows } = await load({ ...pairs, columns: 'a INT UNIQUE, b INT UNIQUE', content });
  expect(rows).toEqual(Array.from({ length: 2000 }, (_, n) => [n, n]));
});

test('a stop does not wait for every refused row to be found', async () => {
  const workspace = await Workspace.open();
  // DuckDB refuses a reference to a row of the same statement, so these load one at a time.
  workspace.write('in/a.csv', Array.from({ length: 20_000 }, (_, n) => `${n},${n > 0 ? n - 1 : ''}\n`).join(''));
  await workspace.sql(`CREATE TABLE t (id INT PRIMARY KEY, parent INT REFERENCES t (id));
    CREATE CONTINUOUS PIPELINE p SOURCE FILESYSTEM PREFIX 'in' EXTRACT FORMAT csv INTO t SELECT $1, $2; START PIPELINE p`);
  await expect.poll(async () => (await workspace.status()).records_loaded).toBeGreaterThan(0);
  await workspace.sql('STOP PIPELINE p');
  const [count] = await workspace.column('SELECT count(*) FROM t');
  expect(await workspace.status()).toMatchObject({ status: 'STOPPED', records_loaded: count, records_failed: 0 });
});
