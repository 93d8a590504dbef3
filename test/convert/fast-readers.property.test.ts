import fc from 'fast-check';
import { expect, test } from 'vitest';
import { Workspace } from '../support/workspace.ts';

const SEED = 20_240_103;
const digits = (min, max) =>
  fc.string({ unit: fc.constantFrom(...'00123456789'), minLength: min, maxLength: max, size: 'max' });
const joined = (...parts) => fc.tuple(...parts).map((texts) => texts.join(''));
const maybe = (part) => fc.oneof(fc.constant(''), part);
const one = (...texts) => fc.constantFrom(...texts);
const padded = (min, max, width = 2) => fc.integer({ min, max }).map((value) => String(value).padStart(width, '0'));

const edges = [7n, 8n, 15n, 16n, 31n, 32n, 53n, 63n, 64n].flatMap((bits) =>
  [-1n, 0n, 1n].flatMap((step) => [`${2n ** bits + step}`, `-${2n ** bits + step}`]),
);
const numbers = fc.oneof(
  joined(one('', '', '-', '+'), digits(1, 4), maybe(joined(one('.'), digits(0, 4)))),
  joined(
    one('', '-'),
    digits(0, 21),
    maybe(joined(one('.'), digits(0, 24))),
    maybe(joined(one('e', 'E'), one('', '-', '+'), digits(1, 2))),
  ),
  joined(one('', '-'), digits(1, 20)),
  one(
    ...edges,
    '1e400',
    '1e-400',
    '3.4028235e38',
    '3.4028236e38',
    '16777217',
    '1.00000005960464477539062500000001',
    '0x10',
    '1_000',
    ' 5',
    '-',
    '.',
    'NaN',
    '-0',
  ),
);
const year = fc.oneof(padded(0, 9999, 4), padded(1960, 2040, 4), one('1600', '1677', '1900', '2000', '2262', '9999'));
const clock = joined(padded(0, 24), one(':'), padded(0, 60), one(':'), padded(0, 60));
const instants = joined(
  year,
  one('-'),
  padded(0, 13),
  one('-'),
  fc.oneof(padded(0, 32), padded(28, 31)),
  maybe(
    joined(
      one('T', ' '),
      clock,
      maybe(joined(one('.'), digits(0, 10))),
      maybe(fc.oneof(one('Z'), joined(one('+', '-'), padded(0, 19), one(':', ''), one('00', '30', '45', '60')))),
    ),
  ),
);

/** Loads each text twice: as a bare field, through its fast reader, and as a computed one, through SQL alone. */
async function loadBothWays(texts, type, wrap = (value) => value, options = '') {
  const workspace = await Workspace.open();
  const content = texts.map((text, index) => `${index}\t${text}\n`).join('');
  const outcomes = [];
  for (const value of ['$2', "$2 || ''"]) {
    const format = `csv FIELD_DELIMITER e'\\t' ${options}`;
    const { errors } = await workspace.load({
      columns: `id INT, v ${type}`,
      format,
      select: `$1, ${wrap(value)}`,
      content,
    });
    const outcome = texts.map((text) => ({ text }));
    for (const { id, v } of await workspace.sql('SELECT id, v::VARCHAR AS v FROM t')) outcome[id].value = v;
    for (const { line, message } of errors) outcome[line - 1].fault = message;
    outcomes.push(outcome);
  }
  expect(outcomes[0]).toEqual(outcomes[1]);
  expect(outcomes[0].filter(({ value }) => value).length).toBeGreaterThan(texts.length / 50);
  expect(outcomes[0].some(({ fault }) => fault)).toBe(true);
  return outcomes[0];
}

const sample = (arbitrary) => fc.sample(arbitrary, { seed: SEED, numRuns: 2500 });

/** The number in `text` times 10^scale, rounded half away from zero, and whether that was exact. */
function scaled(text, scale) {
  const [, sign, whole, fraction = '', exponent = '0'] =
    /^ ?([-+]?)(?=\.?\d)(\d*)(?:\.(\d*))?(?:e([-+]?\d+))?$/i.exec(text) ?? [];
  if (sign === undefined) return undefined;
  const shift = Number(exponent) - fraction.length + scale;
  const [numerator, divisor] = [
    BigInt(whole + fraction) * 10n ** BigInt(Math.max(shift, 0)),
    10n ** BigInt(Math.max(-shift, 0)),
  ];
  return {
    units: ((numerator * 2n + divisor) / (divisor * 2n)) * (sign === '-' ? -1n : 1n),
    isExact: numerator % divisor === 0n,
  };
}

test.each([
  ['TINYINT', -(2n ** 7n), 2n ** 7n],
  ['USMALLINT', 0n, 2n ** 16n],
  ['INTEGER', -(2n ** 31n), 2n ** 31n],
  ['UINTEGER', 0n, 2n ** 32n],
  ['BIGINT', -(2n ** 63n), 2n ** 63n],
  ['UBIGINT', 0n, 2n ** 64n],
  ['HUGEINT', -(2n ** 127n), 2n ** 127n],
])('%s: the fast reader, the strict conversion and exact arithmetic agree', async (type, least, beyond) => {
  for (const { text, value } of await loadBothWays(sample(numbers), type, undefined, "DECIMAL_SEPARATOR '.'")) {
    const number = scaled(text, 0);
    const fits = number?.isExact && number.units >= least && number.units < beyond;
    expect({ text, value: value ?? undefined }).toEqual({ text, value: fits ? String(number.units) : undefined });
  }
});

test.each([
  [4, 2],
  [9, 0],
  [18, 4],
  [18, 18],
  [38, 10],
  [38, 20],
])('DECIMAL(%i,%i): the fast reader, the strict conversion and exact arithmetic agree', async (precision, scale) => {
  for (const { text, value } of await loadBothWays(sample(numbers), `DECIMAL(${precision},${scale})`)) {
    const units = scaled(text, scale)?.units;
    const fits = units !== undefined && units < 10n ** BigInt(precision) && units > -(10n ** BigInt(precision));
    expect({ text, units: value ? scaled(value, scale).units : undefined }).toEqual({
      text,
      units: fits ? units : undefined,
    });
  }
});

test('DOUBLE: the fast reader, the strict conversion and Number agree', async () => {
  for (const { text, value } of await loadBothWays(sample(numbers), 'DOUBLE')) {
    if (scaled(text, 0) && Number.isFinite(Number(text)))
      expect({ text, value: Number(value) }).toEqual({ text, value: Number(text) });
  }
});

test.each(['FLOAT', 'BOOLEAN'])('%s: the fast reader and the strict conversion agree', async (type) => {
  await loadBothWays(
    sample(fc.oneof(numbers, one('true', 'FALSE', 'True', 'tru', 'falsey', 'yes', 'N', '0', '1', '01'))),
    type,
  );
});

test.each(['INTEGER', 'DECIMAL(12,3)', 'DOUBLE'])(
  '%s with a decimal comma: the fast reader and the strict conversion agree',
  async (type) => {
    await loadBothWays(
      sample(
        fc.oneof(
          numbers,
          numbers.map((text) => text.replace('.', ',')),
        ),
      ),
      type,
      undefined,
      "DECIMAL_SEPARATOR ','",
    );
  },
);

test.each(['DATE', 'TIMESTAMP', 'TIMESTAMP_S', 'TIMESTAMP_NS', 'TIMESTAMPTZ'])(
  '%s: the fast reader and the strict conversion agree',
  async (type) => {
    await loadBothWays(sample(instants), type);
  },
);

test('TIMESTAMP_MS: the fast reader, the strict conversion and Date agree', async () => {
  for (const { text, value } of await loadBothWays(sample(instants), 'TIMESTAMP_MS')) {
    if (!value || text < '1000' || text > '9999') continue;
    const iso = text.length === 10 || /(Z|[-+]\d\d:?\d\d)$/.test(text) ? text : `${text}Z`;
    expect({ text, at: Date.parse(`${value.replace(' ', 'T')}Z`) }).toEqual({
      text,
      at: Date.parse(iso.replace(' ', 'T').replace(/(\.\d{3})\d+/, '$1')),
    });
  }
});

test.each([
  ['DATE', 'TO_DATE', 'yyyyMMdd', joined(year, fc.oneof(padded(0, 13), padded(1, 9, 1)), padded(0, 32))],
  [
    'DATE',
    'TO_DATE',
    'dd/MM/yyyy',
    joined(fc.oneof(padded(0, 32), padded(1, 9, 1)), one('/', '/', '-'), padded(0, 13), one('/'), year),
  ],
  [
    'DATE',
    'TO_DATE',
    'M/d/yyyy',
    joined(padded(0, 13, 1), one('/'), padded(0, 32, 1), one('/'), year, one('', '', ' ', '0')),
  ],
  [
    'TIMESTAMP',
    'TO_TIMESTAMP',
    'dd.MM.yyyy HH:mm:ss.SSS',
    joined(padded(0, 32), one('.'), padded(0, 13), one('.'), year, one(' '), clock, one('.'), digits(2, 4)),
  ],
])('%s by %s in %s: the fast reader and the strict conversion agree', async (type, name, pattern, texts) => {
  await loadBothWays(sample(texts), type, (value) => `${name}(${value}, '${pattern}', 'java')`);
});
