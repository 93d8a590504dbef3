import { readdirSync, readFileSync } from 'node:fs';
import { basename } from 'node:path';
import { parse } from 'csv-parse/sync';
import { expect, test } from 'vitest';
import { pageOpener } from '../../operators/extract/parquet/open-page.ts';
import { pagesOf } from '../../operators/extract/parquet/pages.ts';
import { listRowGroups } from '../../operators/extract/parquet/row-groups.ts';
import { corpus } from '../support/corpus.ts';
import { Workspace } from '../support/workspace.ts';

/** Loads each whole record of some files as JSON. Gives each file's rows by its name. */
async function loadAll(workspace, folder, filter = '**/*.parquet') {
  const loaded = await workspace.run(`CREATE OR REPLACE TABLE t (file VARCHAR, record JSON);
    CREATE PIPELINE p SOURCE FILESYSTEM PREFIX '${folder}' FILTER '${filter}' EXTRACT FORMAT parquet
    INTO t SELECT METADATA('filename'), $0; START PIPELINE p`);
  expect([loaded, workspace.logs]).toEqual([true, [expect.stringContaining('0 rejected')]]);
  return async (name) =>
    (await workspace.column(`SELECT record FROM t WHERE file LIKE '%/${name}.parquet'`)).map(parseExactly);
}

/** Long integers become strings, and NaN, which DuckDB writes bare, null. */
const parseExactly = (text) =>
  JSON.parse(
    text.replace(/"(?:[^"\\]|\\.)*"|-?NaN|-?[\d.e+-]*\d/g, (token) =>
      /NaN$/.test(token) && token[0] !== '"' ? 'null' : /^-?\d{16,}$/.test(token) ? `"${token}"` : token,
    ),
  );

/** In hyparquet's conventions: doubles, ISO times, arrays of bytes, and no members that are null. */
function loosely(value, answer) {
  if (Array.isArray(answer) && typeof value === 'string')
    return [
      ...Buffer.from(
        value.replace(/\\x(..)/g, (_, hex) => String.fromCharCode(`0x${hex}`)),
        'latin1',
      ),
    ];
  if (Array.isArray(value)) return value.map((item, index) => loosely(item, answer?.[index]));
  if (typeof value === 'number' || /^-?\d{16,}$/.test(value)) return Number(Number(value).toPrecision(15)) + 0;
  if (typeof value === 'string') return value.replace(/^\+0*(?=\d+-)/, '').replace(/(?<=\d-\d\d)T(.{8})\.000Z$/, ' $1');
  if (typeof value !== 'object' || value === null) return value;
  return Object.fromEntries(
    Object.entries(value).flatMap(([key, member]) => (member === null ? [] : [[key, loosely(member, answer?.[key])]])),
  );
}

test('every file of parquet-testing loads, and equals its answer', async (context) => {
  const folder = corpus(context, 'parquet-testing');
  const workspace = await Workspace.open();
  const rowsOf = await loadAll(workspace, folder);
  const files = readdirSync(folder, { recursive: true }).filter((name) => name.endsWith('.parquet'));
  expect(Object.values(await workspace.files())).toEqual(files.map(() => 'LOADED'));

  for (const answer of files.flatMap((name) =>
    readdirSync(folder).filter((each) => each === name.replace('.parquet', '_expect.csv')),
  )) {
    const expected = parse(readFileSync(`${folder}/${answer}`), { from: 2 });
    const rows = await rowsOf(answer.replace('_expect.csv', ''));
    expect(
      rows.map((row) => Object.values(row).map((value) => String(value ?? ''))),
      answer,
    ).toEqual(expected);
  }
  for (const answer of readdirSync(`${folder}/expected`)) {
    const name = basename(answer, '.json');
    const expected = JSON.parse(readFileSync(`${folder}/expected/${answer}`, 'utf8'));
    expect(loosely((await rowsOf(name)).map(Object.values), expected), name).toEqual(loosely(expected));
  }

  // These answers are in the pages beside the files.
  const instants = await workspace.column(
    `SELECT epoch_us(CAST(record ->> 'a' AS TIMESTAMP)) FROM t WHERE file LIKE '%int96_from_spark%'`,
  );
  expect(readFileSync(`${folder}/int96_from_spark.md`, 'utf8')).toContain(instants.map(String).join(', '));
  expect(await rowsOf('map_no_value')).toMatchObject(
    [1, 4, 7].map((first) => ({ my_map_no_v: [first, first + 1, first + 2] })),
  );
  expect(await rowsOf('old_list_structure')).toEqual([
    {
      a: [
        [1, 2],
        [3, 4],
      ],
    },
  ]);
  expect((await rowsOf('int32_with_null_pages')).filter(({ int32_field }) => int32_field === null)).toHaveLength(275);
  expect((await rowsOf('fixed_length_byte_array')).filter(({ flba_field }) => flba_field === null)).toHaveLength(105);
});

test('a geometry equals the text beside it', async (context) => {
  const { rows, errors } = await (await Workspace.open()).load({
    content: readFileSync(corpus(context, 'parquet-testing/geospatial/geospatial.parquet')),
    columns: 'shape GEOMETRY, text GEOMETRY',
    format: 'parquet',
    select: '$geometry, $wkt',
  });
  expect([rows.length, errors]).toEqual([196, []]);
  for (const [shape, text] of rows) expect(shape).toEqual(text);
});

test('a page that fails its checksum fails its file', async (context) => {
  const content = readFileSync(corpus(context, 'parquet-testing/datapage_v1-uncompressed-checksum.parquet'));
  content[5000] ^= 1;
  const job = { content, columns: 'a INT', format: 'parquet', select: '$a' };
  await expect((await Workspace.open()).load(job)).rejects.toThrow('a page of column a fails its checksum');
});

test('the people of userdata are those of its CSV file', async (context) => {
  const folder = corpus(context, 'userdata');
  const rows = await (await loadAll(await Workspace.open(), folder, 'parquet/*'))('userdata1');
  const people = parse(readFileSync(`${folder}/csv/userdata1.csv`), { columns: true, relax_quotes: true });
  // The CSV file writes the hour after midnight as 12.
  const summary = ({ id, ip_address: address, registration_dttm: time }) => [
    Number(id),
    address,
    time.slice(0, 10),
    time.slice(11, 13) % 12,
    time.slice(14, 19),
  ];
  expect(rows.map(summary)).toEqual(people.map(summary));
});

test('pages in either framing of LZ4 are unpacked for recoding', async (context) => {
  const firstColumn = async (name) => {
    const bytes = readFileSync(corpus(context, `parquet-testing/${name}.parquet`));
    const read = async ([{ start, length }]) => bytes.subarray(start, start + length);
    const { value: group } = await listRowGroups({ size: bytes.length, read }, [[{ kind: 'index', index: 1 }]]).next();
    const { bytes: stored, detail } = await group.load();
    const pages = pagesOf(stored, detail.chunks[0], '').pages.map(
      await pageOpener(detail.chunks[0], JSON.parse(detail.selection).leaves[0]),
    );
    return pages[0].values.toString('latin1');
  };
  expect(await firstColumn('hadoop_lz4_compressed_larger')).toBe(await firstColumn('lz4_raw_compressed_larger'));
  expect(await firstColumn('non_hadoop_lz4_compressed')).toBe(await firstColumn('hadoop_lz4_compressed'));
});
