import { readFileSync } from 'node:fs';
import { expect, test } from 'vitest';
import { Workspace } from '../support/workspace.ts';

async function load(workspace, query, columns, select, change = (bytes) => bytes) {
  await workspace.sql(`COPY (${query}) TO 'made.parquet' (COMPRESSION 'uncompressed')`);
  const content = change(readFileSync(workspace.path('made.parquet')));
  return workspace.load({ columns, select, content, format: 'parquet' });
}

test('selectors into a JSON column give what they give in a JSON file', async () => {
  const documents = [
    '{"s": "a\\"b", "n": null, "l": ["p", null], "i": [1, "2"]}',
    '{"s": "a\\"b", "l": 5}',
    '{"s": "a\\"b", "i": [1234567890123456789.5]}',
  ];
  const { rows, errors } = await load(
    await Workspace.open(),
    `SELECT unnest([${documents.map((each) => `'${each}'`)}])::JSON AS v`,
    'a VARCHAR, b JSON, c VARCHAR, d VARCHAR, e VARCHAR[], f BIGINT',
    `$v.s, $v.s, upper($v.s), $v.n, $v.l, EXPLODE_OUTER($v.i) WHERE $v.s = 'a"b'`,
  );
  expect(rows).toEqual([1, 2].map((i) => ['a"b', '"a\\"b"', 'A"B', null, ['p', null], i]));
  expect(errors.map(({ message }) => message)).toEqual(['"5" is not an array', expect.stringContaining('has rounded')]);
});

test('expressions take a column that is missing, or has no type', async () => {
  const { rows } = await load(
    await Workspace.open(),
    'SELECT 1 AS id, NULL AS nothing, [] AS empty',
    'a BIGINT, b BIGINT, c VARCHAR, d INT, e INT, f VARCHAR',
    "epoch_ms($gone), epoch_ms($nothing), upper($nothing), len($empty), EXPLODE_OUTER($gone[]) + 1, concat($gone, 'x')",
  );
  expect(rows).toEqual([[null, null, null, 0, null, 'x']]);
});

test('the least 64-bit timestamp is -infinity', async () => {
  const { rows } = await load(
    await Workspace.open(),
    "SELECT time, {l: [time], m: MAP {1: time}} AS nested FROM (SELECT make_timestamp('0x0102030405060708'::BIGINT) AS time)",
    'a TIMESTAMP, b VARCHAR, c JSON',
    '$time, $time, $nested',
    (bytes) => Buffer.from(bytes.toString('hex').replaceAll('0807060504030201', '0000000000000080'), 'hex'),
  );
  expect(rows).toEqual([['-infinity', '-infinity', '{"l":["-infinity"],"m":{"1":"-infinity"}}']]);
});
