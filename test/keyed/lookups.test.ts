import { expect, onTestFinished, test, vi } from 'vitest';
import { DuckDbWriter } from '../../connectors/duckdb/writer.ts';
import { Workspace } from '../support/workspace.ts';
import { onBothTargets, Rig } from './rig.ts';

const DIM = `CREATE TABLE dim (id INT, name VARCHAR, tags VARCHAR[]);
  INSERT INTO dim VALUES (1, 'one', ['x', 'y']), (2, 'two', []), (2, 'deux', ['z']), (NULL, 'none', [])`;
const RECORDS = [2, 1, 9, null, '1.5'].map((id) => ({ id }));
const IN_ORDER = 'SELECT * FROM t';

async function withDim() {
  const rig = new Rig(await Workspace.open());
  await rig.sql(DIM);
  return rig;
}

onBothTargets((open) => {
  test('a join gives a row for each match, and LOOKUP rejects several', async () => {
    const rig = await open();
    await rig.workspace.sql(DIM);
    await rig.create('i INT, name VARCHAR', 'INTO {t} SELECT $i, d.name LEFT JOIN dim AS d ON d.id = $id');
    expect(await rig.feed(RECORDS)).toMatchObject({ loaded: 4, rejected: [4] });
    expect(await rig.rows(IN_ORDER)).toEqual([
      [0, 'two'],
      [0, 'deux'],
      [1, 'one'],
      [2, null],
      [3, null],
    ]);

    const { errors, rows } = await rig.load(
      'i INT, name VARCHAR',
      "INTO {t} SELECT $i, LOOKUP('dim', $id, 'id', 'name')",
      RECORDS,
    );
    expect(rows).toEqual([
      [1, 'one'],
      [2, null],
      [3, null],
    ]);
    expect(errors.map(({ message }) => message)).toEqual([
      expect.stringContaining('"2" matches 2 rows of public.dim'),
      expect.stringContaining('1.5'),
    ]);
  });
});

test('source order is kept, through explosions and joins of joins, and WHERE sees what is found', async () => {
  const rig = await withDim();
  await rig.sql("CREATE TABLE tag AS SELECT * FROM (VALUES ('x', 10), ('y', 20), ('z', 30)) AS tags (tag, weight)");
  const records = Array.from({ length: 9000 }, (_, index) => ({ id: index % 3 }));
  await rig.create(
    'i INT, weight INT',
    `INTO t SELECT $i, tag.weight LEFT JOIN dim d ON $id = d.id LEFT OUTER JOIN tag ON tag.tag = EXPLODE_OUTER(d.tags) WHERE d.name IS NOT NULL`,
  );
  expect(await rig.feed(records)).toMatchObject({ loaded: 6000, filtered: 3000 });
  const weights = [[], [10, 20], [null, 30]];
  expect(await rig.rows(IN_ORDER)).toEqual(
    records.flatMap(({ id }, index) => weights[id].map((weight) => [index, weight])),
  );
});

test('a change between the screen and the commit shows only in the next batch', async () => {
  const rig = await withDim();
  const { commit } = DuckDbWriter.prototype;
  const spy = vi.spyOn(DuckDbWriter.prototype, 'commit').mockImplementationOnce(async function (whole) {
    await this.hold.warehouse.query(
      "UPDATE dim SET name = 'too long' WHERE id = 1; INSERT INTO dim VALUES (9, 'new', [])",
    );
    return commit.call(this, whole);
  });
  onTestFinished(() => spy.mockRestore());
  const into = "INTO t SELECT $i AS i, LOOKUP('dim', $id, 'id', 'name') AS name WHERE name IS NOT NULL";
  expect(
    await rig.load(
      'i INT, name VARCHAR(3)',
      into,
      [1, 9, 1, 9].map((id) => ({ id })),
      2,
    ),
  ).toMatchObject({
    rows: [
      [0, 'one'],
      [3, 'new'],
    ],
    loaded: 2,
    filtered: 1,
    rejected: [2],
  });
});

test('mistakes are named at CREATE', async () => {
  const rig = await withDim();
  for (const [select, message] of [
    ['d.nam AS name LEFT JOIN dim d ON d.id = $id', 'Did you mean d.name?'],
    ['d.name LEFT JOIN dim d ON d.id > $id', 'd.column = value'],
    ['d.name JOIN dim d ON d.id = $id', 'Only LEFT JOIN'],
    ['d.name LEFT JOIN dims d ON d.id = $id', 'no table dims to look in'],
    ['t.name LEFT JOIN t ON t.name = $id', 'which it loads'],
    ["LOOKUP('dim', $id, 'key', 'name')", 'has no column key'],
    ["LOOKUP('dim', $id)", 'LOOKUP takes a table'],
  ])
    await expect(rig.create('name VARCHAR', `INTO t SELECT ${select}`), select).rejects.toThrow(message);
});

test('an overflow in the key of a join is a fault, though the file says that it has no NULLs', async () => {
  const workspace = await Workspace.open();
  await workspace.run(`COPY (SELECT unnest([1, 2147483647]) AS k) TO '${workspace.path('in/a.parquet')}';
    CREATE TABLE t (id INT); CREATE TABLE d AS SELECT 2 AS id;
    CREATE PIPELINE p SOURCE FILESYSTEM PREFIX 'in' EXTRACT FORMAT parquet INTO t SELECT d.id LEFT JOIN d ON d.id = $k + 1;
    START PIPELINE p ERROR LIMIT -1`);
  expect(await workspace.column('FROM t')).toEqual([2]);
  expect(await workspace.errors()).toMatchObject([{ message: expect.stringContaining('Overflow') }]);
});
