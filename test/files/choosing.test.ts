import { utimesSync } from 'node:fs';
import { expect, test } from 'vitest';
import { pathTimeReader } from '../../connectors/files/times.ts';
import { Workspace } from '../support/workspace.ts';

const scriptOf = (options, select = '$1') => `CREATE TABLE t (v VARCHAR);
  CREATE OR REPLACE PIPELINE p SOURCE FILESYSTEM PREFIX 'in' ${options} EXTRACT FORMAT csv INTO t SELECT ${select};
  START PIPELINE p`;
const BY_DAY = "PATH_TIMESTAMP_FORMAT 'dd-MM-yyyy'";

test.each([
  ['', 'abcd'],
  ['SORT_DIRECTION DESC', 'dcba'],
  ['SORT_BY modified', 'cadb'],
  ["SORT_BY 'MODIFIED' SORT_DIRECTION 'DESC'", 'bdac'],
  [`SORT_BY path_timestamp ${BY_DAY}`, 'dcab'],
  [`SORT_BY path_timestamp SORT_DIRECTION DESC ${BY_DAY}`, 'acdb'],
  ["START_FILENAME 'b/none.csv' END_FILENAME 'c/15-01-2024.csv'", 'bc'],
  ["START_MODIFIED_TIMESTAMP '2020-01-02' END_MODIFIED_TIMESTAMP '2020-01-03 02:00+02:00'", 'ad'],
  ["END_MODIFIED_TIMESTAMP '2020-01-01T23:59:59.999Z'", 'c'],
  [`START_PATH_TIMESTAMP '2024-01-15' ${BY_DAY}`, 'ac'],
  ["END_CREATED_TIMESTAMP '2019-01-01'", ''],
  ["START_CREATED_TIMESTAMP '2019-01-01' SORT_BY created FILTER_GLOB 'a/*'", 'a'],
  ["FILTER_REGEX '[a-c]/\\d.*'", 'ac'],
  ["FILTER_REGEX 'none'", ''],
])('order and bounds: %s', async (options, expected) => {
  const workspace = await Workspace.open();
  const days = { 'a/01-02-2024.csv': 2, 'b/none.csv': 4, 'c/15-01-2024.csv': 1, 'd/31-12-2023.csv': 3 };
  for (const [name, day] of Object.entries(days)) {
    const time = new Date(Date.UTC(2020, 0, day));
    utimesSync(workspace.write(`in/${name}`, `${name[0]}\n`), time, time);
  }
  expect(await workspace.run(scriptOf(options))).toBe(true);
  expect((await workspace.column('FROM t')).join('')).toBe(expected);
});

test.each([
  ["FILTER 'a' FILTER_REGEX 'a'", /only one of FILTER/],
  ["FILTER_REGEX 'a)|(b'", /FILTER_REGEX: Invalid regular expression/],
  ['SORT_BY path_timestamp', /state PATH_TIMESTAMP_FORMAT/],
  ["PATH_TIMESTAMP_FORMAT 'yyyy-mm-dd'", /needs yyyy, and may have MM/],
  ["START_MODIFIED_TIMESTAMP '2023-02-29'", /START_MODIFIED_TIMESTAMP takes a time/],
  ["END_MODIFIED_TIMESTAMP 'yesterday'", /END_MODIFIED_TIMESTAMP takes a time/],
  ["START_MODIFIED_TIMESTAMP '2024-01-02' END_MODIFIED_TIMESTAMP '2024-01-01'", /is after END_MODIFIED/],
  ["START_FILENAME 'b' END_FILENAME 'a'", /is after END_FILENAME/],
])('%s is refused', async (options, message) => {
  await expect((await Workspace.open()).sql(scriptOf(options))).rejects.toThrow(message);
});

test.each([
  ['year=yyyy/month=MM', 'x/year=2024/month=03/a', '2024-03-01T00:00:00.000Z'],
  ['summary_yyyyMMddTHHmmssZ', 'summary_20240229T235901Z.csv', '2024-02-29T23:59:01.000Z'],
  ['yyyyMMdd', 'id-99999999/120240102/20240101.csv', '2024-01-01T00:00:00.000Z'],
  ['yyyy.MM', '2024-01', null],
])('the format %s reads %s', (format, path, time) => {
  expect(new Date(pathTimeReader(format)(path)).toJSON()).toBe(time);
});

test('name=value folders are metadata', async () => {
  const workspace = await Workspace.open();
  const paths = [
    '1/k=x/k=y/a',
    '2/k=a%3Ab+c/a',
    '3/k=5%/a',
    '4/k=/a',
    '5/k=__HIVE_DEFAULT_PARTITION__/a',
    '6/kk=x/k=file',
  ];
  for (const path of paths) workspace.write(`in/${path}`, 'x\n');
  await workspace.run(scriptOf('', "METADATA('hive_partition', 'k')"));
  expect(await workspace.column('FROM t')).toEqual(['y', 'a:b+c', '5%', '', null, null]);
});

test('a bad file that a new filter leaves out no longer fails the pipeline', async () => {
  const workspace = await Workspace.open();
  workspace.write('in/a.bin', Buffer.from('\ufeffa\n', 'utf16le'));
  workspace.write('in/b.csv', 'b\n');
  expect(await workspace.run(scriptOf(''))).toBe(false);
  expect(await workspace.run(scriptOf("FILTER '*.csv'"))).toBe(true);
  expect(await workspace.column('FROM t')).toEqual(['b']);
});
