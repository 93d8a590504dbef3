import { expect, test } from 'vitest';
import { COLUMNS, FORMATS, record } from '../support/checker.ts';
import { Workspace } from '../support/workspace.ts';

const MEBIBYTE = 1024 * 1024;
const COUNT = 60_000;
const records = Array.from({ length: COUNT }, (_, n) => ({
  ...record(0, n),
  amount: n,
  note: `${n}\n{"stream"\n"${n}",\né`,
}));

test.each([
  ['CSV with line breaks in every record', 'csv', records.map(FORMATS.csv.text).join('')],
  ['indented JSON', 'json', records.map((each) => JSON.stringify(each, null, 2)).join('\n')],
  ['an indented JSON array', 'json', JSON.stringify(records, null, 2)],
  ['a one-line JSON array', 'json', JSON.stringify(records)],
])('a file of many slices keeps every record, in order: %s', async (_, format, content) => {
  const select = format === 'csv' ? '$1, $2, $3, $4' : '$stream, $n, $amount, $note';
  const { rows, errors } = await (await Workspace.open()).load({ columns: COLUMNS, format, select, content });
  expect(errors).toEqual([]);
  expect(rows).toEqual(records.map(Object.values));
});

test('line numbers hold across slices, and across scans that fill their table', async () => {
  const workspace = await Workspace.open();
  const content = Array.from({ length: 400_000 }, (_, n) => (n % 99_991 === 0 ? 'x\n' : '1\n')).join('');
  workspace.writeOld('in/a.csv', content);
  await workspace.run(`CREATE TABLE t (v INT, line INT);
    CREATE PIPELINE p SOURCE FILESYSTEM PREFIX 'in' EXTRACT FORMAT csv INTO t SELECT $1, METADATA('line_number'); START PIPELINE p ERROR LIMIT 5`);
  expect((await workspace.errors()).map(({ line }) => line)).toEqual([1, 99_992, 199_983, 299_974, 399_965]);
  expect(await workspace.sql('SELECT count(DISTINCT line) AS lines, max(line) AS last FROM t')).toEqual([
    { lines: 399_995, last: 400_000 },
  ]);
});

test.each([
  ['csv', (text) => `1,a\n2,${text}\n3,c\n`],
  ['csv', (text) => `1,a\n2,"${text}"\n3,c\n`],
  ['json', (text) => `{"a":1,"b":"a"}\n{"a":2,"b":"${text}"}\n{"a":3,"b":"c"}\n`],
  ['json', (text) => `[{"a":1,"b":"a"},{"a":2,"b":"${text}"},{"a":3,"b":"c"}]`],
])('a record over 64 MiB is refused, and those around it load: %s %#', async (format, contentWith) => {
  const select = format === 'csv' ? '$1, $2' : '$a, $b';
  const { rows, errors } = await (await Workspace.open()).load({
    columns: 'a INT, b VARCHAR',
    format,
    select,
    content: contentWith('x'.repeat(70 * MEBIBYTE)),
  });
  expect(rows).toEqual([
    [1, 'a'],
    [3, 'c'],
  ]);
  expect(errors.map(({ message, raw }) => [message, raw.length])).toEqual([
    ['the record is longer than 64 MiB', 64 * 1024],
  ]);
});

test('a record just under the limit loads whole', async () => {
  const content = `1,${'x'.repeat(63 * MEBIBYTE)}\n2,y\n`;
  const { rows } = await (await Workspace.open()).load({
    columns: 'a INT, b INT',
    format: 'csv',
    select: '$1, length($2)',
    content,
  });
  expect(rows).toEqual([
    [1, 63 * MEBIBYTE],
    [2, 1],
  ]);
});

test('an unclosed quote with more than 64 MiB below it costs one line', async () => {
  const workspace = await Workspace.open();
  workspace.writeOld('in/a.csv', `0,"open\n${`1,${'x'.repeat(1021)}\n`.repeat(70 * 1024)}`);
  await workspace.run(`CREATE TABLE t (v INT);
    CREATE PIPELINE p SOURCE FILESYSTEM PREFIX 'in' EXTRACT FORMAT csv INTO t SELECT $1; START PIPELINE p ERROR LIMIT 1`);
  expect(await workspace.status()).toMatchObject({ status: 'COMPLETED', records_loaded: 70 * 1024, records_failed: 1 });
});
