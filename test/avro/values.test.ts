import { isUtf8 } from 'node:buffer';
import fc from 'fast-check';
import { expect, test } from 'vitest';
import { BIGINT, BLOB, BOOLEAN, DATE, JSON_TYPE, listType, TEXT, TIMESTAMP } from '../../src/core/column-type.ts';
import { named } from '../support/scan.ts';
import { readMessages } from './read.ts';
import { logical, long, recordOf, typeOf } from './write.ts';

const whole = (type = TEXT) => ({ path: [], type });
const longs = (...values) => Buffer.concat(values.map(long));
const sized = (bytes) => Buffer.concat([long(bytes.length), bytes]);
const hex = (text) => Buffer.from(text, 'hex');

/** One value's cell, or why it is rejected. */
async function read(schema, bytes, type = TEXT, options = undefined) {
  const [row] = await readMessages(schema, [bytes], [whole(type)], options);
  return typeof row === 'string' ? { rejected: row } : row[0];
}

test('every long is exact, with those that avsc flips or refuses', async () => {
  const edges = [-(2n ** 52n) - 1n, 2n ** 53n - 1n, 2n ** 53n + 1n, 2n ** 63n - 1n, -(2n ** 63n), 2n ** 27n];
  const values = [...edges, ...fc.sample(fc.bigInt(-(2n ** 63n), 2n ** 63n - 1n), { seed: 1, numRuns: 300 })];
  expect(await readMessages('long', values.map(long), [whole(), whole(BIGINT)])).toEqual(
    values.map((value) => [String(value), value]),
  );
});

test('a string loads exactly when it is UTF-8', async () => {
  const byte = fc.constantFrom(
    0x41,
    0x80,
    0x9f,
    0xa0,
    0xbf,
    0xc1,
    0xc2,
    0xdf,
    0xe0,
    0xe1,
    0xed,
    0xef,
    0xf0,
    0xf4,
    0xff,
  );
  const tails = fc.sample(fc.array(byte, { maxLength: 4 }), { seed: 2, numRuns: 5000 });
  const texts = tails.map((tail, index) => Buffer.concat([Buffer.alloc(index % 7, 'a'), Buffer.from(tail)]));
  // The byte that follows would complete a character that is cut short.
  const datums = texts.map((text) => Buffer.concat([sized(text), long(64)]));
  expect(await readMessages(recordOf({ s: 'string', n: 'int' }), datums, [named('s')])).toEqual(
    texts.map((text) => (isUtf8(text) ? [text.toString()] : '$s: a string is not valid UTF-8')),
  );
});

const fixed = (size, logicalType) => logical('fixed', logicalType, { name: 'F', size });
const UUID = hex('00112233445566778899aabbccddeeff');

test.each([
  ['a uuid on fixed', fixed(16, 'uuid'), UUID, '00112233-4455-6677-8899-aabbccddeeff'],
  ['a uuid of the wrong size', fixed(2, 'uuid'), hex('6162'), 'ab'],
  ['a duration', fixed(12, 'duration'), hex('0e00000003000000ffffffff'), '14 months 3 days 4294967295 milliseconds'],
  ['a big-decimal', logical('bytes', 'big-decimal'), sized(hex('04cfc706')), '-12.345'],
  ['a big-decimal with a negative scale', logical('bytes', 'big-decimal'), sized(hex('020703')), '700'],
  ['a time', logical('long', 'time-micros'), long(86_399_999_999), '23:59:59.999999'],
  ['the first day', logical('int', 'date'), long(-719_162), '0001-01-01'],
  [
    'the last instant',
    logical('long', 'timestamp-micros'),
    long(253_402_300_799_999_999n),
    '9999-12-31T23:59:59.999999Z',
  ],
  ['an unknown logical type', logical('int', 'furlongs'), long(7), '7'],
  ['a block with a negative count', { type: 'array', items: 'int' }, longs(-2, 2, 7, 8, 1, 9, 0), '[7,8,9]'],
  ['a branch whose index is padded', ['null', 'int'], hex('82000e'), '7'],
  ['a record that refers to itself', recordOf({ next: ['null', 'R'] }), longs(1, 0), '{"next":{"next":null}}'],
])('%s is read', async (_, schema, bytes, text) => {
  expect(await read(schema, bytes)).toBe(text);
});

test.each([
  ['a date past 9999', logical('int', 'date'), long(2_932_897), DATE, 'outside the years'],
  ['the greatest timestamp', logical('long', 'timestamp-millis'), long(2n ** 63n - 1n), TIMESTAMP, 'outside the years'],
  ['a negative time', logical('int', 'time-millis'), long(-1), TEXT, 'is negative'],
  ['an empty decimal', logical('bytes', 'decimal'), long(0), BIGINT, 'no digits'],
  ['a scale that is code', logical('bytes', 'decimal', { scale: '1);x(' }), sized(hex('01')), BIGINT, 'no digits'],
  ['a big-decimal with no scale', logical('bytes', 'big-decimal'), sized(hex('0207')), TEXT, 'not digits and a scale'],
  ['a number for a list', 'int', long(5), listType(TEXT), '5 is not an array'],
])('%s is rejected', async (_, schema, bytes, type, reason) => {
  expect((await read(schema, bytes, type)).rejected).toContain(reason);
});

test.each([
  ['an array of 2^40 nulls', { type: 'array', items: 'null' }, long(2 ** 40), 'take no bytes'],
  ['an array of 2^40 numbers', { type: 'array', items: 'int' }, long(2 ** 40), 'ends before'],
  ['a string of 2^40 bytes', 'string', long(2 ** 40), 'ends before'],
  ['a negative length', 'bytes', long(-1), 'is negative'],
  ['a number of 11 bytes', 'long', Buffer.alloc(11, 0xff), 'longer than 64 bits'],
  ['a number of 65 bits', 'long', hex('ffffffffffffffffff02'), 'longer than 64 bits'],
  ['a boolean of 2', 'boolean', hex('02'), 'neither 0 nor 1'],
  ['a branch that the union lacks', ['null', 'int'], long(2), 'no such member'],
  ['a symbol that the enum lacks', { type: 'enum', name: 'E', symbols: ['X'] }, long(-1), 'no such member'],
  ['records nested without end', recordOf({ next: ['null', 'N'] }, 'N'), Buffer.alloc(100_000, 2), 'nested deeper'],
])('%s is malformed, whether or not it is selected', async (_, schema, bytes, reason) => {
  for (const name of ['value', 'other']) {
    const [row] = await readMessages(recordOf({ value: schema }), [bytes], [named(name)]);
    expect(row).toMatch(new RegExp(`^not readable as Avro: .*${reason}`));
  }
});

test('a schema that makes 2^40 values of no bytes is skipped at once, and refused as text', async () => {
  let schema = recordOf({ ['x'.repeat(10_000)]: 'null' }, 'N0');
  for (let level = 1; level <= 40; level++) schema = recordOf({ a: schema, b: `N${level - 1}` }, `N${level}`);
  const outer = recordOf({ tree: schema, n: 'int' });
  expect(await readMessages(outer, [long(7)], [named('n')])).toEqual([['7']]);
  expect(await readMessages(outer, [long(7)], [named('tree')])).toEqual(['$tree: its text is longer than 64 MiB']);
});

test('a BLOB takes the bytes themselves, and under BYTES_AS hex their digits', async () => {
  const raw = hex('00ff5c2280');
  expect(await read('bytes', sized(raw), BLOB)).toEqual(raw);
  expect(await read(['null', fixed(16, 'uuid')], Buffer.concat([long(1), UUID]), BLOB)).toEqual(UUID);
  expect(await read('bytes', sized(raw), BLOB, { bytes_as: 'hex' })).toEqual(Buffer.from('00ff5c2280'));
  expect(await read(fixed(16, 'uuid'), UUID, TEXT, { bytes_as: 'hex' })).toBe(UUID.toString('hex'));
  expect((await read('bytes', sized(raw))).rejected).toContain('is not UTF-8');
});

test('only a selected value can reject its record', async () => {
  const schema = recordOf({ inner: recordOf({ raw: 'bytes', n: 'int' }, 'I'), map: { type: 'map', values: 'bytes' } });
  const raw = hex('ff');
  const datum = typeOf(schema).toBuffer({ inner: { raw, n: 1 }, map: { bad: raw, good: Buffer.from('a') } });
  expect(await readMessages(schema, [datum], [named('inner.n'), named('map.good')])).toEqual([['1', 'a']]);
});

test('a path that holds a null is present, and one that is not there is not', async () => {
  const schema = recordOf({ a: ['null', recordOf({ b: 'null' }, 'I')] });
  const fields = ['a', 'a.b', 'c'].map((path) => ({ ...named(path, BOOLEAN), isPresence: true }));
  expect(await readMessages(schema, [long(0), long(1)], fields)).toEqual([
    [true, null, null],
    [true, true, null],
  ]);
});

test('names that the specification forbids are read, and stay text', async () => {
  const code = '"]);throw 1;//';
  const symbols = ['in progress', 'constructor'];
  const schema = recordOf({ Größe: 'int', [code]: { type: 'enum', name: 'E', symbols }, _hex_61: 'int' }, '');
  const [[size, symbol, json]] = await readMessages(
    schema,
    [longs(1, 0, 2)],
    [named('größe'), named(code), whole(JSON_TYPE)],
  );
  expect([size, symbol, JSON.parse(json)]).toEqual([
    '1',
    'in progress',
    { Größe: 1, [code]: 'in progress', _hex_61: 2 },
  ]);
});

test('a record too wide to compile, and a path too deep, are read the general way', async () => {
  const names = Array.from({ length: 4500 }, (_, index) => `f${index}`);
  const wide = recordOf(Object.fromEntries(names.map((name) => [name, 'int'])));
  expect(await readMessages(wide, [longs(...names.keys())], [named('f4499')])).toEqual([['4499']]);
  const chain = recordOf({ n: 'int', next: ['null', 'R'] });
  const datum = longs(...Array.from({ length: 20 }, (_, level) => [level, Number(level < 19)]).flat());
  expect(await readMessages(chain, [datum], [named(`${'next.'.repeat(15)}n`)])).toEqual([['15']]);
});
