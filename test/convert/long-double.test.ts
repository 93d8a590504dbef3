import fc from 'fast-check';
import { expect, test } from 'vitest';
import { longDouble } from '../../operators/extract/columns/long-double.ts';

const read = (digits, places) => longDouble(Buffer.from(digits), 0, digits.length, places);

/** The 22 digits nearest to halfway between a double from 1 to 2 and the next, and their neighbours. */
const nearTies = fc
  .tuple(fc.bigInt(2n ** 52n, 2n ** 53n), fc.bigInt(-1n, 1n))
  .map(([mantissa, step]) => [String(((mantissa * 2n + 1n) * 10n ** 21n) / 2n ** 53n + step), 21]);
const anyDigits = fc.tuple(fc.bigInt(0n, 10n ** 22n).map(String), fc.integer({ min: 0, max: 22 }));
const printed = fc.tuple(fc.bigInt(10n ** 16n, 10n ** 17n).map(String), fc.integer({ min: 0, max: 22 }));

test('a number of many digits is the double that Number gives, or is left to it', () => {
  const cases = fc.sample(fc.oneof(nearTies, anyDigits, printed), { seed: 7, numRuns: 30_000 });
  const answered = cases.filter(([digits, places]) => !Number.isNaN(read(digits, places)));
  expect(answered.filter(([digits, places]) => read(digits, places) !== Number(`${digits}e-${places}`))).toEqual([]);
  expect(answered.length).toBeGreaterThan(cases.length * 0.9);
});

test('an exact tie is left to Number', () => {
  expect(read('9007199254740993', 0)).toBeNaN();
});
