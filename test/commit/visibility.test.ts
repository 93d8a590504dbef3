import { expect, onTestFinished, test } from 'vitest';
import { Warehouse } from '../../connectors/duckdb/warehouse.ts';
import { Folder } from '../support/folder.ts';
import { Workspace } from '../support/workspace.ts';

const ROWS = 250_000;
const INSERT = 'INSERT INTO t FROM source';

async function open() {
  const warehouse = await Warehouse.open(new Folder().root);
  const [writer, reader] = await Promise.all([warehouse.connect(), warehouse.connect()]);
  onTestFinished(async () => {
    for (const connection of [writer, reader]) connection.close();
    await warehouse.close();
  });
  await writer.run(`CREATE TABLE t (n BIGINT); CREATE TABLE source AS FROM range(${ROWS})`);
  return { writer, reader };
}

async function count(connection) {
  for await (const [[rows]] of (await connection.query('SELECT count(*) FROM t WHERE hash(n) <> 7')).chunks)
    return rows;
}

test('a query that arrives during a parallel insert waits for its commit', async () => {
  const { writer, reader } = await open();
  const counts = [];
  await writer.load(async () => {
    counts.push(count(reader));
    await writer.insert(INSERT);
  });
  expect(await counts[0]).toBe(ROWS);
});

test('a load does not wait for a running query, and inserts in the way that it cannot see', async () => {
  const { writer, reader } = await open();
  const { chunks } = await reader.query('FROM source', undefined, true);
  await writer.load(async () => {
    expect(writer.commitsUnseen).toBe(false);
    expect(await writer.insert(INSERT)).toBe(ROWS);
  });
  for await (const _ of chunks) break;
  expect(await count(reader)).toBe(ROWS);
  await writer.load(async () => expect(writer.commitsUnseen).toBe(true));
});

test('a stream that is given up before its first row frees its turn and its connection', async () => {
  const { writer, reader } = await open();
  await (await reader.query('FROM source', undefined, true)).chunks.return();
  expect(await count(reader)).toBe(0);
  await writer.load(async () => expect(writer.commitsUnseen).toBe(true));
});

test('CREATE TABLE … AS waits for a parallel insert too', async () => {
  const workspace = await Workspace.open();
  await workspace.sql('CREATE TABLE t (n BIGINT)');
  const { warehouse } = workspace.attachment.engine;
  const copies = [];
  await warehouse.borrow((writer) =>
    writer.load(async () => {
      copies.push(workspace.sql('CREATE TABLE copy AS FROM t'));
      await expect.poll(() => warehouse.traffic.queries.isBusy).toBe(true);
      await writer.insert('INSERT INTO t FROM range(3)');
    }),
  );
  await copies[0];
  expect(await workspace.column('SELECT count(*)::INT FROM copy')).toEqual([3]);
});

test("a pipeline's lookup waits for a parallel insert too", async () => {
  const workspace = await Workspace.open();
  workspace.write('in/a.csv', '2\n');
  await workspace.sql(`CREATE TABLE t (n BIGINT); CREATE TABLE found (n BIGINT);
    CREATE PIPELINE p SOURCE FILESYSTEM PREFIX 'in' EXTRACT FORMAT csv INTO found SELECT t.n AS n LEFT JOIN t ON t.n = $1`);
  const { warehouse } = workspace.attachment.engine;
  const runs = [];
  await warehouse.borrow((writer) =>
    writer.load(async () => {
      runs.push(workspace.run('START PIPELINE p'));
      await expect.poll(() => warehouse.traffic.queries.isBusy).toBe(true);
      await writer.insert('INSERT INTO t FROM range(3)');
    }),
  );
  await runs[0];
  expect(await workspace.column('SELECT n::INT FROM found')).toEqual([2]);
});

test('queries beside a run of large loads see each load whole', async () => {
  const { writer, reader } = await open();
  const seen = new Set();
  const loading = (async () => {
    // The delete widens the instant in which a parallel insert shows.
    for (let round = 0; round < 15; round++)
      await writer.load(() => writer.run('DELETE FROM t').then(() => writer.insert(INSERT)));
    seen.add('end');
  })();
  while (!seen.has('end')) seen.add(await count(reader));
  await loading;
  expect([...seen].filter((rows) => ![0, ROWS, 'end'].includes(rows))).toEqual([]);
});
