import fc from 'fast-check';
import {
  BIGINT,
  BLOB,
  BOOLEAN,
  BYTE,
  DATE,
  DOUBLE,
  decimalType,
  INTEGER,
  JSON_TYPE,
  listType,
  mapType,
  structType,
  TEXT,
  timestampType,
} from '../../src/core/column-type.ts';
import { logical } from './write.ts';

// A shape is a schema with an arbitrary of its values for avsc, the JSON of a value that avsc has read, and
// an arbitrary of the fields that might be selected from it. No shape shares code with the reader.

const FLOAT = { kind: 'float', bits: 32, sql: 'FLOAT' };
const unsigned = (bits) => ({ kind: 'integer', bits, signed: false, sql: 'UNSIGNED' });
const DECIMALS = [
  [18, 0],
  [4, 2],
  [12, 2],
  [38, 6],
  [18, 18],
].map((digits) => decimalType(...digits));
const NUMBERS = [BYTE, INTEGER, BIGINT, unsigned(32), unsigned(64), FLOAT, DOUBLE, ...DECIMALS];
const INSTANTS = [DATE, ...[0, 3, 6, 9].map((digits) => timestampType(digits, false))];
const ANY_TYPE = fc.constantFrom(TEXT, JSON_TYPE, BLOB, BOOLEAN, INTEGER, DATE, listType(TEXT), mapType(TEXT, DOUBLE));
const NAMES = ['a', 'A', 'b', 'Long_name', 'c'];
const NAME = fc.constantFrom(...NAMES, 'B', 'LONG_NAME', 'absent');

const field = (types) => fc.oneof(fc.constantFrom(...types), ANY_TYPE).map((type) => ({ path: [], type }));
const under = (step, { path, type }) => ({ path: [step, ...path], type });
const scalar = (schema, value, json, types) => ({ schema: () => schema, value, json, field: field(types) });

/** Of every size, and often next to a power of two or ten. */
const integers = (bits) =>
  fc
    .oneof(
      fc.integer({ min: 1, max: bits }).chain((size) => fc.bigInt(-(2n ** BigInt(size - 1)), 2n ** BigInt(size - 1))),
      fc
        .tuple(
          fc.constantFrom(2n ** 8n, 2n ** 31n, 2n ** 32n, 2n ** 53n, 2n ** 63n, 100n, 10n ** 10n, 10n ** 18n),
          fc.bigInt(-1n, 1n),
          fc.constantFrom(1n, -1n),
        )
        .map(([edge, nudge, sign]) => sign * edge + nudge),
    )
    .map((value) => BigInt.asIntN(bits, value));

const floatJson = (value) => (Number.isFinite(value) ? (Object.is(value, -0) ? '-0' : `${value}`) : `"${value}"`);
const FLOATS = fc.oneof(
  fc.double(),
  fc.float(),
  fc.integer().map((cents) => cents / 100),
);
const TEXTS = fc.oneof(
  fc.string({ unit: 'binary' }),
  fc.string({ size: 'medium' }),
  fc.constantFrom('', '12', '-1.50', 'true', '2024-02-29', '2024-02-29T01:02:03.5Z', '"\\\n\x01'),
);

function decimal(scale, size) {
  const toBytes = (value) => {
    const whole = Buffer.from(BigInt.asUintN(96, value).toString(16).padStart(24, '0'), 'hex');
    return whole.subarray(size ? 0 : 12 - [1, 2, 7, 8, 9, 12].find((n) => BigInt.asIntN(n * 8, value) === value));
  };
  const json = (bytes) => {
    const value = bytes.subarray(1).reduce((sum, byte) => sum * 256n + BigInt(byte), BigInt(bytes.readInt8()));
    const [sign, digits] = /(-?)(.*)/.exec(value).slice(1);
    return sign + (scale === 0 ? digits : digits.padStart(scale + 1, '0').replace(new RegExp(`.{${scale}}$`), '.$&'));
  };
  const schema = (name) => logical(size ? 'fixed' : 'bytes', 'decimal', { scale, ...(size && { size, name: name() }) });
  return { ...scalar(null, integers(70).map(toBytes), json, NUMBERS), schema };
}

function timestamp(unit, digits, zone) {
  const perSecond = 10n ** BigInt(digits);
  const json = (value) => {
    const fraction = ((value % perSecond) + perSecond) % perSecond;
    const second = new Date(Number((value - fraction) / perSecond) * 1000).toISOString().slice(0, 19);
    return `"${second}.${String(fraction).padStart(digits, '0')}${zone}"`;
  };
  const values = integers({ 3: 46, 6: 56, 9: 64 }[digits]);
  return scalar(logical('long', `${zone ? '' : 'local-'}timestamp-${unit}`), values, json, INSTANTS);
}

const NULL = scalar('null', fc.constant(null), String, NUMBERS);
const SCALARS = [
  NULL,
  scalar('boolean', fc.boolean(), String, [BOOLEAN]),
  scalar('int', integers(32).map(Number), String, NUMBERS),
  scalar('long', integers(64), String, NUMBERS),
  scalar('float', FLOATS, floatJson, NUMBERS),
  scalar('double', FLOATS, floatJson, NUMBERS),
  scalar('string', TEXTS, JSON.stringify, [TEXT, TEXT, BLOB, INTEGER, DOUBLE, ...INSTANTS]),
  scalar(
    'bytes',
    TEXTS.map((text) => Buffer.from(text)),
    (bytes) => JSON.stringify(`${bytes}`),
    [TEXT, BLOB],
  ),
  {
    ...scalar(null, fc.constantFrom('X', 'true', 'A_RATHER_LONG_SYMBOL'), JSON.stringify, [TEXT]),
    schema: (name) => ({ type: 'enum', name: name(), symbols: ['X', 'true', 'A_RATHER_LONG_SYMBOL'] }),
  },
  scalar(
    logical('int', 'date'),
    fc.integer({ min: -719_162, max: 2_932_896 }),
    (day) => `"${new Date(day * 86_400_000).toISOString().slice(0, 10)}"`,
    INSTANTS,
  ),
  timestamp('millis', 3, 'Z'),
  timestamp('micros', 6, ''),
  timestamp('nanos', 9, 'Z'),
  decimal(0),
  decimal(2),
  decimal(2, 12),
  decimal(18),
];

const arrayOf = (item) => ({
  schema: (name) => ({ type: 'array', items: item.schema(name) }),
  value: fc.array(item.value, { maxLength: 3 }),
  json: (items) => `[${items.map((value) => item.json(value))}]`,
  field: fc.oneof(
    item.field.map(({ path, type }) => under({ kind: 'each' }, { path, type: listType(type) })),
    fc
      .tuple(fc.integer({ min: 1, max: 3 }), item.field)
      .map(([index, inner]) => under({ kind: 'index', index }, inner)),
    field([TEXT]),
  ),
});

/** A field of a member, or the struct or map that has it. */
const memberField = (name, inner) =>
  fc.tuple(name, inner, fc.nat(9)).map(([name, { path, type }, way]) => {
    if (way > 1 || path.length > 0) return under({ kind: 'name', name }, { path, type });
    return {
      path,
      type:
        way === 0
          ? mapType(TEXT, type)
          : structType([
              { name, type },
              { name: 'b', type: TEXT },
            ]),
    };
  });

const mapOf = (item) => ({
  schema: (name) => ({ type: 'map', values: item.schema(name) }),
  value: fc.dictionary(fc.constantFrom(...NAMES, 'é"'), item.value, { maxKeys: 3, noNullPrototype: true }),
  json: (map) => `{${Object.entries(map).map(([key, value]) => `${JSON.stringify(key)}:${item.json(value)}`)}}`,
  field: fc.oneof(memberField(NAME, item.field), field([TEXT])),
});

const recordOf = (members) => ({
  schema: (name) => ({
    type: 'record',
    name: name(),
    fields: members.map(({ schema }, index) => ({ name: NAMES[index], type: schema(name) })),
  }),
  value: fc
    .tuple(...members.map(({ value }) => value))
    .map((values) => Object.fromEntries(values.map((value, index) => [NAMES[index], value]))),
  json: (record) => `{${members.map(({ json }, index) => `"${NAMES[index]}":${json(record[NAMES[index]])}`)}}`,
  field: fc.oneof(
    ...members.map(({ field }, index) => ({ arbitrary: memberField(fc.constant(NAMES[index]), field), weight: 5 })),
    memberField(NAME, field([TEXT])),
    field([TEXT]),
  ),
});

/** A branch's name, by which avsc wraps its value. */
const branchName = (schema) => schema.name ?? schema.type ?? schema;

/** A union may have one branch of each name. Those that are named get theirs when the schema is made. */
function unionOf(candidates) {
  const branches = candidates.filter((shape) => !shape.isUnion);
  const distinct = [...new Map(branches.map((shape) => [branchName(shape.schema(() => 'named')), shape])).values()];
  let names = [];
  return {
    isUnion: true,
    schema(name) {
      const schemas = distinct.map(({ schema }) => schema(name));
      names = schemas.map(branchName);
      return schemas;
    },
    value: fc.oneof(
      ...distinct.map((shape, index) =>
        shape.value.map((value) => (shape === NULL ? null : { [names[index]]: value })),
      ),
    ),
    json(wrapped) {
      if (wrapped === null) return 'null';
      const [[name, value]] = Object.entries(wrapped);
      return distinct[names.indexOf(name)].json(value);
    },
    field: fc.oneof(...distinct.map((shape) => shape.field)),
  };
}

const { root } = fc.letrec((tie) => {
  const leaf = fc.constantFrom(...SCALARS);
  const record = fc.array(tie('shape'), { minLength: 1, maxLength: NAMES.length }).map(recordOf);
  const union = fc.tuple(tie('shape'), fc.oneof(fc.constant(NULL), leaf)).map(unionOf);
  const nested = [record, union, union, tie('shape').map(arrayOf), tie('shape').map(mapOf)];
  return {
    shape: fc.oneof({ maxDepth: 3, depthIdentifier: 'shape' }, { arbitrary: leaf, weight: 6 }, ...nested),
    root: fc.oneof({ arbitrary: record, weight: 5 }, tie('shape')),
  };
});

/** A schema, some of its values, and fields. */
export const CASES = root.chain((shape) => {
  let count = 0;
  const schema = shape.schema(() => `N${count++}`);
  // JSON has no bytes, so it spells a nested BLOB in another way.
  const comparable = shape.field.filter(({ type }) => type === BLOB || !type.sql.includes('BLOB'));
  const fields = fc.tuple(comparable, fc.nat(11)).map(([{ path, type }, variant]) => {
    if (variant === 0) return { path, type: BOOLEAN, isPresence: true };
    return { path, type, decimalComma: variant === 1 && NUMBERS.includes(type) };
  });
  return fc.record({
    schema: fc.constant(schema),
    json: fc.constant(shape.json),
    values: fc.array(shape.value, { minLength: 8, maxLength: 8 }),
    fields: fc.array(fields, { minLength: 1, maxLength: 8 }),
  });
});
