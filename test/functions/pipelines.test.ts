import { expect, test } from 'vitest';
import { load, Workspace } from '../support/workspace.ts';

test("Ocient's other functions work on untyped fields", async () => {
  // biome-ignore format: a table
  const cases = [
    ['INT', 'ELEMENT_AT($n, 2)', 1], ['INT', 'ELEMENT_AT($n[], 9)', null], ['INT[]', 'ARRAY_COMPACT($n)', [10, 1, 1]],
    ['INT[]', 'ARRAY_CAP($n[], 1)', [10]], ['INT[]', 'ARRAY_SORT(ARRAY_DISTINCT(INT[]($n)))', [1, 10]],
    ['INT', 'ARRAY_LENGTH($n[])', 4], ['BOOLEAN', 'ARRAY_CONTAINS($n[], 10)', true], ['INT[]', 'FLATTEN($m[][])', [1, 2, 3]],
    ['INT[]', 'ARRAY_CAT($m[1][], $m[2][])', [1, 2, 3]], ['TEXT', "ARRAY_TO_STRING(STRING_TO_ARRAY($s, '-'), '+')", 'a+b+a'],
    ['TEXT', "REGEXP_REPLACE($s, 'a', 'x')", 'x-b-a'], ['TEXT', "CONCAT(UPPER(LEFT($s, 1)), $none, RIGHT($s, 2))", 'A-a'],
    ['TEXT', "TRANSLATE(SPLIT_PART($s, '-', 2), 'b', 'c')", 'c'], ['TEXT', "MD5(REVERSE('cba'))", '900150983cd24fb0d6963f7d28e17f72'],
    ['STRUCT(x INT, y DATE)', "TUPLE($n[1], '3 Apr 2020')", { x: 10, y: '2020-04-03' }],
    ['TUPLE(INT, DATE)', "TUPLE($n[1], '3 Apr 2020')", [10, '2020-04-03']],
    ['TEXT', "TRIM(SUBSTRING(BINARY('0x61206220'), 2, 3))", 'b'], ['INT', "LENGTH(BINARY('0xc3a9'))", 2],
  ];
  const { rows, errors } = await load({
    columns: cases.map(([type], index) => `c${index} ${type}`).join(', '),
    format: 'json',
    select: cases.map(([, sql]) => sql).join(', '),
    content: '{"n": [10, 1, null, 1], "m": [[1], [2, 3]], "s": "a-b-a"}\n',
  });
  expect(errors).toEqual([]);
  expect(rows).toEqual([cases.map(([, , result]) => result)]);
});

test('TO_CHAR is one operand, whatever pieces its pattern has', async () => {
  const { rows } = await load({
    columns: 'c INT',
    format: 'csv',
    select: `JSON '{"JAN 2020": 1}' ->> TO_CHAR($1, 'MON YYYY')`,
    content: '2020-01-02\n',
  });
  expect(rows).toEqual([[1]]);
});

test('COALESCE needs an argument', async () => {
  await expect(load({ columns: 'c INT', format: 'csv', select: 'COALESCE()', content: '1\n' })).rejects.toThrow(
    'COALESCE takes 1 or more arguments.',
  );
});

test('a tuple converts its members strictly', async () => {
  const { rows, errors } = await load({
    columns: 'c TUPLE(INT, INT)',
    format: 'csv',
    select: 'TUPLE($1, $2)',
    content: '1,2\n1,2.5\n',
  });
  expect(rows).toEqual([[[1, 2]]]);
  expect(errors.map(({ line }) => line)).toEqual([2]);
});

test('row_id differs between equal records, and is the same on a second reading', async () => {
  const workspace = await Workspace.open();
  workspace.writeOld('in/b.txt', '{} {}\n{}\n');
  const job = { columns: 'id UUID', format: 'json', select: "METADATA('row_id')" };
  const first = (await workspace.load({ ...job, content: '{} {}\n{}\n' })).rows.flat().sort();
  expect(new Set(first).size).toBe(6);
  expect(first[0]).toMatch(/^\w{8}-\w{4}-8\w{3}-8\w{3}-\w{12}$/);
  expect((await workspace.load(job)).rows.flat().sort()).toEqual(first);
});
