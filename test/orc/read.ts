import { orc } from '../../operators/extract/orc/format.ts';
import { UnreadableFile } from '../../src/core/errors.ts';
import { bufferOf, widthOf } from '../../src/core/vector.ts';

const WHOLE = [[]];

export function groupsOf(bytes, paths = WHOLE) {
  const read = async (ranges) => {
    if (ranges.some(({ start, length }) => !(start >= 0 && length >= 0 && start + length <= bytes.length))) {
      throw new UnreadableFile('a range is outside the file');
    }
    return Buffer.from(
      new Uint8Array(Buffer.concat(ranges.map(({ start, length }) => bytes.subarray(start, start + length)))).buffer,
    );
  };
  return orc.container.listGroups({ size: bytes.length, read }, {}, paths);
}

/** Decodes a file through the container's contract alone. */
export async function* partsOf(bytes, paths) {
  const decode = await orc.container.createDecoder({}, []);
  for await (const group of groupsOf(bytes, paths)) {
    const { bytes, detail } = await group.load();
    if (bytes.length !== group.size) throw new Error('a group is not of its stated size');
    yield* decode({ bytes, detail: JSON.parse(JSON.stringify(detail)) });
  }
}

/** Each row as an object, or as the reason that it is rejected. */
export async function rowsOf(bytes, paths) {
  const rows = [];
  for await (const { records, columns } of partsOf(bytes, paths)) {
    const values = columns.map(({ type }, index) => valuesOf(type, records.fields[index].values, records.count));
    for (let row = 0; row < records.count; row++) {
      const members = columns.map(({ name }, index) => [name, values[index][row]]);
      rows.push(records.verdicts[row] ? records.rejections.get(row).message : Object.fromEntries(members));
    }
  }
  return rows;
}

const utf8 = new TextDecoder('utf-8', { fatal: true, ignoreBOM: true });

/** Reads a vector, and throws if it breaks a rule of the layout. */
function valuesOf(type, vector, count) {
  const read = readerOf(type, vector, count);
  return Array.from({ length: count }, (_, row) => {
    const value = read(row);
    return vector.nulls?.[row] ? null : value;
  });
}

function readerOf(type, { data: bytes, heap, children }, count) {
  const data = bufferOf(bytes);
  if (type.kind === 'struct') {
    const members = type.fields.map((field, index) => valuesOf(field.type, children[index], count));
    return (row) => Object.fromEntries(type.fields.map(({ name }, index) => [name, members[index][row]]));
  }
  if (type.kind === 'list' || type.kind === 'map') {
    const entry = { kind: 'struct', fields: ['key', 'value'].map((name) => ({ name, type: type[name] })) };
    const elements = valuesOf(type.element ?? entry, children[0], data.readInt32LE(count * 4));
    return (row) => elements.slice(data.readInt32LE(row * 4), data.readInt32LE(row * 4 + 4));
  }
  const width = widthOf(type);
  if (data.length !== count * width) throw new Error(`a vector of ${type.sql} has the wrong length`);
  const integer = (row) => {
    if (width < 8) return data.readIntLE(row * width, width);
    if (width === 8) return data.readBigInt64LE(row * 8);
    return (data.readBigInt64LE(row * 16 + 8) << 64n) + data.readBigUInt64LE(row * 16);
  };
  if (type.kind === 'text' || type.kind === 'blob') return textReader(type, data, heap);
  if (type.kind === 'float') return (row) => (width === 4 ? data.readFloatLE(row * 4) : data.readDoubleLE(row * 8));
  if (type.kind === 'boolean') return (row) => data[row] === 1;
  if (type.kind === 'decimal') return (row) => decimalText(BigInt(integer(row)), type.scale);
  if (type.kind === 'date') return (row) => new Date(integer(row) * 86_400_000).toJSON()?.split('T')[0];
  if (type.kind === 'timestamp') return (row) => timestampText(integer(row), type);
  return integer;
}

function textReader(type, data, heap) {
  let heapEnd = 0;
  return (row) => {
    const slot = data.subarray(row * 16, row * 16 + 16);
    const length = slot.readUInt32LE();
    const value = length <= 12 ? slot.subarray(4, 4 + length) : heap.subarray(heapEnd, heapEnd + length);
    const isValid =
      length <= 12
        ? slot.subarray(4 + length).every((byte) => byte === 0)
        : slot.readUInt32LE(8) === heapEnd && slot.subarray(4, 8).equals(value.subarray(0, 4));
    if (!isValid || value.length !== length) throw new Error('a text slot is malformed');
    if (length > 12) heapEnd += length;
    return type.kind === 'text' ? utf8.decode(value) : [...value];
  };
}

function decimalText(digits, scale) {
  const unsigned = String(digits < 0n ? -digits : digits).padStart(scale + 1, '0');
  const point = unsigned.length - scale;
  return `${digits < 0n ? '-' : ''}${unsigned.slice(0, point)}${scale > 0 ? '.' : ''}${unsigned.slice(point)}`;
}

function timestampText(ticks, { digits, zoned }) {
  const perSecond = 10n ** BigInt(digits);
  const fraction = ((ticks % perSecond) + perSecond) % perSecond;
  const whole = new Date(Number((ticks - fraction) / perSecond) * 1000).toISOString().slice(0, -5).replace('T', ' ');
  return whole + `.${String(fraction).padStart(digits, '0')}`.replace(/\.?0*$/, '') + (zoned ? '+00' : '');
}
