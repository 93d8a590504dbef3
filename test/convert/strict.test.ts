import { describe, expect, test } from 'vitest';
import { load, Workspace } from '../support/workspace.ts';

/** Loads `value` from a JSON record with these fields, and gives the row's value or the reject's message. */
async function outcome(workspace, type, value, fields) {
  const { rows, errors } = await workspace.load({
    columns: `v ${type}`,
    format: 'json',
    select: `${value} AS v`,
    content: `${typeof fields === 'string' ? fields : JSON.stringify(fields)}\n`,
  });
  expect(rows.length + errors.length, `${type} from ${value}`).toBe(1);
  return errors.length > 0 ? { column: errors[0].column, fault: errors[0].message } : { value: rows[0][0] };
}

const expected = (result) =>
  result instanceof RegExp ? { column: 'v', fault: expect.stringMatching(result) } : { value: result };

test("text arrives exactly, where DuckDB's own cast would change it", async () => {
  const workspace = await Workspace.open();
  for (const [type, text, result] of [
    ['INT', '1.5', /not a whole number/],
    ['INT', '0x10', /not a number/],
    ['INT', '1_000', /not a number/],
    ['INT', '2147483648', /range of INTEGER/],
    ['INT', ' 1.20e2 ', 120],
    ['DOUBLE', '1e400', /does not fit DOUBLE/],
    ['DECIMAL(20,3)', '12345678901234567.891', '12345678901234567.891'],
    ['DECIMAL(4,2)', '12345e-3', '12.35'],
    ['DATE', '19-02-11', /year has two digits/],
    ['DATE', '2021-02-29', /not a date/],
    ['DATE', '2020-01-01 10:00:00', /has a time of day/],
    ['VARCHAR(3)', 'abcd', /longer than VARCHAR\(3\)/],
    ['VARCHAR(3)', 'aéé', 'aéé'],
    ['TIMESTAMP', '2019-02-11T21:40+02:00', '2019-02-11 19:40:00'],
    ['TIMESTAMP', 'Mon, 11 Feb 2019 9:40:05 PM -0130', '2019-02-11 23:10:05'],
    ['TIMESTAMP', '1700000000', /Give its unit/],
    ['TIMESTAMP_NS', '2019-02-11T21:40:00.123456789+02:00', '2019-02-11 19:40:00.123456789'],
    ['TIMESTAMPTZ', '2019-02-11 21:40:00-05', '2019-02-12 02:40:00+00'],
    ['TIME', '10:00:00+02', /not a time/],
    ['TIME', '1:05 pm', '13:05:00'],
    ['BOOLEAN', 'No', false],
    ['UUID', 'nope', /not a valid UUID/],
    ["ENUM('a', 'b')", 'c', /not a valid ENUM/],
    ['INT NOT NULL', '', /NOT NULL/],
  ])
    expect.soft(await outcome(workspace, type, '$a', { a: text }), `${type} from ${text}`).toEqual(expected(result));
});

test('so does a computed value', async () => {
  const workspace = await Workspace.open();
  for (const [type, value, fields, result] of [
    ['INT', 'INT($a) / 2', { a: 3 }, /"1.5" is not an exact whole number/],
    ['INT', '$a / 2', { a: 4 }, 2],
    ['INT', '$a / 100', { a: 101 }, /"1.01" is not an exact whole number/],
    ['DECIMAL(10,2)', '$a / 10', { a: '1.15' }, '0.12'],
    ['DECIMAL(10,2)', '$a / $b', { a: -2, b: '0.3' }, '-6.67'],
    ['DECIMAL(38,0)', '$a / 1', '{"a":9007199254740993}', '9007199254740993'],
    ['DECIMAL(38,0)', 'DOUBLE($a)', '{"a":9007199254740993}', /does not fit/],
    ['DECIMAL(10,2)', '1 / $a', { a: 0 }, /division by zero/],
    ['DOUBLE', '$a % 10', '{"a":9007199254740993}', 3],
    ['DECIMAL(18,2)', '$a * (1 - $b) * (1 + $c) * $d * $d', { a: 100, b: 0.1, c: 0.2, d: 2 }, '432.00'],
    ['DECIMAL(10,2)', 'round($a, 2)', { a: 1.2345678901234 }, '1.23'],
    ['DOUBLE', 'round($a, $b)', { a: 1.26, b: 1 }, 1.3],
    ['BOOLEAN', 'ln($a) < -40', { a: 1e-20 }, true],
    ['VARCHAR', "'id-' || ($a + 1) || concat('/', $a * 0.5, '/', $a - 41)", { a: 41 }, 'id-42/20.5/0'],
    ['VARCHAR', 'substr($a, $b + 1, 2)', { a: 'abcd', b: 1 }, 'bc'],
    ['DATE', 'DATE($a) + ($b - 1)', { a: '2020-01-01', b: 3 }, '2020-01-03'],
    [
      'BOOLEAN',
      "$a < '2020-01-01 12:00:00' AND $b >= '2020-02-01' AND $c > '9'",
      { a: '2020-01-01T09:00:00', b: '13/03/2020', c: 10 },
      true,
    ],
    ['INT', 'list_max($a[])', { a: [9, 10] }, 10],
    ['INT[]', 'list_sort($a[])', { a: [9, 10, 2] }, [2, 9, 10]],
    ['DECIMAL(5,2)', 'list_sum($a[].p)', { a: [{ p: 0.1 }, { p: 0.2 }] }, '0.30'],
    [
      'BOOLEAN',
      "list_contains($a[], 3) AND 'x' NOT IN $b AND $c IN [1, 2] AND $c = ANY([2])",
      { a: ['3.0'], b: ['xy'], c: 2 },
      true,
    ],
    ['FLOAT[2]', '$a::FLOAT[2]', { a: [1, 2, 3] }, /has 3 elements, not 2/],
    ['VARCHAR', "TRIM(LEADING '0' FROM $a) || POSITION('7' IN $a)", { a: '0070' }, '703'],
    ['DATE', "coalesce(TRY(TO_DATE($a, 'yyyyMMdd')), TO_DATE($a, 'dd/MM/yyyy'))", { a: '01/02/2020' }, '2020-02-01'],
    ['INT', 'length(VARCHAR(uuid()))', {}, 36],
    ['BIGINT', 'epoch_ms($a)', { a: '19700101T000001Z' }, 1000],
    ['TIMESTAMP', "TO_TIMESTAMP($a) AT TIME ZONE 'America/New_York'", { a: 1_577_880_000 }, '2020-01-01 07:00:00'],
    ['TIMESTAMP', "$a AT TIME ZONE 'America/New_York'", { a: '2020-01-01 12:00' }, '2020-01-01 17:00:00'],
    ['TIMESTAMP', "$a AT TIME ZONE 'America/New_York'", { a: '2020-01-01T12:00:00-05:00' }, /has an offset/],
    ['DECIMAL(38,3)', "$a ->> 'x'", '{"a":{"x":12345678901234567.891}}', /has rounded a number/],
    ['DECIMAL(38,3)', "$a ->> 'x'", '{"a":{"x":1.50}}', '1.500'],
    ['BIGNUM', '$a', { a: 1.5 }, /not a valid BIGNUM/],
    ['VARIANT', '$a', { a: { b: 1 } }, { b: 1 }],
    ['DOUBLE', '1 / $a', { a: 0 }, /division by zero/],
    ['DOUBLE', 'IF($a = 0, NULL, 1 / $a)', { a: 0 }, null],
    ['DOUBLE', 'exp($a)', { a: 1000 }, /not a finite number/],
    ['INT', 'INT($a) * INT($a)', { a: 100_000 }, /Overflow in multiplication/],
    ['BIGINT', '$a * 100', { a: '12.34' }, 1234],
    ['BIGINT', '$a + 1', '{"a":9007199254740992}', '9007199254740993'],
    ['DECIMAL(10,2)', '$a * $b', { a: 0.1, b: 3 }, '0.30'],
    ['INT', 'CAST($a AS INT)', { a: '2.5' }, /not a whole number/],
    ['INT', 'TRY_CAST($a AS INT)', { a: '2.5' }, null],
    ['INT', 'coalesce($a, $b, -1)', { a: 5, b: 'bad' }, 5],
    ['INT', 'coalesce($a, $b, -1)', { b: 'bad' }, /"bad" is not a number/],
    ['INT', "nullif($a, 'n/a')", { a: 'n/a' }, null],
    ['VARCHAR', "CASE $a WHEN 1 THEN 'one' WHEN 2 THEN 'two' ELSE upper($b) END", { a: '2.0' }, 'two'],
    ['DOUBLE', 'round($a, 1)', { a: 1.26 }, 1.3],
    ['INT', 'greatest($a, $b)', { a: 9, b: 10 }, 10],
    ['INT', 'EXTRACT(year FROM $a)', { a: '2020-12-31T23:00:00-02:00' }, 2021],
    ['TIMESTAMP', '$a + INTERVAL 2 HOUR', { a: '2020-01-01' }, '2020-01-01 02:00:00'],
    ['DATE', 'DATE($a)', { a: '2020-01-01T23:00:00-02:00' }, '2020-01-02'],
    ['VARCHAR', "substring($a FROM 2 FOR 2) || '-' || string_split($a, 'c')[2]", { a: 'abcd' }, 'bc-d'],
    ['INT[]', 'list_transform($a[], lambda x: INT(x) * 2)', { a: [1, 2] }, [2, 4]],
    ['INT[]', 'list_transform($a[], lambda x: INT(x) * 2)', { a: [1, 2.5] }, /^"2.5" is not a whole number/],
    ['INT[]', "string_split($a, ';')", { a: '1;2.5' }, /"2.5" is not a whole number/],
    ['STRUCT(x INT, y DATE)', "{'x': $a, y: $b}", { a: 1, b: '2020-01-02' }, { x: 1, y: '2020-01-02' }],
    ['BOOLEAN', "$a BETWEEN 9 AND 11 AND $b NOT LIKE 'x%' AND $a NOT IN (1, 2)", { a: 10, b: 'y' }, true],
    ['DATE', "TO_DATE($a, 'yyyyMMdd', 'java')", { a: '2020111' }, /not a date in the pattern 'yyyyMMdd'/],
    ['DATE', "TO_DATE($a, 'DD-MON-YY')", { a: '05-sep-69' }, '2069-09-05'],
    ['TIMESTAMP', "TO_TIMESTAMP($a, 'yyyy-mm-dd hh24:mi:ss')", { a: '2020-03-04 15:06:07' }, '2020-03-04 15:06:07'],
    [
      'TIMESTAMP',
      "TO_TIMESTAMP($a, 'dd/MMM/yyyy:HH:mm:ss Z', 'java')",
      { a: '10/Oct/2000:13:55:36 -0700' },
      '2000-10-10 20:55:36',
    ],
    [
      'TIMESTAMP',
      "TO_TIMESTAMP($a, 'yyyy-MM-dd''T''hh:mm a', 'java')",
      { a: '2020-01-01T12:30 AM' },
      '2020-01-01 00:30:00',
    ],
    ['TIMESTAMP', 'TO_TIMESTAMP($a)', '{"a":1700000000.123456}', '2023-11-14 22:13:20.123456'],
    ['TIMESTAMP', 'TO_TIMESTAMP($a)', { a: 1_700_000_000_123 }, /another unit/],
    ['TIMESTAMP', 'TO_TIMESTAMP($a)', { a: '2020-01-01T00:00:00Z' }, '2020-01-01 00:00:00'],
    ['TIMESTAMP_NS', 'NANOS_TO_TIMESTAMP($a)', '{"a":1700000000123456789}', '2023-11-14 22:13:20.123456789'],
    ['TIMESTAMP', 'MILLIS_TO_TIMESTAMP($a)', { a: -1 }, '1969-12-31 23:59:59.999'],
    ['VARCHAR', "METADATA('pipeline_name') || e'\\t''; DROP TABLE t; --'", {}, "p\t'; DROP TABLE t; --"],
  ])
    expect.soft(await outcome(workspace, type, value, fields), `${type} from ${value}`).toEqual(expected(result));
});

describe('WHERE', () => {
  test('P4: an id above 2^53 is exact in the filter and in the table', async () => {
    const content = '{"id":9007199254740992}\n{"id":9007199254740993}\n{"id":5}\n';
    for (const id of ['$id', 'BIGINT($id)', 'id']) {
      const { rows } = await load({
        columns: 'id BIGINT',
        format: 'json',
        select: `$id WHERE ${id} > 9007199254740992`,
        content,
      });
      expect(rows).toEqual([['9007199254740993']]);
    }
  });

  test('a record that is filtered out is not judged, and the counts add up', async () => {
    const workspace = await Workspace.open();
    const content = 'keep,1\ndrop,bad\nkeep,bad\nkeep,-1\n,2\n';
    const { rows, errors } = await workspace.load({
      columns: 'v INT',
      format: 'csv',
      select: "$2 WHERE $1 = 'keep' AND $2 > 0",
      content,
    });
    expect(rows).toEqual([[1]]);
    expect(errors).toMatchObject([{ line: 3, column: null, message: 'in WHERE: "bad" is not a number' }]);
    expect(await workspace.status()).toMatchObject({
      records_processed: 5,
      records_loaded: 1,
      records_filtered: 3,
      records_failed: 1,
    });
  });

  test('a long chain of conditions is planned in good time', async () => {
    const conditions = Array.from({ length: 60 }, (_, n) => `length($1) + $2 <> ${n}`).join(' AND ');
    const { rows } = await load({
      columns: 'v VARCHAR',
      format: 'csv',
      select: `$1 WHERE ${conditions}`,
      content: 'a,5\nb,100\n',
    });
    expect(rows).toEqual([['b']]);
  });

  test('a guard on the left keeps the right from failing', async () => {
    const { rows, errors } = await load({
      columns: 'v INT',
      format: 'csv',
      select: '$1 WHERE $1 > 0 AND ln($1) > 1',
      content: '-1\n0\n3\n',
    });
    expect({ rows, errors }).toEqual({ rows: [[3]], errors: [] });
  });
});

test('a row that throws beside a volatile function is still isolated', async () => {
  const { rows, errors } = await load({
    columns: 'v VARCHAR',
    format: 'csv',
    select: "IF($1 = 'b', error('no b'), $1)",
    content: 'a\nb\nc\n',
  });
  expect(rows.flat()).toEqual(['a', 'c']);
  expect(errors).toMatchObject([{ line: 2, message: 'no b' }]);
});

test('a JSON number has a point, whatever DECIMAL_SEPARATOR says of strings', async () => {
  const content = '{"a":1.234,"b":[1.234,"1.234,5"]}\n';
  const { rows } = await load({
    columns: 'a DOUBLE, b DOUBLE[]',
    format: "json DECIMAL_SEPARATOR ','",
    select: '$a, $b',
    content,
  });
  expect(rows).toEqual([[1.234, [1.234, 1234.5]]]);
});

test('in a file with decimal commas, computed text is not read as if it had points', async () => {
  const content = '1.000;1000€\n2,5;2,5€\n1.234;1.234€\n';
  const select = "$1, replace($2, '€', '') WHERE $1 <> INT(length($2)) * 200 - 1";
  const { rows, errors } = await load({ columns: 'a DOUBLE, b DOUBLE', format: 'csv', select, content });
  expect(rows).toEqual([
    [1000, 1000],
    [2.5, 2.5],
  ]);
  expect(errors).toMatchObject([{ line: 3, message: expect.stringContaining('State DECIMAL_SEPARATOR') }]);
});
