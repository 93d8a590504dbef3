import { expect, test } from 'vitest';
import { recordOf, writeAvro } from '../avro/write.ts';
import { corpus } from '../support/corpus.ts';
import { Workspace } from '../support/workspace.ts';

const RESCUING = "*, METADATA('rescued') AS rest";

/** Also gives the fields that the load reported. */
async function load(workspace, job) {
  workspace.logs.length = 0;
  const { rows, errors } = await workspace.load(job);
  expect(errors).toEqual([]);
  return { rows, reported: workspace.logs.flatMap((line) => /has (.*), which no column takes/.exec(line)?.[1] ?? []) };
}

test('* takes fields by name, and reports each of the others once', async () => {
  const workspace = await Workspace.open();
  workspace.writeOld('in/b.txt', 'extra,order_id,other\nx,2,y\n');
  expect(
    await load(workspace, {
      columns: "order_id INT, city VARCHAR DEFAULT 'none', twice INT",
      format: 'csv HEADER',
      select: '*, $order_id * 2 AS twice',
      content: 'City,extra,Order ID\nOslo,x,1\n',
    }),
  ).toEqual({
    rows: [
      [1, 'Oslo', 2],
      [2, 'none', 4],
    ],
    reported: ['$extra', '$other'],
  });
});

test('a late key of JSON is reported or rescued, with its digits', async () => {
  const workspace = await Workspace.open();
  const usual = '{"id":1,"user":{"name":"a","age":3}}\n'.repeat(50);
  const content = `${'{"ID":0}\n'.repeat(50)}${usual}{"id":2,"Id":3,"big":1.10000000000000000001,"none":null}\n${usual}`;
  const job = { format: 'json', content, columns: 'id INT, name VARCHAR, rest VARCHAR' };
  const { reported } = await load(workspace, { ...job, select: '*, $user.name AS name' });
  expect(reported.join(', ').split(', ').sort()).toEqual(['$Id', '$big', '$none']);
  expect((await load(workspace, { ...job, select: '$id' })).reported).toEqual([]);

  const rescued = await load(workspace, { ...job, select: `${RESCUING}, $user.name AS name` });
  const usualRows = Array(50).fill([1, 'a', '{"user":{"name":"a","age":3}}']);
  expect(rescued).toEqual({
    rows: [
      ...Array(50).fill([0, null, null]),
      ...usualRows,
      [2, null, '{"Id":3,"big":1.10000000000000000001}'],
      ...usualRows,
    ],
    reported: [],
  });
});

test('delimited fields are rescued as text, by name or by number', async () => {
  const workspace = await Workspace.open();
  const job = { columns: 'id INT, rest VARCHAR', content: 'code,id,note\n007,1,"a\n""b"""\n,2,\n' };
  expect((await load(workspace, { ...job, format: 'csv HEADER', select: RESCUING })).rows).toEqual([
    [1, '{"code":"007","note":"a\\n\\"b\\""}'],
    [2, null],
  ]);
  const byNumber = { ...job, content: 'a,1,b\n', format: 'csv', select: "$2, METADATA('rescued')" };
  expect((await load(workspace, byNumber)).rows).toEqual([[1, '{"$1":"a","$3":"b"}']]);
});

test('Avro and Parquet fields are reported or rescued', async () => {
  const workspace = await Workspace.open();
  const expected = { rows: [[1, '{"big":9007199254740993,"tags":["a"]}']], reported: [] };
  const check = async (job) => {
    expect(await load(workspace, { ...job, columns: 'id INT', select: '*' })).toEqual({
      rows: [[1]],
      reported: ['$big, $tags, $none'],
    });
    expect(await load(workspace, { ...job, columns: 'id INT, rest VARCHAR', select: RESCUING })).toEqual(expected);
  };
  const schema = recordOf({ big: 'long', ID: 'int', tags: { type: 'array', items: 'string' }, none: ['null', 'int'] });
  await check({
    format: 'avro',
    content: writeAvro(schema, [{ big: 9007199254740993n, ID: 1, tags: ['a'], none: null }]),
  });
  await workspace.sql(
    `COPY (SELECT 9007199254740993 AS big, 1 AS ID, ['a'] AS tags, NULL::INT AS none) TO 'in/a.txt' (FORMAT parquet)`,
  );
  await check({ format: 'parquet' });

  await workspace.sql(`COPY (SELECT 1 AS id, 12345678901234567890.123456789 AS d) TO 'in/a.txt' (FORMAT parquet)`);
  const { rows } = await load(workspace, { format: 'parquet', columns: 'id INT, rest VARCHAR', select: RESCUING });
  expect(rows[0][1]).toMatch(/^\{"d":"?12345678901234567890.123456789"?\}$/);
});

test('so are those of ORC', async (context) => {
  const workspace = await Workspace.open();
  await workspace.run(`CREATE TABLE t (_col1 INT); CREATE TABLE u (_col1 INT, rest JSON);
    ${[`t SELECT *`, `u SELECT ${RESCUING}`].map((block, index) => `CREATE PIPELINE p${index} SOURCE FILESYSTEM PREFIX '${corpus(context, 'userdata/orc')}' FILTER '*1.orc' EXTRACT FORMAT orc INTO ${block}; START PIPELINE p${index};`).join('')}`);
  expect(workspace.logs.filter((line) => line.includes('no column takes'))).toEqual([
    expect.stringContaining('has $_col0, $_col2, '),
  ]);
  expect(await workspace.column("SELECT rest ->> '_col2' FROM u WHERE _col1 = 1")).toEqual(['Amanda']);
});

test('a stored * keeps its columns, and what it cannot mean is refused', async () => {
  const workspace = await Workspace.open();
  await workspace.load({
    columns: 'id INT, rest VARCHAR',
    format: 'json',
    select: RESCUING,
    content: '{"id":1,"x":2}\n',
  });
  await workspace.sql('ALTER TABLE t ADD COLUMN x INT');
  await workspace.reopen();
  workspace.writeOld('in/b.txt', '{"id":3,"x":4}\n');
  await workspace.run('START PIPELINE p');
  expect((await workspace.sql('FROM t')).at(-1)).toEqual({ id: 3, rest: '{"x":4}', x: null });

  const create = (rest) => workspace.sql(`CREATE PIPELINE q SOURCE FILESYSTEM PREFIX 'in' EXTRACT FORMAT ${rest}`);
  await expect(create('json INTO t (id, x) SELECT *, 1 AS x')).rejects.toThrow('* stands alone');
  await expect(create('json INTO t SELECT *, count(*) AS x GROUP BY ALL')).rejects.toThrow('A rollup cannot have *');
  await expect(create('csv INTO t SELECT *')).rejects.toThrow('needs the HEADER option');
  await expect(create("fixed INTO t SELECT METADATA('rescued') AS rest")).rejects.toThrow('needs delimited text');
});
