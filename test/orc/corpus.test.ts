import { readdirSync, readFileSync } from 'node:fs';
import { basename } from 'node:path';
import { gunzipSync } from 'node:zlib';
import { expect, test } from 'vitest';
import { corpus } from '../support/corpus.ts';
import { Workspace } from '../support/workspace.ts';

/** Numbers become text with no trailing zeros after their point, so that every digit is compared. */
const parseExactly = (text) =>
  JSON.parse(
    text.replace(/"(?:[^"\\]|\\.)*"|-?\d[\d.e+-]*/g, (token) =>
      token[0] === '"' ? token : `"${token.replace(/(\.\d*?)0*$/, '$1').replace(/\.$/, '')}"`,
    ),
  );

/** A loaded value in the conventions of the answers, which ORC's C++ reader printed. */
function asPrinted(value, name) {
  if (value === null) return null;
  if (name === 'bytes1') {
    const text = value.replace(/\\x(..)/g, (_, hex) => String.fromCharCode(`0x${hex}`));
    return Array.from(Buffer.from(text, 'latin1'), String);
  }
  if (name === 'map') return Object.entries(value).map(([key, value]) => ({ key, value: asPrinted(value) }));
  if (name === 'union') return { tag: value.tag, value: value[`field${value.tag}`] };
  if (name === 'float1') return String(Number(Number(value).toPrecision(7)));
  // It cuts a decimal of Hive 0.11 to six places.
  if (name === 'decimal1') return value.replace(/(\.\d{6})\d+/, '$1');
  if (Array.isArray(value)) return value.map((element) => asPrinted(element));
  if (typeof value === 'string') return value.replace(/ \d\d:\d\d:\d\d$/, '$&.0');
  if (typeof value !== 'object') return value;
  return Object.fromEntries(Object.entries(value).map(([key, member]) => [key, asPrinted(member, key)]));
}

test('the files of apache/orc load, and equal their answers', async (context) => {
  const folder = corpus(context, 'orc');
  const workspace = await Workspace.open();
  await workspace.run(`CREATE TABLE t (file VARCHAR, record JSON);
    CREATE PIPELINE p SOURCE FILESYSTEM PREFIX '${folder}' FILTER_REGEX '(?!demo-).*orc' EXTRACT FORMAT orc
    INTO t SELECT METADATA('filename'), $0; START PIPELINE p`);
  expect(workspace.logs).toEqual([expect.stringContaining('0 rejected')]);
  const files = readdirSync(folder).filter((name) => /^(?!demo-).*\.orc$/.test(name));
  expect(Object.values(await workspace.files())).toEqual(files.map(() => 'LOADED'));
  const rowsOf = async (name) =>
    (await workspace.column(`SELECT record FROM t WHERE file LIKE '%/${name}.orc'`)).map(parseExactly);

  for (const answer of readdirSync(`${folder}/expected`)) {
    const name = basename(answer, '.jsn.gz');
    const lines = gunzipSync(readFileSync(`${folder}/expected/${answer}`))
      .toString()
      .split('\n')
      .slice(0, -1);
    const rows = (await rowsOf(name)).map((row) => JSON.stringify(asPrinted(row)));
    const expected = lines.map((line) => JSON.stringify(parseExactly(line)));
    const first = Math.max(
      0,
      expected.findIndex((line, index) => line !== rows[index]),
    );
    expect([rows.length, rows[first]], `${name}, row ${first + 1}`).toEqual([expected.length, expected[first]]);
  }
  expect(await rowsOf('TestOrcFile.testWithoutCompressionBlockSize')).toEqual(
    Array.from({ length: 100 }, (_, index) => String(index + 1)),
  );
  const zstd = await rowsOf('TestVectorOrcFile.testZstd.0.12');
  expect(zstd.map(({ y }) => Number(y))).toEqual([...Array(10_000).keys()]);
});

test('the same rows in versions 0.11 and 0.12 load alike', async (context) => {
  const workspace = await Workspace.open();
  await workspace.run(`CREATE TABLE t (is_old BOOLEAN, id INT, gender VARCHAR, education VARCHAR, estimate INT);
    CREATE PIPELINE p SOURCE FILESYSTEM PREFIX '${corpus(context, 'orc')}' FILTER 'demo-*' EXTRACT FORMAT orc
    INTO t SELECT METADATA('filename') LIKE '%demo-11-%', $_col0, $2, $_col3, $5; START PIPELINE p`);
  const [old, current] = await workspace.sql(
    'SELECT count(*)::INT AS rows, max(id) AS last, bit_xor(hash(id, gender, education, estimate)) FROM t GROUP BY is_old',
  );
  expect(old).toMatchObject({ rows: 1_920_800, last: 1_920_800 });
  expect(current).toEqual(old);
});

test("Hive's userdata files load into typed columns", async (context) => {
  const workspace = await Workspace.open();
  await workspace.run(`CREATE TABLE t (registered TIMESTAMP, id INT, name VARCHAR, salary DOUBLE);
    CREATE PIPELINE p SOURCE FILESYSTEM PREFIX '${corpus(context, 'userdata', 'orc')}' FILTER '*.orc' EXTRACT FORMAT orc
    INTO t SELECT $1, $2, $3, $11; START PIPELINE p`);
  expect(await workspace.column('SELECT count(*)::INT FROM t')).toEqual([5000]);
  expect(await workspace.sql("FROM t WHERE id = 1 AND name = 'Amanda'")).toEqual([
    { registered: '2016-02-03 07:55:29', id: 1, name: 'Amanda', salary: 49756.53 },
  ]);
});
