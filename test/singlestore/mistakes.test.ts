import { expect, test } from 'vitest';
import { optionNames } from '../../src/plan/option-names.ts';
import { isComplete, ScriptParser } from '../../src/sql/script.ts';

const parse = (text) => new ScriptParser(optionNames).parse(text);
const loading = (rest) => `CREATE PIPELINE p AS LOAD DATA ${rest}`;
const into = (rest) => `FS 'in/*' INTO TABLE t ${rest}`;

test.each([
  ["FS 'in/*' IGNORE INTO TABLE t", 'IGNORE, which alters'],
  ["FS 'in/*' INTO PROCEDURE load_it", 'INTO PROCEDURE is not supported'],
  ["FS 'in/*' WITH TRANSFORM ('a', '', '') INTO TABLE t", 'WITH TRANSFORM is not supported'],
  [
    into('(@a) SET a = @a ON DUPLICATE KEY UPDATE a = VALUES(a), b = a'),
    'a could mean its stored value or its new one',
  ],
  [into('STOP_ON_ERROR OFF'), 'STOP_ON_ERROR OFF'],
  ["GCS 'bucket' INTO TABLE t", 'S3, KAFKA or FS'],
  ["KAFKA 'host:9092' INTO TABLE t", 'brokers and a topic'],
  ["FS 'in/*'", 'INTO TABLE is missing'],
  [into('SKIP SOME ERRORS'), 'Expected SKIP ALL ERRORS or'],
  [into('BATCH_INTERVL 1'), 'Did you mean BATCH_INTERVAL?'],
  [into('FORMAT JSON FORMAT CSV'), 'FORMAT is given twice'],
  [into("FORMAT JSON FIELDS TERMINATED BY ','"), 'is for FORMAT CSV'],
  [into("FIELDS TERMINATED BY ''"), 'TERMINATED BY takes from 1'],
  [into('(a <- a)'), 'needs FORMAT JSON'],
  [into('FORMAT JSON (a <- a[0])'), 'The steps of a path are keys'],
  [into('(@name) SET a = @nmae'), 'has no @nmae. Did you mean @name?'],
  [into('(amount) WHERE amuont > 1'), 'No column amuont is loaded. Did you mean amount?'],
  [into('(a) SET b = a'), 'SET cannot read the column a'],
  [into('(@a) SET a = @a || @a'), 'Write OR, or CONCAT()'],
  [into('(@a) SET a = @a ^ 1'), 'The operator ^ is not supported'],
  [into('(@a) SET a = @a[1]'), 'This syntax is not supported'],
  [into('(@a) SET a = GREATEST(@a, 1)'), 'GREATEST is not supported'],
  [into('(@a) SET a = LOG(2, @a)'), 'LOG is not supported with these arguments'],
  [into("(@a) SET a = TRIM(BOTH 'ab' FROM @a)"), 'TRIM is not supported with these arguments'],
  [into("(@a) SET a = STR_TO_DATE(@a, '%U')"), '%U is not supported'],
  [into('(@a) SET a = @a :> VECTOR(3)'), 'A cast to VECTOR(3) is not supported'],
  [into('(@a) SET a ='), 'Expected an expression, but the statement ends'],
])('%s', (rest, message) => {
  expect(() => parse(loading(rest))).toThrow(message);
});

test.each([
  `S3 'b' CREDENTIALS '{"aws_secret_access_key": hunter2}'`,
  `S3 'b' CREDENTIALS '{"hunter2": "aws_secret_access_key"}'`,
  `S3 'b' CREDENTIALS '{"aws_secret_access_key": ["hunter2"]}'`,
  `S3 'b' CREDENTIALS '{"role_arn": "hunter2"}'`,
  `S3 'b' CONFIG '{"aws_secret_access_key": "hunter2"}'`,
  `S3 'b' CREDENTIALS '{"aws_secret_access_key": "a'hunter2'"}'`,
  `S3 's3://key:hunter2@b/path'`,
  `KAFKA 'b/t' CREDENTIALS '{"sasl.pasword": "hunter2"}'`,
  `FS 'in/*' CREDENTIALS '{"aws_secret_access_key": "hunter2"}'`,
])('a mistake near a secret is refused without showing it: %s', (source) => {
  expect(() => parse(loading(`${source} INTO TABLE t`))).toThrow(/^(?!.*hunter2)/is);
});

test("only this statement has MySQL's strings and comments, which decide where it ends", () => {
  const statement = String.raw`${loading(into(''))} FIELDS ENCLOSED BY '\'' TERMINATED BY ";\"" # it's; here
    LINES TERMINATED BY '\\'`;
  const [before, pipeline, after] = parse(`SELECT '\\'; ${statement}; SELECT '\\' AS "a;"`);
  expect([before.text, pipeline.text, after.text]).toEqual(["SELECT '\\'", statement, `SELECT '\\' AS "a;"`]);
  expect(Object.fromEntries(pipeline.spec.format.options.map(({ name, value }) => [name, value]))).toMatchObject({
    field_optionally_enclosed_by: "'",
    field_delimiter: ';"',
    record_delimiter: '\\',
  });
  expect(isComplete(`${loading("FS '\\';")}`)).toBe(false);
});

test('the head takes OR REPLACE, IF NOT EXISTS and a name in backticks with its database', () => {
  expect(
    parse(`CREATE OR REPLACE PIPELINE IF NOT EXISTS db.\`a\`\`b\` AS LOAD DATA S3 'b' BATCH_INTERVAL 0 INTO TABLE t`),
  ).toMatchObject([
    { orReplace: true, ifNotExists: true, pipeline: { database: 'db', name: 'a`b' }, spec: { mode: 'continuous' } },
  ]);
});
