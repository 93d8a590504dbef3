import { avro } from '../../operators/extract/avro/format.ts';
import { concatenate } from '../../src/core/buffers.ts';
import { entryType, isNested } from '../../src/core/column-type.ts';
import { UnreadableFile } from '../../src/core/errors.ts';
import { storageOf } from '../../src/core/field.ts';

export const OPTIONS = { bytes_as: 'text' };

/** A file in memory, which counts what is read of it. */
export function fileOf(content) {
  const file = {
    size: content.length,
    bytesRead: 0,
    async read(ranges) {
      if (ranges.some(({ start, length }) => start < 0 || length < 0 || start + length > content.length))
        throw new Error('a range is outside the file');
      for (const { length } of ranges) file.bytesRead += length;
      return concatenate(ranges.map(({ start, length }) => content.subarray(start, start + length)));
    },
  };
  return file;
}

function bytesAt({ data, heap }, row) {
  const slot = Buffer.from(data.buffer, data.byteOffset + row * 16, 16);
  const [length, offset] = [slot.readUInt32LE(0), slot.readUInt32LE(8)];
  return Buffer.from(length <= 12 ? slot.subarray(4, 4 + length) : heap.subarray(offset, offset + length));
}

/** A value as it is stored, with 64 bits as a BigInt, or `{ declined }`. */
function cellAt({ values, declined }, { type, storage }, row) {
  if (declined && !declined.nulls?.[row]) return { declined: bytesAt(declined, row).toString() };
  if (values.nulls?.[row]) return null;
  if (storage && isNested(storage)) return nestedAt(values, storage, row);
  const { kind, bits } = storageOf(type);
  const view = new DataView(values.data.buffer, values.data.byteOffset);
  if (kind === 'blob') return bytesAt(values, row);
  if (kind === 'text') return bytesAt(values, row).toString();
  if (kind === 'boolean') return view.getUint8(row) === 1;
  if (kind === 'float') return view.getFloat64(row * 8, true);
  return kind === 'date' || bits === 32 ? view.getInt32(row * 4, true) : view.getBigInt64(row * 8, true);
}

/** A struct is its members' values, and a map is a list of its entries. */
function nestedAt({ data, children }, type, row) {
  const inner = (values, type, at) => cellAt({ values }, { type, storage: type }, at);
  if (type.kind === 'struct') return type.fields.map(({ type }, index) => inner(children[index], type, row));
  const [first, end] = new Uint32Array(data.buffer, data.byteOffset + row * 4, 2);
  const element = type.element ?? entryType(type);
  return Array.from({ length: end - first }, (_, index) => inner(children[0], element, first + index));
}

/** Each record's cells, or why it is rejected. */
export function rowsOf({ count, rejections, fields: vectors }, fields) {
  return Array.from(
    { length: count },
    (_, row) => rejections.get(row)?.message ?? fields.map((field, index) => cellAt(vectors[index], field, row)),
  );
}

/** Reads a file through the container's contract. `damage` is the message of an `UnreadableFile`. */
export async function readFile(content, fields, decoder = avro.container.createDecoder(OPTIONS, fields)) {
  const decode = await decoder;
  const result = { rows: [], groups: [], steps: 0, damage: undefined };
  try {
    for await (const group of avro.container.listGroups(fileOf(content), OPTIONS, [])) {
      result.groups.push({ rows: group.rows, size: group.size });
      for await (const { records } of decode(await group.load())) {
        result.rows = result.rows.concat(rowsOf(records, fields));
        result.steps++;
      }
    }
  } catch (error) {
    if (!(error instanceof UnreadableFile)) throw error;
    result.damage = error.message;
  }
  return result;
}

export function messagesOf(values) {
  const [starts, ends] = [new Uint32Array(values.length), new Uint32Array(values.length)];
  values.forEach(({ length }, row) => {
    starts[row] = row === 0 ? 0 : ends[row - 1] + 1;
    ends[row] = starts[row] + length;
  });
  // A digit between them would be taken for part of a value by a reader that ran on.
  const bytes = concatenate(values.flatMap((value) => [value, Buffer.from('7')]));
  return { bytes, count: values.length, starts, ends, tombstones: new Uint8Array(values.length) };
}

/** Reads encoded records as messages. */
export async function readMessages(schema, datums, fields, options = OPTIONS) {
  const scanner = await avro.messaging.createScanner({ ...options, schema: JSON.stringify(schema) }, fields);
  return rowsOf(scanner.scanMessages(messagesOf(datums)), fields);
}
