import { expect, test } from 'vitest';
import { formatOfHead } from '../../src/plan/recognize.ts';
import { Workspace } from '../support/workspace.ts';

const pipeline = (rest, head = "SOURCE FILESYSTEM PREFIX 'in' EXTRACT FORMAT csv") =>
  `CREATE PIPELINE p\n${head}\n${rest}`;

const MISTAKES = [
  [
    pipeline('INTO t SELECT $1 AS id', "SOURCE FILESYSTEM PREFX 'in' EXTRACT FORMAT csv"),
    'line 2, column 19: FILESYSTEM has no option PREFX. Did you mean PREFIX?',
  ],
  [
    pipeline('INTO t SELECT $1 AS id', "SOURCE FILESYSTEM PREFIX 'in' EXTRACT FORMAT csv NUM_HEADER_LINES 'one'"),
    'line 2, column 50: NUM_HEADER_LINES takes a whole number.',
  ],
  [
    pipeline('INTO t SELECT $1 AS id', "SOURCE FILESYSTEM PREFIX 'in' EXTRACT FORMAT jsn"),
    'line 2, column 46: There is no format jsn. Did you mean json?',
  ],
  [
    pipeline('INTO t SELECT $1 AS id', "SOURCE FILESYSTEM PREFIX 'in' EXTRAKT FORMAT csv"),
    'line 2, column 31: Unexpected EXTRAKT. Did you mean EXTRACT?',
  ],
  [
    pipeline('INTO t SELECT $1 AS id', "SOURCE FILESYSTEM PREFIX 'in' ON FILE CHANGE ignore EXTRACT FORMAT csv"),
    "ON FILE CHANGE takes 'hold' or 'append'",
  ],
  [
    pipeline('INTO t SELECT $1 AS id', "SOURCE FILESYSTEM PREFIX 'in' EXTRACT FORMAT csv FIELD_DELIMITER '\\t'"),
    "Write e'\\t'",
  ],
  [pipeline('INTO tt SELECT $1 AS id'), 'line 3, column 6: There is no table tt to load. Did you mean t?'],
  [
    pipeline('INTO t SELECT $1 AS id, $2 AS dya'),
    'line 3, column 31: public.t has no column dya to load. Did you mean day?',
  ],
  [pipeline('INTO t SELECT $1 AS id, $2 AS id'), 'Column id is given twice.'],
  [pipeline('INTO t SELECT $2 AS day'), 'Column id of public.t is NOT NULL and has no default'],
  [
    pipeline("INTO t SELECT $1 AS id, TO_DAT($2, 'yyyy') AS day"),
    'line 3, column 25: There is no function to_dat. Did you mean TO_DATE?',
  ],
  [pipeline('INTO t SELECT lenght($1) AS id'), 'Did you mean length?'],
  [pipeline("INTO t SELECT $1 AS id, TO_DATE($2, 'YYYY-MM-dd', 'java') AS day"), 'The year is yyyy.'],
  [pipeline("INTO t SELECT $1 AS id, METADATA('filenam') AS day"), 'Did you mean filename?'],
  [pipeline('INTO t SELECT $1 AS id, INT($2) AS day'), 'line 3, column 25: INTEGER does not convert to DATE.'],
  [pipeline("INTO t SELECT 'x' AS id"), '"x" is not a number'],
  [pipeline('INTO t SELECT sum(INT($1)) AS id'), 'aggregate'],
  [pipeline('INTO t SELECT $id'), '$id selects by name, which needs the HEADER option.'],
  [pipeline('INTO t SELECT id AS id'), 'A field is written $id'],
  [pipeline('INTO t SELECT $1 AS id WHERE $1 < $2'), 'Both sides of < are untyped'],
  [pipeline('INTO t SELECT $1 AS id WHERE coalesce($1, $3) < $2'), 'Both sides of < are untyped'],
  [pipeline('INTO t SELECT $1 AS id WHERE $1 IN (SELECT 1)'), 'cannot use a subquery'],
  [pipeline('INTO t SELECT row_number() OVER () AS id'), 'cannot use a window'],
  [pipeline('INTO t SELECT $1 AS id WHERE random() < 0.5'), 'WHERE must give one answer'],
  [pipeline('INTO t SELECT $1 + AS id'), 'line 3, column 20: Expected an expression, but found AS.'],
  [pipeline('INTO t SELEC $1 AS id'), 'line 3, column 8: Expected SELECT, but found SELEC. Did you mean SELECT?'],
  ['CREATE CONTINUOS PIPELINE p', 'Did you mean CONTINUOUS?'],
  ['CREATE PIPLINE p', 'Did you mean PIPELINE?'],
  ['START PIPELINE nope', 'line 1, column 16: There is no pipeline nope.'],
  ["SELECT 1;\nSELECT 'é',\n  nope FROM t", 'line 3, column 3: Referenced column "nope" not found'],
  ["SELECT 1;\nSELECT 'open", "line 2, column 8: This ' is never closed."],
];

test('each mistake is named, and creates no pipeline', async () => {
  const workspace = await Workspace.open();
  await workspace.sql('CREATE TABLE t (id INT NOT NULL, day DATE)');
  for (const [text, message] of MISTAKES) {
    await expect(workspace.sql(text), text).rejects.toThrow(message);
    expect(await workspace.sql('SHOW PIPELINES'), text).toEqual([]);
  }
});

test('JSON that starts with a comment is named as such, whatever ends its lines', () => {
  for (const end of ['\n', '\r\n'])
    expect(() => formatOfHead(Buffer.from(`// orders${end}{"a": 1}${end}`))).toThrow('starts with a comment');
});
