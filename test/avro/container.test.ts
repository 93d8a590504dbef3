import { deflateRawSync, deflateSync } from 'node:zlib';
import fc from 'fast-check';
import { expect, test } from 'vitest';
import { avro } from '../../operators/extract/avro/format.ts';
import { INTEGER, listType, TEXT } from '../../src/core/column-type.ts';
import { PACKERS } from '../support/packers.ts';
import { named } from '../support/scan.ts';
import { fileOf, OPTIONS, readFile, rowsOf } from './read.ts';
import { blockOf, CODECS, containerOf, headerOf, logical, long, recordOf, typeOf, writeAvro } from './write.ts';

const MIB = 1024 * 1024;
const SCHEMA = recordOf({ n: 'int', note: 'string' });
const N = [named('n', INTEGER)];
const TYPE = typeOf(SCHEMA);

const datumsOf = (count, length = 3) =>
  Array.from({ length: count }, (_, n) => TYPE.toBuffer({ n, note: 'x'.repeat(length) }));
const numbers = (count) => Array.from({ length: count }, (_, n) => [n]);
const fileWith = (codec, ...blocks) => Buffer.concat([headerOf(SCHEMA, codec), ...blocks]);

async function groupsOf(file) {
  const groups = [];
  for await (const group of avro.container.listGroups(file, OPTIONS, [])) groups.push(group);
  return groups;
}

test.each(CODECS)('the codec %s is read', async (codec) => {
  const file = containerOf(SCHEMA, datumsOf(500), { codec, blockBytes: 300 });
  expect(await readFile(file, N)).toMatchObject({ rows: numbers(500), damage: undefined });
});

test.each([10_000, 700_000, 3 * MIB])(
  'groups are whole blocks of %i bytes, whenever they are loaded',
  async (blockBytes) => {
    const content = containerOf(SCHEMA, datumsOf(5000, 1000), { blockBytes });
    const { rows, groups } = await readFile(content, N);
    expect(rows).toEqual(numbers(5000));
    expect(groups.length).toBeGreaterThan(1);
    for (const { size } of groups) expect(size).toBeLessThan(Math.max(MIB, blockBytes) + 2000);

    const late = await groupsOf(fileOf(content));
    expect(late).toMatchObject(groups);
    const pieces = await Promise.all(late.map(async (group) => (await group.load()).bytes));
    expect(Buffer.concat([headerOf(SCHEMA), ...pieces]).equals(content)).toBe(true);

    const file = fileOf(content);
    for await (const group of avro.container.listGroups(file, OPTIONS, [])) await group.load();
    expect(file.bytesRead).toBeLessThan(content.length + 1.1 * MIB);
  },
);

test('the codec bzip2 is read, and its checksum is checked', async (context) => {
  const { reason, pack } = PACKERS.bzip2;
  context.skip(Boolean(reason), reason);
  const content = fileWith('bzip2', blockOf(40_000, pack(Buffer.concat(datumsOf(40_000)))));
  expect((await readFile(content, N)).rows.join()).toBe(numbers(40_000).join());
  expect(await readFile(flipped(content, -20), N)).toMatchObject({ rows: [], damage: expect.any(String) });
});

test("a deflate block may end with part of zlib's checksum", async () => {
  const block = blockOf(1, deflateSync(datumsOf(1)[0]).subarray(2, -1));
  expect(await readFile(fileWith('deflate', block), N)).toMatchObject({ rows: [[0]], damage: undefined });
});

test('groups of two schemas are decoded in turns, and each record keeps its bytes and its schema', async () => {
  const decode = await avro.container.createDecoder(OPTIONS, N);
  const count = 140_000;
  const schemas = [recordOf({ n: 'int' }), recordOf({ gap: 'null', N: 'long' })];
  const datums = numbers(count).map(([n]) => long(n));
  const files = schemas.map((schema) => containerOf(schema, datums, { blockBytes: MIB }));
  const streams = await Promise.all(files.map(async (file) => decode(await (await groupsOf(fileOf(file)))[0].load())));
  const steps = [[], []];
  for (const turn of [0, 1, 0, 1]) steps[turn].push((await streams[turn].next()).value);
  for (const [turn, taken] of steps.entries()) {
    expect((await streams[turn].next()).done).toBe(true);
    expect(taken.flatMap(({ records }) => rowsOf(records, N)).join()).toBe(numbers(count).join());
    const { bytes, starts, ends, context } = taken[1].originals;
    expect(Buffer.from(bytes.subarray(starts.at(-1), ends.at(-1)))).toEqual(datums.at(-1));
    expect(JSON.parse(context.schema)).toEqual(schemas[turn]);
  }
});

test('more schemas than are kept compiled are read, again and again', async () => {
  const decoder = avro.container.createDecoder(OPTIONS, N);
  for (let turn = 0; turn < 80; turn++) {
    const file = containerOf(recordOf({ [`f${turn % 40}`]: 'null', n: 'int' }), [long(turn)]);
    expect((await readFile(file, N, decoder)).rows).toEqual([[turn]]);
  }
});

test('a step is a few MiB, however much a group unpacks to or its text comes to', async () => {
  const packed = await readFile(containerOf(SCHEMA, datumsOf(2000, 10_000), { codec: 'deflate' }), N);
  expect([packed.groups.length, packed.steps, packed.rows.length]).toEqual([1, 5, 2000]);
  const wordy = recordOf({ e: { type: 'enum', name: 'E', symbols: ['X'.repeat(100_000)] } });
  expect((await readFile(containerOf(wordy, Array(200).fill(long(0))), [named('e')])).steps).toBe(2);
});

test('a file with no records, with empty blocks, or with a long header loads', async () => {
  const empty = blockOf(0, deflateRawSync(Buffer.alloc(0)));
  expect(await readFile(fileWith('null'), N)).toMatchObject({ rows: [], damage: undefined });
  expect(await readFile(fileWith('deflate', empty), N)).toMatchObject({ rows: [], damage: undefined });
  const between = fileWith('deflate', empty, blockOf(1, deflateRawSync(datumsOf(1)[0])), empty);
  expect(await readFile(between, N)).toMatchObject({ rows: [[0]], damage: undefined });
  expect((await readFile(containerOf({ ...SCHEMA, doc: 'x'.repeat(MIB) }, datumsOf(1)), N)).rows).toEqual([[0]]);
});

test('a file that is cut anywhere but between blocks is damaged, after its whole blocks', async () => {
  const datums = datumsOf(4);
  const ends = [0, 1, 2, 3, 4].map((count) => containerOf(SCHEMA, datums.slice(0, count), { blockBytes: 1 }).length);
  const content = containerOf(SCHEMA, datums, { blockBytes: 1 });
  for (let length = 0; length <= content.length; length++) {
    const { rows, damage } = await readFile(content.subarray(0, length), N);
    expect(rows).toEqual(numbers(ends.slice(1).filter((end) => end <= length).length));
    expect(damage).toEqual(ends.includes(length) ? undefined : expect.stringContaining('may be cut short'));
  }
});

const TWO = Buffer.concat(datumsOf(2));
const flipped = (bytes, at) => bytes.map((byte, index) => (index === bytes.length + at ? byte ^ 1 : byte));

test.each([
  ['text', Buffer.from('a,b\n1,2\n'), 'not an Avro object container'],
  ['the codec xz', fileWith('xz'), 'codec is "xz"'],
  ['a schema that is not one', containerOf({ type: 'thing' }, [TWO]), 'not an Avro schema'],
  ['no schema', Buffer.concat([Buffer.from('Obj\x01'), Buffer.alloc(17)]), 'it has no schema'],
  ['an endless header', Buffer.concat([Buffer.from('Obj\x01\x02'), long(2 ** 40), Buffer.alloc(17 * MIB)]), '16 MiB'],
  ['a wrong sync marker', flipped(fileWith('null', blockOf(2, TWO)), -1), 'sync marker'],
  ['a wrong checksum', flipped(containerOf(SCHEMA, datumsOf(2), { codec: 'snappy' }), -17), 'checksum is wrong'],
  ['a count that is too high', fileWith('null', blockOf(3, TWO)), 'ends before'],
  ['a count that is too low', fileWith('null', blockOf(1, TWO)), 'left over'],
  ['a count of none', fileWith('null', blockOf(0, TWO)), 'left over'],
  ['a negative count', fileWith('null', blockOf(-2, TWO)), 'impossible'],
  ['2^27 records of no bytes', Buffer.concat([headerOf('null'), blockOf(2 ** 27, Buffer.alloc(0))]), 'can hold'],
  ['a size of 2^40', fileWith('null', long(1), long(2 ** 40), TWO), 'larger than 256 MiB'],
  ['a block that claims 1 GiB', fileWith('snappy', blockOf(1, Buffer.from('80808080040000000000', 'hex'))), '256 MiB'],
])('a file with %s is unreadable', async (_, content, message) => {
  expect(await readFile(content, N)).toMatchObject({ rows: [], damage: expect.stringContaining(message) });
});

test('no record is given of a damaged block that is larger than a step, and the decoder is fit for the next file', async () => {
  const decoder = avro.container.createDecoder(OPTIONS, N);
  const file = fileWith('null', blockOf(5001, Buffer.concat(datumsOf(5000, 1000))));
  expect(await readFile(file, N, decoder)).toMatchObject({ rows: [], damage: expect.stringContaining('ends before') });
  expect((await readFile(containerOf(SCHEMA, datumsOf(2)), N, decoder)).rows).toEqual(numbers(2));
});

test.each(CODECS)('a mutated %s file is unreadable, or has all its rows', async (codec) => {
  const schema = recordOf({
    n: 'int',
    note: ['null', 'string'],
    at: logical('long', 'timestamp-micros'),
    tags: { type: 'array', items: 'string' },
    map: { type: 'map', values: ['null', 'double', 'R'] },
  });
  const fields = [...N, named('note'), named('at'), named('tags', listType(TEXT)), named('map.k'), named('map')];
  const records = numbers(30).map(([n]) => ({
    n,
    note: n % 3 ? `é${n}` : null,
    at: n * 1e13,
    tags: ['a', `${n}`],
    map: { k: n / 3 },
  }));
  const content = writeAvro(schema, records, { codec, blockBytes: 200 });
  const decoder = avro.container.createDecoder(OPTIONS, fields);
  const { rows: right } = await readFile(content, fields, decoder);
  const edit = fc.tuple(
    fc.noBias(fc.nat(content.length - 1)),
    fc.oneof(fc.nat(255), fc.constant(255)),
    fc.constantFrom(1, 1, 9),
  );
  let damaged = 0;
  for (const edits of fc.sample(fc.array(edit, { minLength: 1, maxLength: 2 }), { seed: 3, numRuns: 600 })) {
    const mutated = Buffer.from(content);
    for (const [at, byte, length] of edits) mutated.fill(byte, at, Math.min(at + length, content.length));
    const { rows, damage } = await readFile(mutated, fields, decoder);
    if (damage) damaged++;
    else expect(rows).toHaveLength(30);
    // Only snappy's blocks have a checksum, and no codec's header has.
    const isChecked = codec === 'snappy' && edits.every(([at]) => at >= headerOf(schema, codec).length);
    if (isChecked) expect(rows).toEqual(right.slice(0, rows.length));
  }
  expect(damaged).toBeGreaterThan(300);
});
