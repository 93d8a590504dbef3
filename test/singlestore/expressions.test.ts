import { expect, test } from 'vitest';
import { openRig } from './rig.ts';

const FIELDS = {
  s: 'Héllo',
  path: 'a.b.c',
  n: '7',
  ten: '10',
  x: '-2.567',
  zero: '0',
  empty: '',
  nothing: '\\N',
  at: '2024-03-05 14:07:09',
  j: '{"a": {"b/c": [10, "x", true, 0.1234567890123456789]}, "big": 9007199254740993, "s": "t"}',
};

/** What MySQL's manual gives for each, as text. */
const CASES = {
  "CONCAT(@s, '-', @n + 1, @n > 1)": 'Héllo-81',
  'CONCAT(@s, @nothing)': null,
  "CONCAT_WS('-', @s, @nothing, @empty)": 'Héllo-',
  "NULLIF(@empty, '')": null,
  'IFNULL(@nothing, "it\'s")': "it's",
  "IF(@n BETWEEN 1 AND 9 && @nothing IS NULL, 'a\\tb\\\\', 'no')": 'a\tb\\',
  'CASE @n WHEN 7 THEN TRUE ELSE FALSE END': '1',
  '@nothing <=> NULL': '1',
  '@n < @ten': '0',
  "@n IN ('7', '8') AND NOT @zero": '1',
  "'a_c' LIKE 'a\\_c' AND @path NOT LIKE 'a\\_b%'": '1',
  '@n / @zero': null,
  '@n DIV 2': '3',
  '@n MOD 4 + MOD(@n, 2)': '4',
  '5--3': '8',
  'LENGTH(@s) * 10 + CHAR_LENGTH(@s)': '65',
  'CONCAT(UCASE(LEFT(@s, 2)), RIGHT(@s, -1), LEFT(@s, -1), RIGHT(@s, 1))': 'HÉo',
  "CONCAT_WS('|', SUBSTRING(@s, 0), SUBSTRING(@s, -2), SUBSTR(@s, -9), MID(@s, 2, 2), SUBSTRING(@s FROM 2 FOR -1))":
    '|lo||él|',
  "CONCAT_WS('|', SUBSTRING_INDEX(@path, '.', 2), SUBSTRING_INDEX(@path, '.', -1), SUBSTRING_INDEX(@path, '.', 0), SUBSTRING_INDEX(@path, '.', -9))":
    'a.b|c||a.b.c',
  "CONCAT(TRIM('  a '), TRIM(LEADING '0' FROM '0070'), LPAD(@n, 3, '0'), REPLACE(@path, '.', ''))": 'a70007abc',
  "LOCATE('b', @path) + INSTR(@path, 'c') + POSITION('a' IN @path)": '9',
  "CONCAT_WS('|', ROUND(@x, 2), TRUNCATE(@x, 1), ABS(@x), FLOOR(@x), SQRT(@x))": '-2.57|-2.5|2.567|-3',
  'LOG(1) + POW(@n, 2) = 49': '1',
  '@x :> DECIMAL(5,1)': '-2.6',
  '@s !:> INT': null,
  '@s :> VARCHAR(2)': 'Hé',
  'CAST(@n AS UNSIGNED INTEGER) + CAST(@n AS SIGNED)': '14',
  "STR_TO_DATE('5/3/69', '%d/%m/%y')": '2069-03-05',
  "STR_TO_DATE('March 5, 2024 02:07:09 PM', '%M %e, %Y %r')": '2024-03-05 14:07:09',
  "STR_TO_DATE(@at, '%Y-%m-%d %H:%i:%s')": '2024-03-05 14:07:09',
  "DATE_FORMAT(@at, '%e %M %Y, %i%%')": '5 March 2024, 07%',
  'FROM_UNIXTIME(@n)': '1970-01-01 00:00:07',
  'UNIX_TIMESTAMP(@at)': '1709647629',
  'DATE(DATE_SUB(@at, INTERVAL @n DAY))': '2024-02-27',
  "DATEDIFF(@at, '2024-03-04 23:59:59') + YEAR(@at)": '2025',
  'NOW() <= NOW(6) AND CURRENT_DATE > DATE(@at)': '1',
  "JSON_EXTRACT_STRING(@j, 'a', 'b/c', 1)": 'x',
  "JSON_EXTRACT_BIGINT(@j, 'big') + JSON_EXTRACT_BIGINT(@j, 'a', 'b/c', 2)": '9007199254740994',
  "JSON_EXTRACT_DOUBLE(@j, 'a', 'b/c', 3)": '0.12345678901234568',
  "JSON_EXTRACT_JSON(@j, 's')": '"t"',
  "CONCAT(ISNULL(@nothing), @zero IS TRUE, @nothing IS NOT FALSE, LOWER(@s), RPAD(@n, 2, 'x'), CEIL(@x))":
    '101héllo7x-2',
  'CONCAT(LEFT(MD5(@empty), 4), LEFT(SHA1(@empty), 4))': 'd41dda39',
  "CONCAT(UNHEX('4869'), FROM_BASE64('IQ=='))": 'Hi!',
  "CONCAT_WS(' ', MONTH(@at), DAY(@at), HOUR(@at), MINUTE(@at), SECOND(@at))": '3 5 14 7 9',
  'DATE_ADD(TIMESTAMP(@at), INTERVAL 2 HOUR)': '2024-03-05 16:07:09',
  '@at + INTERVAL 1 MONTH': '2024-04-05 14:07:09',
  "CONCAT(@at, '.75') :> DATETIME": '2024-03-05 14:07:09',
  "STR_TO_DATE(CONCAT(@at, '.5'), '%Y-%m-%d %T.%f')": '2024-03-05 14:07:09.5',
  "STR_TO_DATE('20240305', '%Y%m%d')": '2024-03-05',
  '@J::$s': 't',
  '@j::a::%missing': null,
  "SUBSTRING_INDEX(pipeline_source_file(), '/', -2)": 'in/a.txt',
};

test("SET's functions and operators have MySQL's meanings", async () => {
  const { loadData } = await openRig();
  const expressions = Object.keys(CASES);
  const { rows, errors } = await loadData(
    expressions.map((_, index) => `c${index} VARCHAR`).join(),
    `(${Object.keys(FIELDS).map((name) => `@${name}`)}) SET ${expressions.map((text, index) => `c${index} = ${text}`)}`,
    `${Object.values(FIELDS).join('\t')}\n`,
  );
  expect(errors).toEqual([]);
  expect(Object.fromEntries(expressions.map((text, index) => [text, rows[0][index]]))).toEqual(CASES);
});

test('WHERE sees variables, and columns as SET leaves them', async () => {
  const { loadData } = await openRig();
  const clauses = "(a, @b) SET a = @b * 2, flag = @b > 2, d = DEFAULT WHERE a > 2 AND @b <> '4' # but; not 4\n";
  expect((await loadData('a INT, flag BOOLEAN, d INT DEFAULT 5', clauses, '9\t1\n0\t2\n0\t3\n0\t4\n')).rows).toEqual([
    [4, false, 5],
    [6, true, 5],
  ]);
});
