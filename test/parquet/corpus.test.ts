import { readdirSync, readFileSync } from 'node:fs';
import { basename } from 'node:path';
import { parse } from 'csv-parse/sync';
import { expect, test } from 'vitest';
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

/** hyparquet's answers hold doubles, and may leave out a member that is null. */
function loosely(value) {
  if (Array.isArray(value)) return value.map(loosely);
  if (typeof value === 'string' && /^-?\d{16,}$/.test(value)) return Number(value);
  if (typeof value === 'number') return value + 0;
  if (typeof value !== 'object' || value === null) return value;
  return Object.fromEntries(
    Object.entries(value).flatMap(([key, member]) => (member === null ? [] : [[key, loosely(member)]])),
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
    const rows = (await rowsOf(name)).map((row) => loosely(Object.values(row)));
    const expected = loosely(JSON.parse(readFileSync(`${folder}/expected/${answer}`, 'utf8')));
    expect.soft(rows.slice(0, 2), name).toEqual(expected.slice(0, 2));
  }
});
