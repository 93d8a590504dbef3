import { expect, test } from 'vitest';
import { load, Workspace } from '../support/workspace.ts';

const lines = (...records) => records.map((record) => `${JSON.stringify(record)}\n`).join('');

test('arrays are zipped and padded, and an empty or missing one gives a row of NULL', async () => {
  const workspace = await Workspace.open();
  const { rows } = await workspace.load({
    columns: 'id INT, n BIGINT, tag VARCHAR, item STRUCT(price DECIMAL(20,2))',
    format: 'json',
    select: '$id, EXPLODE_OUTER($n[]) + 1, upper(EXPLODE_OUTER($tags)), EXPLODE_OUTER($items[])',
    content: lines(
      { id: 1, n: [1, '9007199254740992', 3], tags: ['a'], items: [{ price: 1.5 }, { price: '2' }] },
      { id: 2, n: [], tags: null },
    ),
  });
  expect(rows).toEqual([
    [1, 2, 'A', { price: '1.50' }],
    [1, '9007199254740993', null, { price: '2.00' }],
    [1, 4, null, null],
    [2, null, null, null],
  ]);
  expect(await workspace.status()).toMatchObject({ records_processed: 2, records_loaded: 2 });
});

test('a record with one bad element is rejected whole, unless WHERE leaves that element out', async () => {
  const workspace = await Workspace.open();
  const { rows, errors } = await workspace.load({
    columns: 'id INT, n INT PRIMARY KEY',
    format: 'json',
    select: "$id, EXPLODE_OUTER($items[].n) WHERE EXPLODE_OUTER($items[].kind) = 'x'",
    content: lines(
      {
        id: 1,
        items: [
          { n: 1, kind: 'x' },
          { n: 'bad', kind: 'y' },
          { n: 2, kind: 'x' },
        ],
      },
      {
        id: 2,
        items: [
          { n: 3, kind: 'x' },
          { n: 1.5, kind: 'x' },
        ],
      },
      { id: 3, items: [{ n: 4, kind: 'y' }] },
      {
        id: 4,
        items: [
          { n: 5, kind: 'x' },
          { n: 5, kind: 'x' },
        ],
      },
      {
        id: 5,
        items: [
          { n: 6, kind: 'x' },
          { n: 1, kind: 'x' },
        ],
      },
      { id: 6, items: [{ n: 6, kind: 'x' }] },
    ),
  });
  expect(rows).toEqual([
    [1, 1],
    [1, 2],
    [6, 6],
  ]);
  expect(errors.map(({ line, column }) => [line, column])).toEqual([
    [2, 'n'],
    [4, 'n'],
    [5, 'n'],
  ]);
  expect(await workspace.status()).toMatchObject({ records_loaded: 2, records_filtered: 1, records_failed: 3 });
});

test('a record loads into a parent and a child table together, once, across a failed run', async () => {
  const workspace = await Workspace.open();
  const records = Array.from({ length: 3000 }, (_, id) => ({ id, parts: id === 1700 ? '1;x' : '1;2;3' }));
  workspace.writeOld('in/a.json', lines(...records));
  const failed = await workspace.run(`CREATE TABLE parent (id INT); CREATE TABLE child (id INT, n INT);
    CREATE PIPELINE p SOURCE FILESYSTEM PREFIX 'in' EXTRACT FORMAT json
    INTO parent SELECT $id INTO child SELECT $id, EXPLODE_OUTER(string_split($parts, ';')); START PIPELINE p`);
  const counts =
    'SELECT (SELECT count(*) FROM parent) AS parents, count(*) AS children, count(DISTINCT (id, n)) AS unlike FROM child';
  expect([failed, await workspace.sql(counts)]).toEqual([false, [{ parents: 1700, children: 5100, unlike: 5100 }]]);
  expect(await workspace.run('START PIPELINE p ERROR LIMIT 1')).toBe(true);
  expect(await workspace.sql(counts)).toEqual([{ parents: 2999, children: 8997, unlike: 8997 }]);
});

test('a list that cannot be made rejects its record with the reason, and a long one loads in order', async () => {
  const workspace = await Workspace.open();
  const { errors } = await workspace.load({
    columns: 'n BIGINT',
    format: 'json',
    select: 'EXPLODE_OUTER(range(INT($count) * INT($count)))',
    content: lines({ count: 400 }, { count: 2_000_000 }),
  });
  expect(errors).toMatchObject([{ line: 2, message: expect.stringContaining('Overflow') }]);
  expect(await workspace.sql('SELECT count(*) AS n, bool_and(n = rowid) AS ordered FROM t')).toEqual([
    { n: 160_000, ordered: true },
  ]);
});

test.each([
  ['EXPLODE_OUTER(EXPLODE_OUTER($a[][]))', 'cannot be exploded twice'],
  ['EXPLODE_OUTER(INT($a))', 'takes an array, and this is INTEGER'],
  ['list_transform($a, lambda x: EXPLODE_OUTER([x]))', 'A lambda cannot make more rows'],
])('%s is refused', async (select, message) => {
  const workspace = await Workspace.open();
  await expect(workspace.load({ columns: 'n VARCHAR', format: 'json', select })).rejects.toThrow(message);
});

test("a cast keeps the case of a struct's members", async () => {
  const { rows } = await load({
    columns: 'v VARCHAR',
    format: 'json',
    select: 'to_json($x::STRUCT(aB int))',
    content: '{"x":{"aB":1}}\n',
  });
  expect(rows).toEqual([['{"aB":1}']]);
});
