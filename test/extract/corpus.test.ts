import { readdirSync, readFileSync } from 'node:fs';
import { parse as parseCsv } from 'csv-parse/sync';
import { parse as parseJson } from 'lossless-json';
import { expect, test } from 'vitest';
import { corpus } from '../support/corpus.ts';
import { load, Workspace } from '../support/workspace.ts';

const isoDate = (digits) => digits.replace(/(....)(..)(..)/, '$1-$2-$3');

test('NOAA daily weather', async (context) => {
  const content = readFileSync(corpus(context, 'noaa-ghcn/1800.csv'));
  const { rows, errors } = await load({
    columns:
      'station VARCHAR NOT NULL, day DATE, element VARCHAR, value INT, m VARCHAR, q VARCHAR, s VARCHAR, t VARCHAR',
    format: 'csv',
    select: "$1, TO_DATE($2, 'yyyyMMdd', 'java'), $3, $4, $5, $6, $7, $8",
    content,
  });
  const expected = parseCsv(content).map(([station, day, element, value, ...flags]) => [
    station,
    isoDate(day),
    element,
    Number(value),
    ...flags.map((flag) => flag || null),
  ]);
  expect(errors).toEqual([]);
  expect(rows).toHaveLength(1825);
  expect(rows).toEqual(expected);
});

test.for(["delimited RECORD_DELIMITER e'\\n' FIELD_DELIMITER e'\\t'", 'csv'])(
  'GDELT events, as %s',
  async (format, context) => {
    const content = readFileSync(corpus(context, 'gdelt/events-1982-57col.tsv'), 'utf8');
    const all = Array.from({ length: 57 }, (_, index) => index + 1);
    const { rows, errors } = await load({
      columns: `id BIGINT, day DATE, tone DOUBLE, latitude DOUBLE, ${all.map((n) => `f${n} VARCHAR`)}`,
      format,
      select: `BIGINT($1), TO_DATE($2, 'yyyyMMdd', 'java'), $35, IF($54 = '', NULL, DOUBLE($54)), ${all.map((n) => `$${n}`)}`,
      content,
    });
    const expected = content
      .trimEnd()
      .split('\n')
      .map((line) => line.split('\t'));
    expect(errors).toEqual([]);
    expect(rows).toHaveLength(201);
    expect(rows).toEqual(
      expected.map((f) => [
        Number(f[0]),
        isoDate(f[1]),
        Number(f[34]),
        Number(f[53]),
        ...f.map((field) => field || null),
      ]),
    );
  },
);

test('csv-spectrum', async (context) => {
  const workspace = await Workspace.open();
  const names = readdirSync(corpus(context, 'csv-spectrum/csvs'));
  expect(names).toHaveLength(11);
  for (const name of names) {
    const expected = JSON.parse(
      readFileSync(corpus(context, 'csv-spectrum/json', name.replace('.csv', '.json')), 'utf8'),
    );
    const keys = Object.keys(expected[0]);
    const result = await workspace.load({
      columns: keys.map((key) => `"${key}" VARCHAR`).join(),
      format: 'csv HEADER',
      select: keys.map((key) => `$${key}`).join(),
      // Some copies of the corpus have lost the carriage returns that these files are named for.
      content: readFileSync(corpus(context, 'csv-spectrum/csvs', name), 'utf8').replace(/\r?\n/g, (end) =>
        name.includes('crlf') ? '\r\n' : end,
      ),
    });
    expect({ name, ...result }).toEqual({ name, rows: expected.map(Object.values), errors: [] });
  }
});

test.for([false, true])('JSONTestSuite, with UNWRAP_ARRAY %s', async (unwraps, context) => {
  const workspace = await Workspace.open();
  const names = readdirSync(corpus(context, 'json-test-suite')).sort();
  const expected = names.flatMap((name) => {
    const text = readFileSync(corpus(context, 'json-test-suite', name), 'utf8');
    workspace.writeOld(`in/${name}`, text);
    const value = JSON.parse(text);
    return (unwraps && Array.isArray(value) ? value : [value]).map((record) => ({ name, record }));
  });
  const { rows, errors } = await workspace.load({
    columns: 'name VARCHAR, whole JSON, plain VARCHAR',
    format: `json UNWRAP_ARRAY ${unwraps}`,
    select: "parse_filename(METADATA('filename')), $0, $0",
  });
  expect(errors).toEqual([]);
  expect(names.length).toBeGreaterThan(90);
  expect(rows.map(([name, whole]) => ({ name, record: JSON.parse(whole) }))).toEqual(expected);
  rows.forEach(([, whole, plain], index) => {
    const { record } = expected[index];
    if (typeof record === 'string') expect(plain).toBe(record);
    if (typeof record === 'number') expect(plain).toBe(String(parseJson(whole)));
  });
});
