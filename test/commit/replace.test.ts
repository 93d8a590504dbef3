import { expect, onTestFinished, test } from 'vitest';
import { DuckDbTarget } from '../../connectors/duckdb/target.ts';
import { Warehouse } from '../../connectors/duckdb/warehouse.ts';
import { Folder } from '../support/folder.ts';

const literal = (value) => (value === null ? 'NULL' : typeof value === 'string' ? `'${value}'` : value);

/** Gives a function that makes table `t` anew, and a way to write rows of (record, a, b, v) to it. */
async function open() {
  const warehouse = await Warehouse.open(new Folder().root);
  onTestFinished(() => warehouse.close());
  const target = new DuckDbTarget(warehouse);
  return async (definition, onDuplicate) => {
    await warehouse.changes.during(() => warehouse.query(`CREATE OR REPLACE TABLE t ${definition}`));
    const table = await target.describeTable(['t']);
    const writer = await target.acquire({
      database: 'warehouse',
      name: 'p',
      id: 'one',
      fingerprint: '',
      tables: [table],
    });
    onTestFinished(() => writer.close());
    const block = (rows) => {
      const values = rows.map((row) => `(${row.map(literal)})`);
      const query = `SELECT "#row", a::INT AS a, b::VARCHAR AS b, v FROM (VALUES ${values}) AS given ("#row", a, b, v)`;
      return { table, columns: ['a', 'b', 'v'], query, onDuplicate };
    };
    return {
      write: (...blocks) => writer.commit({ rows: blocks.map(block), rejected: [], advances: [] }),
      refused: async (rows) =>
        Array.from(await writer.findRefused([block(rows)]), ([row, { kind }]) => [row, kind]).sort(),
      query: warehouse.query.bind(warehouse),
    };
  };
}

test.each([
  ['(a INT, b VARCHAR, v INT)', []],
  ['(a INT UNIQUE, b VARCHAR, v INT)', [(a) => a]],
  ['(a INT, b VARCHAR COLLATE NOCASE, v INT, UNIQUE (a, b))', [(a, b) => (a === null || b === null ? null : a + b)]],
  ['(a INT UNIQUE, b VARCHAR UNIQUE, v INT)', [(a) => a, (_, b) => b]],
  ['(a INT, b VARCHAR, v INT); CREATE UNIQUE INDEX i ON t (lower(b))', [(_, b) => b?.toLowerCase() ?? null]],
])('%s ends as if each row were written alone, at any batch size', async (definition, keys) => {
  let seed = 7;
  const pick = (choices) => {
    seed = (seed * 48271) % 2147483647;
    return choices[seed % choices.length];
  };
  // Each record gives three rows, as an explosion does.
  const rows = Array.from({ length: 60 }, (_, v) => [
    Math.floor(v / 3),
    pick([1, 2, 3, 4, 5, null]),
    pick([...'xXyYz', null]),
    v,
  ]);
  let expected = [];
  for (const [, ...row] of rows)
    expected = [
      ...expected.filter((old) => keys.every((key) => key(...old) === null || key(...old) !== key(...row))),
      row,
    ];

  const create = await open();
  for (const size of [6, 21, 60]) {
    const { write, query } = await create(definition, 'replace');
    for (let start = 0; start < rows.length; start += size) await write(rows.slice(start, start + size));
    expect(await query('FROM t ORDER BY v')).toEqual(expected);
  }
});

test('the whole row is replaced, a key may come from a default, and the later record wins across blocks', async () => {
  const columns =
    "(a INT, b VARCHAR, v INT, shop VARCHAR DEFAULT 'main', note VARCHAR DEFAULT 'new', PRIMARY KEY (shop, a))";
  const { write, query } = await (await open())(
    `${columns}; INSERT INTO t VALUES (1, 'x', 0, 'main', 'old')`,
    'replace',
  );
  await write([[1, 1, 'late', 2]], [[0, 1, 'early', 1]]);
  expect(await query('FROM t')).toEqual([[1, 'late', 2, 'main', 'new']]);
});

test('a row that breaks a CHECK is refused even if it would be replaced, and a duplicate is not', async () => {
  const { write, refused } = await (await open())('(a INT PRIMARY KEY, b VARCHAR, v INT CHECK (v > 0))', 'replace');
  const rows = [
    [0, 1, 'x', -1],
    [1, 1, 'x', 1],
    [2, 1, 'x', 2],
  ];
  await expect(write(rows)).rejects.toMatchObject({ kind: 'row' });
  expect(await refused(rows)).toEqual([[0, 'constraint']]);
});

test('without replacing, a duplicate is told from other refusals, also in an index on an expression', async () => {
  const definition = `(a INT UNIQUE, b VARCHAR, v INT CHECK (v > 0)); CREATE UNIQUE INDEX i ON t (lower(b));
    INSERT INTO t VALUES (9, 'stored', 1)`;
  const { refused } = await (await open())(definition);
  expect(
    await refused([
      [0, 1, 'x', 1],
      [0, 2, 'y', 1],
      [1, 1, 'p', 1],
      [2, 2, 'q', 1],
      [3, 3, 'X', 1],
      [4, 4, 'STORED', 1],
      [5, 5, 'r', -1],
    ]),
  ).toEqual([
    [1, 'duplicate'],
    [2, 'duplicate'],
    [3, 'duplicate'],
    [4, 'duplicate'],
    [5, 'constraint'],
  ]);
});
