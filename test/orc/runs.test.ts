import fc from 'fast-check';
import { expect, test } from 'vitest';
import { unpackLzo } from '../../operators/extract/orc/streams/lzo.ts';
import { rowsOf } from './read.ts';
import { craft, varint, zigzag } from './write.ts';

const WIDTHS = [...Array.from({ length: 24 }, (_, code) => code + 1), 26, 28, 30, 32, 40, 48, 56, 64];
const widthFor = (values, least = 1) =>
  WIDTHS.find((width) => width >= least && values.every((value) => value >> BigInt(width) === 0n));

function pack(values, width) {
  const bits = values.map((value) => value.toString(2).padStart(width, '0')).join('');
  return (bits.match(/.{1,8}/g) ?? []).map((byte) => Number.parseInt(byte.padEnd(8, '0'), 2));
}

const header = (form, code, count) => [(form << 6) | (code << 1) | ((count - 1) >> 8), (count - 1) & 0xff];

/** Runs of version 2 in each form, as their bytes and values, for integers of so many bits. */
function runsOf(bits) {
  const upTo = (most) => fc.integer({ min: 1, max: most }).chain((size) => fc.bigInt(0n, 2n ** BigInt(size) - 1n));
  const signedUpTo = (most) =>
    fc.tuple(upTo(most), fc.boolean()).map(([size, isNegative]) => (isNegative ? ~size : size));
  const some = (most) =>
    fc.integer({ min: 1, max: most }).chain((size) => fc.array(upTo(size), { minLength: 1, maxLength: 40 }));

  const repeat = fc.tuple(signedUpTo(bits - 1), fc.nat(7)).map(([value, extra]) => {
    const bytes = Math.ceil(widthFor([zigzag(value)]) / 8);
    return [[((bytes - 1) << 3) | extra, ...pack([zigzag(value)], bytes * 8)], Array(extra + 3).fill(value)];
  });
  const direct = fc.tuple(some(bits), fc.constantFrom(...WIDTHS)).map(([stored, least]) => {
    const width = widthFor(stored, least);
    const values = stored.map((value) => (value >> 1n) ^ -(value & 1n));
    return [[...header(1, WIDTHS.indexOf(width), values.length), ...pack(stored, width)], values];
  });
  const steps = fc
    .tuple(signedUpTo(bits - 2), signedUpTo(bits - 12), fc.integer({ min: 1, max: 512 }))
    .map(([first, step, count]) => [
      [...header(3, 0, count), ...varint(zigzag(first)), ...varint(zigzag(step))],
      Array.from({ length: count }, (_, index) => first + step * BigInt(index)),
    ]);
  const deltas = fc.tuple(signedUpTo(bits - 2), signedUpTo(bits - 8), some(bits - 8)).map(([first, step, sizes]) => {
    const values = [first, first + step];
    for (const size of sizes) values.push(values.at(-1) + (step < 0n ? -size : size));
    const width = widthFor(sizes, 2);
    const start = [
      ...header(3, WIDTHS.indexOf(width), values.length),
      ...varint(zigzag(first)),
      ...varint(zigzag(step)),
    ];
    return [[...start, ...pack(sizes, width)], values];
  });
  const patched = fc
    .tuple(signedUpTo(bits - 2), some(bits - 2), fc.constantFrom(...WIDTHS.slice(5, -1)))
    .map(([base, all, width]) => {
      const offsets = all.slice(0, 31);
      const highs = offsets.map((offset) => offset >> BigInt(width));
      const places = [...highs.keys()].filter((index) => highs[index] > 0n);
      const patchWidth = widthFor(highs);
      const entries = places.map(
        (place, index) => (BigInt(place - (places[index - 1] ?? 0)) << BigInt(patchWidth)) | highs[place],
      );
      const bytes = [
        ...header(2, WIDTHS.indexOf(width), offsets.length),
        (7 << 5) | WIDTHS.indexOf(patchWidth),
        (4 << 5) | places.length,
        ...pack([base < 0n ? (1n << 63n) | -base : base], 64),
        ...pack(
          offsets.map((offset) => BigInt.asUintN(width, offset)),
          width,
        ),
        ...pack(entries, widthFor([], patchWidth + 5)),
      ];
      return [bytes, offsets.map((offset) => base + offset)];
    });
  return fc.array(fc.oneof(repeat, direct, steps, deltas, patched), { minLength: 1, maxLength: 8 });
}

test.each([
  ['bigint', 64],
  ['int', 32],
])('every form of run gives its %s values, wherever the chunks end', async (kind, bits) => {
  const property = fc.asyncProperty(runsOf(bits), fc.integer({ min: 20, max: 300 }), async (runs, chunkBytes) => {
    const values = runs.flatMap(([, each]) => each);
    const data = Buffer.from(runs.flatMap(([bytes]) => bytes));
    const rows = await rowsOf(craft(values.length, { n: { kind, isV2: true, data } }, { codec: 'zlib', chunkBytes }));
    expect(rows.map(({ n }) => n).join()).toBe(values.join());
  });
  await fc.assert(property, { seed: 4, numRuns: 300 });
});

test("the specification's examples decode, as the lengths of lists", async () => {
  const cases = [
    [false, '610007', Array(100).fill(7)],
    [false, '61ff64', Array.from({ length: 100 }, (_, index) => 100 - index)],
    [false, 'fb020306070b', [2, 3, 6, 7, 11]],
    [true, '0a2710', Array(5).fill(10_000)],
    [true, '5e035ca1ab1edeadbeef', [23_713, 43_806, 57_005, 48_879]],
    [true, 'c609020222424246', [2, 3, 5, 7, 11, 13, 17, 19, 23, 29]],
  ];
  for (const [isV2, hex, lengths] of cases) {
    const list = { kind: 'list', isV2, length: Buffer.from(hex, 'hex'), children: [{ kind: 'struct' }] };
    const rows = await rowsOf(craft(lengths.length, { list }));
    expect(rows.map((row) => row.list.length)).toEqual(lengths);
  }
});

test('LZO has literals, and matches of every form', () => {
  const literals = Buffer.from(Array.from({ length: 17_000 }, (_, index) => (index * index) >> 5));
  const expected = [...literals];
  const match = (bytes, distance, length, ...more) => {
    for (let left = length; left > 0; left--) expected.push(expected.at(-distance));
    expected.push(...more);
    return [...bytes, ...more];
  };
  const packed = Buffer.from([
    ...[0, ...Array(66).fill(0), 17_000 - 66 * 255 - 18, ...literals],
    ...match([0b0000_0101, 2], 2049 + 9, 3, 7),
    ...match([0b0000_1000, 1], 7, 2),
    ...match([0b1010_0010, 0], 1, 6, 8, 9),
    ...match([32, 0, 5, 0b0000_1000, 1], 67, 31 + 255 + 5 + 2),
    ...match([16 + 3, 0b0001_0000, 2], 16_384 + 132, 5),
    ...[17, 0, 0],
  ]);
  expect([...unpackLzo(packed, 20_000)]).toEqual(expected);
  expect(() => unpackLzo(packed, 17_100)).toThrow('more than');
  expect(() => unpackLzo(packed.subarray(0, -3), 20_000)).toThrow('cut short');
  expect(() => unpackLzo(Buffer.of(18, 1, 0b1000_0100, 0, 17, 0, 0), 100)).toThrow('before its start');
});
