import { gzipSync } from 'node:zlib';
import { expect, test } from 'vitest';
import { recordOf, writeAvro } from '../avro/write.ts';
import { staged, writeParquet } from './support.ts';

const TEXTS = "a VARCHAR DEFAULT 'd', b VARCHAR DEFAULT 'd', c VARCHAR DEFAULT 'd', n INT DEFAULT 7";
const EMPTIES = ',"",\\N,\n';
const KEYS = "a INT DEFAULT 7, b VARCHAR DEFAULT 'd'";

/** Each case is columns, format, content, and the rows or else the error. */
async function check(cases) {
  const w = await staged();
  for (const [columns, format, content, expected] of cases) {
    if (typeof content === 'function') await content(w.path('in/f'));
    else w.write('in/f', content);
    const copy = w.rows(
      `CREATE OR REPLACE TABLE t (${columns}); COPY INTO t FROM @s FILE_FORMAT = (TYPE = ${format}); FROM t`,
    );
    if (Array.isArray(expected)) expect(await copy, format).toEqual(expected);
    else await expect(copy, format).rejects.toThrow(expected);
  }
}

test("CSV and TSV follow Databend's options and defaults", () =>
  check([
    [
      TEXTS,
      'CSV',
      `${EMPTIES}"\\N", x ,"a""b",1`,
      [
        [null, '', null, null],
        ['\\N', ' x ', 'a"b', 1],
      ],
    ],
    [TEXTS, 'CSV', ',,,\r\n', [[null, null, null, null]]],
    [TEXTS, 'CSV EMPTY_FIELD_AS = STRING', EMPTIES, [['', '', null, null]]],
    [TEXTS, 'CSV EMPTY_FIELD_AS = FIELD_DEFAULT', EMPTIES, [['d', '', null, 7]]],
    [TEXTS, 'CSV QUOTED_EMPTY_FIELD_AS = NULL', EMPTIES, [[null, null, null, null]]],
    [TEXTS, 'CSV QUOTED_EMPTY_FIELD_AS = FIELD_DEFAULT', ',"",\\N,""\n', [[null, 'd', null, 7]]],
    [TEXTS, 'CSV EMPTY_FIELD_AS = STRING QUOTED_EMPTY_FIELD_AS = NULL', EMPTIES, [['', null, null, null]]],
    [TEXTS, "CSV NULL_DISPLAY = 'NA' ALLOW_QUOTED_NULLS = TRUE", 'NA,"NA",\\N,NA\n', [[null, null, '\\N', null]]],
    [TEXTS, 'CSV', 'a,b,c\n', /record 1.*fields/],
    [TEXTS, 'CSV', 'a,b,c,1,\n', /record 1.*fields/],
    [
      TEXTS,
      'CSV ERROR_ON_COLUMN_COUNT_MISMATCH = FALSE',
      'a,\na,b,c,1,2\n',
      [
        ['a', null, 'd', 7],
        ['a', 'b', 'c', 1],
      ],
    ],
    [KEYS, 'CSV', '1;x\n', /record 1/],
    [KEYS, 'CSV', '1.5,x\n', /column a.*1\.5/],
    [KEYS, String.raw`CSV FIELD_DELIMITER = '\t' RECORD_DELIMITER = '|' SKIP_HEADER = 1`, 'h\th|1\tx|', [[1, 'x']]],
    [KEYS, String.raw`CSV QUOTE = '\'' ESCAPE = '\\' TRIM_SPACE = TRUE`, String.raw` 1 ,'it\'s'`, [[1, "it's"]]],
    [KEYS, 'CSV COMPRESSION = GZIP', gzipSync('1,x\n'), [[1, 'x']]],
    [KEYS, "CSV ENCODING = 'latin1'", Buffer.from('1,é\n', 'latin1'), [[1, 'é']]],
    ['b BLOB', 'CSV', '6869\n', [['hi']]],
    ['b BLOB', 'CSV BINARY_FORMAT = BASE64', 'aGk=\n', [['hi']]],
    ['b BLOB', 'CSV', '6869\nzz\n', /record 2/],
    [TEXTS, 'TSV', '\t"a\\tb"\t\\N\t\n', [['d', '"a\tb"', null, 7]]],
  ]));

test('self-describing formats are matched by name, and a missing field is an error unless stated', () => {
  const lines = '{"a": 1, "b": null}\n{"B": "NA"}\n';
  const parquet = (path) => writeParquet(path, "SELECT 'x' AS B, 9 AS other");
  return check([
    [KEYS, 'NDJSON', lines, /record 2, column a: the record has no field a/],
    [
      KEYS,
      "NDJSON MISSING_FIELD_AS = NULL NULL_IF = ('NA')",
      lines,
      [
        [1, null],
        [null, null],
      ],
    ],
    [
      KEYS,
      'NDJSON MISSING_FIELD_AS = FIELD_DEFAULT',
      lines,
      [
        [1, null],
        [7, 'NA'],
      ],
    ],
    [
      KEYS,
      'NDJSON MISSING_FIELD_AS = NULL NULL_FIELD_AS = FIELD_DEFAULT',
      lines,
      [
        [1, 'd'],
        [null, 'NA'],
      ],
    ],
    [KEYS, 'PARQUET', parquet, /column a: the record has no field a/],
    [KEYS, 'PARQUET MISSING_FIELD_AS = FIELD_DEFAULT', parquet, [[7, 'x']]],
    [KEYS, 'PARQUET', 'not parquet, but long enough', /in\/f: /],
    [KEYS, 'AVRO', writeAvro(recordOf({ b: 'string', a: 'int' }), [{ a: 1, b: 'x' }]), [[1, 'x']]],
  ]);
});
