import { brotliCompressSync, deflateRawSync } from 'node:zlib';
import { PbfWriter } from 'pbf';

// Shares nothing with the reader: the numbers are those of the specification.
const Kind = {
  boolean: 0,
  tinyint: 1,
  smallint: 2,
  int: 3,
  bigint: 4,
  float: 5,
  double: 6,
  string: 7,
  binary: 8,
  timestamp: 9,
  list: 10,
  map: 11,
  struct: 12,
  union: 13,
  decimal: 14,
  date: 15,
  varchar: 16,
  char: 17,
  instant: 18,
};
const STREAMS = { present: 0, data: 1, length: 2, dictionary: 3, secondary: 5 };
const CODECS = { none: [0], zlib: [1, deflateRawSync], brotli: [6, brotliCompressSync] };

/**
 * A file of integer, date, string or binary columns, whose values may be null.
 * `writeOrc({ id: 'bigint', note: 'string' }, [{ id: 1, note: null }], { stripeRows: 1000, codec: 'zlib' })`
 */
export function writeOrc(types, rows, { stripeRows = 10_000, ...options } = {}) {
  const stripes = slices(rows, stripeRows).map((some) => ({
    rows: some.length,
    root: struct(
      Object.fromEntries(
        Object.entries(types).map(([name, kind]) => [
          name,
          column(
            kind,
            some.map((row) => row[name] ?? null),
          ),
        ]),
      ),
    ),
  }));
  const root = struct(Object.fromEntries(Object.entries(types).map(([name, kind]) => [name, { kind }])));
  return assemble(root, stripes, options);
}

/** A file of one stripe. A column is `{ kind, children, … }`, with the bytes of each stream under its name. */
export function craft(rows, columns, options) {
  const root = struct(columns);
  return assemble(root, [{ rows, root }], options);
}

export function struct(members, more) {
  return { kind: 'struct', names: Object.keys(members), children: Object.values(members), ...more };
}

/** An integer, date, string or binary column. */
export function column(kind, values) {
  const present = values.includes(null) ? bits(values.map((value) => value !== null)) : undefined;
  const stored = values.filter((value) => value !== null);
  if (!['string', 'binary', 'varchar', 'char'].includes(kind)) return { kind, present, data: signed(stored) };
  const contents = stored.map((value) => Buffer.from(value));
  return { kind, present, data: Buffer.concat(contents), length: unsigned(contents.map(({ length }) => length)) };
}

export function dictionary(entries, indexes) {
  const { data, length } = column('string', entries);
  return { kind: 'string', dictionarySize: entries.length, dictionary: data, length, data: unsigned(indexes) };
}

/** From pairs of digits and scale. */
export function decimals(values, precision, scale) {
  const data = Buffer.from(values.flatMap(([digits]) => varint(zigzag(digits))));
  return { kind: 'decimal', precision, scale, data, secondary: signed(values.map(([, own]) => own)) };
}

/** From pairs of seconds since 2015 and nanoseconds. */
export function timestamps(values) {
  const secondary = unsigned(values.map(([, nanos = 0]) => nanos * 8));
  return { kind: 'timestamp', data: signed(values.map(([seconds]) => seconds)), secondary };
}

export function list(lengths, elements) {
  return { kind: 'list', length: unsigned(lengths), children: [elements] };
}

export function map(lengths, keys, values) {
  return { kind: 'map', length: unsigned(lengths), children: [keys, { ...values }] };
}

function assemble(root, stripes, { codec = 'none', chunkBytes = 65_536, timeZone, footer, postScript } = {}) {
  const [codecNumber, compress] = CODECS[codec];
  const pack = (bytes) =>
    compress ? Buffer.concat(slices(bytes, chunkBytes).map((plain) => chunk(plain, compress))) : bytes;
  const body = [Buffer.from('ORC')];
  let offset = 3;
  const information = stripes.map((stripe) => {
    const columns = flatten(stripe.root);
    const streams = columns.flatMap((each, id) =>
      Object.entries(STREAMS).flatMap(([name, kind]) => (each[name] ? [{ kind, id, bytes: pack(each[name]) }] : [])),
    );
    const data = Buffer.concat(streams.map(({ bytes }) => bytes));
    const directory = pack(
      message({
        1: streams.map(({ kind, id, bytes }) => ({ 1: kind, 2: id, 3: bytes.length })),
        2: columns.map(({ isV2, dictionarySize }) => ({
          1: (isV2 ? 2 : 0) + (dictionarySize === undefined ? 0 : 1),
          2: dictionarySize,
        })),
        3: timeZone,
      }),
    );
    const start = offset;
    body.push(data, directory);
    offset += data.length + directory.length;
    return { 1: start, 3: data.length, 4: directory.length, 5: stripe.rows };
  });
  const types = flatten(root);
  const ids = new Map(types.map((type, id) => [type, id]));
  const packed = pack(
    message({
      2: offset,
      3: information,
      4: types.map(({ kind, children, names, precision, scale }) => ({
        1: Kind[kind] ?? kind,
        2: children?.map((child) => ids.get(child)),
        3: names,
        5: precision,
        6: scale,
      })),
      6: stripes.reduce((sum, { rows }) => sum + rows, 0),
      ...footer,
    }),
  );
  const script = message({ 1: packed.length, 2: codecNumber, 3: chunkBytes, 4: [0, 12], 8000: 'ORC', ...postScript });
  return Buffer.concat([...body, packed, script, Buffer.of(script.length)]);
}

function chunk(plain, compress) {
  const packed = compress(plain);
  const isStored = packed.length >= plain.length;
  const body = isStored ? plain : packed;
  const header = Buffer.alloc(3);
  header.writeUIntLE(body.length * 2 + Number(isStored), 0, 3);
  return Buffer.concat([header, body]);
}

function flatten(type) {
  return [type, ...(type.children ?? []).flatMap(flatten)];
}

function slices(values, size) {
  return Array.from({ length: Math.ceil(values.length / size) }, (_, index) =>
    (values.subarray ?? values.slice).call(values, index * size, (index + 1) * size),
  );
}

/** Protobuf, from values by field number. */
function message(fields) {
  const writer = new PbfWriter();
  for (const [field, values] of Object.entries(fields)) {
    for (const value of [values ?? []].flat()) {
      if (typeof value === 'number') writer.writeVarintField(Number(field), value);
      else writer.writeBytesField(Number(field), typeof value === 'string' ? Buffer.from(value) : message(value));
    }
  }
  return Buffer.from(writer.finish());
}

export function varint(value) {
  const bytes = [];
  let rest = BigInt(value);
  for (; rest >= 128n; rest >>= 7n) bytes.push(Number(rest & 127n) | 128);
  return [...bytes, Number(rest)];
}

export function zigzag(value) {
  return value < 0 ? -2n * BigInt(value) - 1n : 2n * BigInt(value);
}

function literals(values, encode) {
  return Buffer.from(slices(values, 128).flatMap((run) => [256 - run.length, ...run.flatMap(encode)]));
}

export const bytes = (values) => literals(values, (value) => value);
export const unsigned = (values) => literals(values, (value) => varint(BigInt.asUintN(64, BigInt(value))));
const signed = (values) => unsigned(values.map(zigzag));
export const bits = (flags) =>
  bytes(slices(flags, 8).map((eight) => eight.reduce((byte, flag, index) => byte | (flag << (7 - index)), 0)));
