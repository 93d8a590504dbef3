import { readFileSync } from 'node:fs';
import { expect, test } from 'vitest';
import { randomFrom } from '../../bench/data.ts';
import { Workspace } from '../support/workspace.ts';

async function bytesOf(workspace, query, options = '') {
  await workspace.sql(`COPY (${query}) TO 'made.parquet' (FORMAT parquet${options})`);
  return readFileSync(workspace.path('made.parquet'));
}

async function write(workspace, name, query, options) {
  workspace.writeOld(`in/${name}`, await bytesOf(workspace, query, options));
}

const pipeline = (mode, columns, select) => `CREATE TABLE t (${columns});
  CREATE ${mode} PIPELINE p SOURCE FILESYSTEM PREFIX 'in' EXTRACT FORMAT parquet INTO t SELECT ${select}; START PIPELINE p`;

const TYPES = {
  'DECIMAL(38,10)': "'1234567890123456789012345678.0123456789'",
  UBIGINT: "'18446744073709551615'",
  BIGINT: "'-9223372036854775808'",
  UINTEGER: '4294967295',
  TIMESTAMP_NS: "'2024-02-29 01:02:03.123456789'",
  TIMESTAMPTZ: "'2024-02-29 01:02:03.123456+02'",
  TIME: "'23:59:59.999999'",
  UUID: "'550e8400-e29b-41d4-a716-446655440000'",
  BLOB: "'\\x00\\xFFa'",
  JSON: `'{"a":12345678901234567.891}'`,
  'DOUBLE[][]': "[[0.1e0, 'nan'], [], NULL]",
  'STRUCT(a DATE, b VARCHAR[])': "{a: '0001-01-01', b: ['é', NULL]}",
  'MAP(INT, DECIMAL(4,1))': 'MAP {1: 2.5, 3: NULL}',
};

test('every type arrives exactly', async () => {
  const workspace = await Workspace.open();
  const types = Object.entries(TYPES);
  const row = `SELECT ${types.map(([type, value], index) => `CAST(${value} AS ${type}) AS c${index}`)}`;
  const both = `${row} UNION ALL SELECT ${types.map(() => 'NULL')}`;
  await write(workspace, 'a.parquet', both);
  expect(
    await workspace.run(
      pipeline(
        '',
        types.map(([type], index) => `c${index} ${type}`),
        types.map((_, index) => `$c${index}`),
      ),
    ),
  ).toBe(true);
  const asText = (relation) => workspace.sql(`SELECT CAST(COLUMNS(*) AS VARCHAR) FROM ${relation}`);
  expect(await asText('t')).toEqual(await asText(`(${both})`));
});

test('fields keep their types in expressions, and dots, indexes and [] go into them', async () => {
  const workspace = await Workspace.open();
  await write(
    workspace,
    'a.parquet',
    `SELECT TIMESTAMP '2024-01-01 10:00:00' AS "Start", TIMESTAMP '2024-01-01 10:01:30' AS stop,
    {user: {name: 'Ann', age: 7}, other: 1} AS "order", [{price: 1.5}, {price: 2.5}] AS items, MAP {'k': 4} AS tags, '{"a":[5,6]}'::JSON AS doc`,
  );
  const { rows } = await workspace.load({
    columns:
      'seconds INT, name VARCHAR, first DOUBLE, price DECIMAL(5,2), k INT, a INT, second_column TIMESTAMP, whole VARCHAR',
    format: 'parquet',
    select:
      'epoch($stop - $start), $order.user.name, $items[1].price + 0, EXPLODE_OUTER($items[].price), $tags.k, $doc.a[2], $2, $order.user WHERE $start < $stop',
  });
  const rest = [4, 6, '2024-01-01 10:01:30', '{"name":"Ann","age":7}'];
  expect(rows).toEqual([
    [90, 'Ann', 1.5, '1.50', ...rest],
    [90, 'Ann', 1.5, '2.50', ...rest],
  ]);
});

test('a value that does not fit rejects its row, which is kept as JSON with its number', async () => {
  const workspace = await Workspace.open();
  await write(
    workspace,
    'a.parquet',
    'FROM (VALUES (1, 2.0::DOUBLE), (2, 1.5), (3000000000, 1), (NULL, 1), (5, 5)) AS v(id, n)',
  );
  const { rows, errors } = await workspace.load({
    columns: 'id INT NOT NULL, n INT, row INT',
    format: 'parquet',
    select: "$id, $n, METADATA('line_number')",
  });
  expect(rows).toEqual([
    [1, 2, 1],
    [5, 5, 5],
  ]);
  expect(errors.map(({ line, column, raw }) => [line, column, raw])).toEqual([
    [2, 'n', '{"id":2,"n":1.5}'],
    [3, 'id', '{"id":3000000000,"n":1.0}'],
    [4, 'id', '{"id":null,"n":1.0}'],
  ]);
});

test('files of differing schemas load in order, and a missing column is NULL and reported once', async () => {
  const workspace = await Workspace.open();
  await write(workspace, '1.parquet', 'SELECT 1::TINYINT AS id');
  await write(workspace, '2.parquet', "SELECT 0.5 AS \"Fee\", '2' AS id, 'unused' AS other");
  await write(workspace, '3.parquet', 'SELECT 3::DOUBLE AS ID');
  await write(workspace, '4.parquet', 'SELECT 4 AS neither');
  await write(workspace, '5.parquet', 'SELECT 5 AS id WHERE false');
  const { rows } = await workspace.load({ columns: 'id INT, fee DOUBLE', format: 'parquet', select: '$id, $fee' });
  expect(rows).toEqual([
    [1, null],
    [2, 0.5],
    [3, null],
    [null, null],
  ]);
  expect(workspace.logs.filter((line) => line.includes('$fee'))).toEqual([
    expect.stringContaining('1.parquet has no $fee'),
  ]);
  expect(await workspace.sql('PREVIEW PIPELINE p LIMIT 2')).toEqual([
    { id: 1, fee: null },
    { id: 2, fee: 0.5 },
  ]);
});

test('a file whose types do not fit fails alone, and a misspelt function fails CREATE', async () => {
  const workspace = await Workspace.open();
  await expect(workspace.sql(pipeline('', 'id INT', 'absolute($id)'))).rejects.toThrow('There is no function absolute');
  await write(workspace, '1.parquet', 'SELECT [1] AS id');
  await write(workspace, '2.parquet', 'SELECT 2 AS id');
  expect(await workspace.run(pipeline('CONTINUOUS', 'id INT', '$id'), { untilIdle: true })).toBe(true);
  expect(await workspace.column('FROM t')).toEqual([2]);
  expect(await workspace.files()).toEqual({ '1.parquet': 'FAILED', '2.parquet': 'LOADED' });
  expect(workspace.logs.join()).toContain('$id: INTEGER[] does not convert to INTEGER');
});

test('a timestamp is cut to its column, before 1970 too', async () => {
  const workspace = await Workspace.open();
  await write(
    workspace,
    'a.parquet',
    `SELECT CAST(time AS TIMESTAMP_NS) AS plain, CAST(time || '+00' AS TIMESTAMPTZ_NS) AS zoned
    FROM unnest(['1969-12-31 23:59:59.999999999', '2024-01-01 00:00:00.000001999']) AS v(time)`,
  );
  const { rows } = await workspace.load({
    columns: 'a TIMESTAMP, b TIMESTAMP, c TIMESTAMP_MS, d TIMESTAMP_NS',
    format: 'parquet',
    select: '$plain, $zoned, $zoned, $zoned',
  });
  expect(rows).toEqual([
    [
      '1969-12-31 23:59:59.999999',
      '1969-12-31 23:59:59.999999',
      '1969-12-31 23:59:59.999',
      '1969-12-31 23:59:59.999999999',
    ],
    [
      '2024-01-01 00:00:00.000001',
      '2024-01-01 00:00:00.000001',
      '2024-01-01 00:00:00',
      '2024-01-01 00:00:00.000001999',
    ],
  ]);
});

test('only the selected columns are read', async () => {
  const workspace = await Workspace.open();
  const bytes = await bytesOf(
    workspace,
    "SELECT range AS id, {a: range, b: 'ruin-' || range} AS s, 'ruin-' || range AS other FROM range(500)",
    ", COMPRESSION 'uncompressed'",
  );
  const chunks = await workspace.sql(
    "SELECT data_page_offset AS start FROM parquet_metadata('made.parquet') WHERE type = 'BYTE_ARRAY'",
  );
  for (const { start } of chunks) bytes.fill(0xff, start, start + 500);
  await workspace.load({ columns: 'id INT, a INT', format: 'parquet', select: '$id, $s.a', content: bytes });
  expect([chunks.length, ...(await workspace.column('SELECT count(*) FROM t WHERE id = a'))]).toEqual([2, 500]);
});

test('seeded damage fails its own file or goes unseen, and never shortens a file or stops the others', async () => {
  const workspace = await Workspace.open();
  const query = "SELECT range AS id, 'name ' || range % 7 AS name, [range, NULL] AS list FROM range(300)";
  const samples = [
    await bytesOf(workspace, query),
    await bytesOf(workspace, query, ", COMPRESSION 'uncompressed', PARQUET_VERSION 'v2'"),
  ];
  const random = randomFrom(4);
  for (let index = 0; index < 160; index++) {
    const bytes = Buffer.from(samples[index % 2]);
    // Half of it falls in the footer.
    const from = index % 4 < 2 ? 0 : bytes.length - 8 - bytes.readUInt32LE(bytes.length - 8);
    bytes[from + Math.floor(random() * (bytes.length - from))] = Math.floor(random() * 256);
    workspace.writeOld(`in/${index}.parquet`, bytes);
  }
  const script = pipeline('CONTINUOUS', 'id BIGINT, name VARCHAR, list BIGINT[]', '$id, $name, $list');
  expect(await workspace.run(script, { untilIdle: true })).toBe(true);
  const outcomes =
    await workspace.sql(`SELECT status = 'FAILED' AS failed, list(DISTINCT records_loaded + records_failed) AS counts, count(*) AS files
    FROM sys.pipeline_files GROUP BY ALL ORDER BY failed`);
  expect(outcomes).toMatchObject([{ failed: false, counts: [300] }, { failed: true }]);
  expect(outcomes[1].files).toBeGreaterThan(20);
});

test('a count or a size that cannot be right fails its file before memory is asked for', async () => {
  const workspace = await Workspace.open();
  const query = "SELECT 'name ' || range AS name FROM range(300)";
  const delta = await bytesOf(workspace, query, ", COMPRESSION 'uncompressed', PARQUET_VERSION 'v2'");
  workspace.writeOld('in/sound.parquet', delta);
  // Blocks of 2,048 lengths in 8 parts, then their count, and the first of them.
  const count = delta.indexOf('801008ac02', 0, 'hex') + 3;
  workspace.writeOld('in/count.parquet', Buffer.from(delta).fill('808080807f', count, count + 5, 'hex'));
  workspace.writeOld('in/length.parquet', Buffer.from(delta).fill('ffffff7f', count + 2, count + 6, 'hex'));
  // The count of rows, and the head of the list of row groups.
  const total = delta.indexOf('16d804191c', 0, 'hex') + 1;
  workspace.writeOld('in/zeros.parquet', Buffer.from(delta).fill(0, total, total + 4));
  const snappy = await bytesOf(workspace, "SELECT repeat('a', 10000) AS name", ', DICTIONARY_SIZE_LIMIT 0');
  // The last of the three bytes of the first page's unpacked size.
  snappy[9] = 0x7f;
  workspace.writeOld('in/size.parquet', snappy);
  await workspace.run(pipeline('CONTINUOUS', 'name VARCHAR', '$name'), { untilIdle: true });
  expect(await workspace.column('SELECT count(*) FROM t')).toEqual([300]);
  expect(workspace.logs.filter((line) => line.includes('lengths that it cannot hold'))).toHaveLength(2);
  expect(workspace.logs.join()).toMatch(/zeros.parquet[^,]* lists no row groups/);
  expect(workspace.logs.join()).toMatch(/size.parquet[^,]* an impossible size/);
});

test('strings that are not marked as text load as text does', async () => {
  const workspace = await Workspace.open();
  const id = '550e8400-e29b-41d4-a716-446655440000';
  await write(
    workspace,
    'a.parquet',
    `SELECT encode('{"a":"é"}') AS doc, encode('b') AS kind, encode('${id}') AS spelt, '${id}'::UUID::BLOB AS raw`,
  );
  const { rows } = await workspace.load({
    columns: "doc JSON, kind ENUM('a', 'b'), spelt UUID, raw UUID",
    format: 'parquet',
    select: '$doc, $kind, $spelt, $raw',
  });
  expect(rows).toEqual([['{"a":"é"}', 'b', id, id]]);
});

test('a map that has a key twice rejects its row', async () => {
  const workspace = await Workspace.open();
  const query = "FROM (VALUES (MAP {'first': 1, 'other': 2}), (MAP {'only': 3})) AS v(m)";
  const content = await bytesOf(workspace, query, ", COMPRESSION 'uncompressed'");
  content.write('first', content.indexOf('other'));
  const { errors } = await workspace.load({ columns: 'm MAP(VARCHAR, INT)', format: 'parquet', select: '$m', content });
  expect(errors).toMatchObject([{ line: 1, message: 'the keys of a map are not distinct' }]);
  expect(await workspace.column('SELECT m::VARCHAR FROM t')).toEqual(['{only=3}']);
});
