import { readFileSync } from 'node:fs';
import fc from 'fast-check';
import { expect, test } from 'vitest';
import { UnreadableFile } from '../../src/core/errors.ts';
import { buffersOf } from '../../src/runtime/worker-messages.ts';
import { corpus } from '../support/corpus.ts';
import { partsOf, rowsOf } from './read.ts';
import {
  bits,
  bytes,
  column,
  craft,
  decimals,
  dictionary,
  list,
  map,
  struct,
  timestamps,
  unsigned,
  writeOrc,
} from './write.ts';

const ints = () => column('int', [1, 2, 3]);
const whole = craft(3, { a: ints() });
const nested = (depth) => (depth === 0 ? ints() : struct({ a: nested(depth - 1) }));
const named = (name) => [[{ kind: 'name', name }]];
const MEGABYTE_OF_ZEROS = Buffer.alloc(2 ** 20);

function hiveEvents(greatestOperation) {
  const names = ['operation', 'originalTransaction', 'bucket', 'rowId', 'currentTransaction', 'row'];
  const footer = { 7: [{}, { 2: { 2: greatestOperation * 2 } }] };
  return craft(3, Object.fromEntries(names.map((name) => [name, ints()])), { footer });
}

test.each([
  ['is not ORC', () => Buffer.from('id,name\n1,a\n')],
  ['cut short', () => whole.subarray(0, -4)],
  ['joined end to end', () => Buffer.concat([whole, whole])],
  ['version 2.0 is not supported', () => craft(3, { a: ints() }, { postScript: { 4: [2, 0] } })],
  ['unknown codec, number 9', () => craft(3, { a: ints() }, { postScript: { 2: 9 } })],
  ['footer is longer than the file', () => craft(3, { a: ints() }, { postScript: { 1: 2 ** 40 } })],
  ['counts 4 rows, and its stripes 3', () => craft(3, { a: ints() }, { footer: { 6: 4 } })],
  ['claims 1,099,511,627,776 rows', () => craft(2 ** 40, { a: ints() }, { codec: 'zlib' })],
  ['claims 1,000,000 rows', () => craft(1e6, {})],
  ['ends before its last value', () => craft(2 ** 24, { a: ints() }, { codec: 'zlib' })],
  ['more values than its stripe has rows', () => craft(2, { a: ints() })],
  ['not a tree', () => craft(3, {}, { footer: { 4: { 1: 10, 2: 0 } } })],
  ['nested more than 100 deep', () => craft(3, { a: nested(101) })],
  ['column a has a type that is not supported', () => craft(3, { a: { kind: 40 } })],
  ['a row takes more than 64 MiB', () => craft(1, { a: list([2 ** 31 - 1], ints()) })],
  ['a row takes more than 64 MiB', () => craft(1, { a: { kind: 'string', length: unsigned([2 ** 30]) } })],
  ['32 bits is out of range', () => craft(1, { a: list([2 ** 40], ints()) })],
  ['16 bits is out of range', () => craft(1, { a: column('smallint', [40_000]) })],
  ['a length is negative', () => craft(1, { a: list([-1], ints()) })],
  ['more entries than bytes', () => craft(1, { a: { ...dictionary(['x'], [0]), dictionarySize: 2 ** 31 } })],
  ['not in its dictionary', () => craft(1, { a: dictionary(['x'], [1]) })],
  ['a tag that its type lacks', () => craft(1, { a: { kind: 'union', data: bytes([1]), children: [ints()] } })],
  ['a column of DECIMAL(39,0)', () => craft(1, { a: decimals([[1, 0]], 39, 0) })],
  ['far more than 38 digits', () => craft(1, { a: decimals([[2n ** 500n, 0]], 38, 0) })],
  ['more than a second', () => craft(1, { a: timestamps([[0, 1e9]]) })],
  [
    'does not unpack',
    () =>
      craft(2 ** 17, { a: { kind: 'double', data: MEGABYTE_OF_ZEROS } }, { codec: 'zlib', postScript: { 3: 1000 } }),
  ],
  [
    'more than 512 MiB',
    () => craft(1, { a: { kind: 'string', dictionary: Buffer.alloc(2 ** 25), dictionarySize: 2 ** 25 } }),
  ],
  ['Hive ACID delta', () => hiveEvents(2)],
])('a file is refused: %s', async (reason, write) => {
  const error = await rowsOf(write()).catch((thrown) => thrown);
  expect(error).toBeInstanceOf(UnreadableFile);
  expect(error.message).toContain(reason);
});

test('an encrypted column is refused only when it is selected', async () => {
  const file = craft(3, { open: ints(), secret: struct({ code: ints() }) }, { footer: { 10: { 3: { 1: 3 } } } });
  await expect(rowsOf(file, named('secret'))).rejects.toThrow('column secret is encrypted');
  expect(await rowsOf(file, named('open'))).toHaveLength(3);
});

test('a Hive ACID file of inserts loads, and so do files with no rows', async () => {
  expect(await rowsOf(hiveEvents(0), named('row'))).toEqual([{ row: 1 }, { row: 2 }, { row: 3 }]);
  expect([await rowsOf(Buffer.alloc(0)), await rowsOf(writeOrc({ id: 'int' }, []))]).toEqual([[], []]);
});

const everyType = craft(3, {
  text: column('string', ['a', null, 'a value of more than twelve bytes, é']),
  words: list([2, 0, 1], dictionary(['short', 'an entry of more than twelve bytes'], [1, 0, 1])),
  pairs: map(
    [1, 2, 0],
    column('string', ['a', 'b', 'c']),
    decimals(
      [
        [1, 0],
        [10n ** 25n, 2],
        [-5, 1],
      ],
      30,
      2,
    ),
  ),
  either: {
    kind: 'union',
    data: bytes([0, 1, 0]),
    children: [
      timestamps([
        [1, 5],
        [-2e9, 5e8],
      ]),
      column('date', [-200_000]),
    ],
  },
  old: struct(
    {
      amount: decimals([
        [1, 1],
        [2, 5],
      ]),
      flag: { kind: 'boolean', data: bits([true, false]) },
    },
    { present: bits([true, false, true]) },
  ),
});

test('a file that is cut anywhere is refused', async () => {
  for (let length = 1; length < everyType.length; length++) {
    await expect(rowsOf(everyType.subarray(0, length)), `${length} bytes`).rejects.toThrow(UnreadableFile);
  }
});

/** A mutant is refused, or gives as many rows as the file had, in parts of a bounded size. */
async function checkMutants(file, numRuns, count) {
  const rows = await count(file);
  // Half of the changes are to the footers, which are a small part of a file.
  const place = fc.oneof(
    fc.nat(file.length - 1),
    fc.nat(Math.min(file.length, 400) - 1).map((back) => file.length - 1 - back),
  );
  const byte = fc.oneof(fc.nat(255), fc.constantFrom(0, 0x7f, 0x80, 0xff));
  const changes = fc.noBias(fc.array(fc.tuple(place, byte), { minLength: 1, maxLength: 3 }));
  const property = fc.asyncProperty(changes, async (some) => {
    const mutant = Buffer.from(file);
    for (const [at, value] of some) mutant[at] = value;
    const outcome = await count(mutant).catch((error) => error);
    if (!(outcome instanceof UnreadableFile)) expect(outcome).toBe(rows);
  });
  await fc.assert(property, { seed: 4, numRuns });
}

async function countRows(file) {
  let rows = 0;
  for await (const decoded of partsOf(file)) {
    expect(buffersOf({ decoded }).reduce((sum, { byteLength }) => sum + byteLength, 0)).toBeLessThan(8 * 2 ** 20);
    rows += decoded.records.count;
  }
  return rows;
}

test('mutants of every type are refused, or give valid vectors', () =>
  checkMutants(everyType, 2000, async (file) => (await rowsOf(file)).length));

test.for([
  'TestOrcFile.test1',
  'TestOrcFile.testUnionAndTimestamp',
  'TestOrcFile.testPredicatePushdown',
  'TestOrcFile.testSnappy',
  'TestVectorOrcFile.testLzo',
  'TestVectorOrcFile.testLz4',
  'TestVectorOrcFile.testZstd.0.12',
  'orc-file-11-format',
])('mutants of %s are refused, or give all its rows', (name, context) =>
  checkMutants(readFileSync(corpus(context, 'orc', `${name}.orc`)), 80, countRows),
);
