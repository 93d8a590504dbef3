import { type BlockCodec, loadBlockCodec } from '../../../src/codecs/blocks.ts';
import { MAX_GROUP_BYTES } from '../../../src/core/container.ts';
import { messageOf, UnreadableFile } from '../../../src/core/errors.ts';
import { bufferOf } from '../../../src/core/vector.ts';
import {
  type Chunk,
  DataPage,
  DataPageV2,
  Encoding,
  type Leaf,
  LogicalType,
  PageHeader,
  PhysicalType,
  SchemaElement,
} from './metadata.ts';
import type { Page } from './pages.ts';
import { countIn, damaged, i32, numberIn, type Struct, struct, Wire, writeStruct } from './thrift.ts';

// The two kinds of values that DuckDB cannot read exactly are written again in a form that it can.

const CODECS: readonly (BlockCodec | undefined)[] = [
  undefined,
  'snappy',
  'gzip',
  undefined,
  'brotli',
  undefined,
  'zstd',
  'lz4',
];
const INT96_BYTES = 12;
const JULIAN_1970 = 2_440_588;
const NANOSECONDS_PER_DAY = 86_400_000_000_000n;
const NANOSECOND_RANGE_DAYS = 106_750;

interface OpenPage {
  readonly page: Page;
  readonly levels: Buffer;
  readonly values: Buffer;
  readonly encoding: number;
}

const encodingId = ({ field }: Page): number => (field === PageHeader.dataV2 ? DataPageV2.encoding : DataPage.encoding);

export function needsRecoding(element: Struct, pages: readonly Page[]): boolean {
  const type = numberIn(element, SchemaElement.type);
  const isSplit = (page: Page): boolean => numberIn(page.details, encodingId(page)) === Encoding.byteStreamSplit;
  return type === PhysicalType.int96 || (type === PhysicalType.fixed && pages.some(isSplit));
}

function levelsLength(bytes: Buffer, { details }: Page, { maxRepetition, maxDefinition }: Leaf): number {
  let length = 0;
  for (const [max, id] of [
    [maxRepetition, DataPage.repetitionEncoding],
    [maxDefinition, DataPage.definitionEncoding],
  ]) {
    if (max === 0) continue;
    const isPacked = numberIn(details, id) === Encoding.bitPacked;
    length += isPacked
      ? Math.ceil((countIn(details, DataPage.values) * (32 - Math.clz32(max))) / 8)
      : 4 + bytes.readUInt32LE(length);
  }
  return length;
}

async function open(pages: readonly Page[], { codec }: Chunk, leaf: Leaf): Promise<OpenPage[]> {
  const name = CODECS[codec];
  if (codec !== 0 && !name)
    throw new UnreadableFile(`column ${leaf.name} has a type that cannot be read with its codec, number ${codec}`);
  const unpack = name && (await loadBlockCodec(name));
  let room = MAX_GROUP_BYTES;
  return pages.map((page) => {
    const { header, field, details, body } = page;
    const isV2 = field === PageHeader.dataV2;
    const size = countIn(header, PageHeader.unpackedSize);
    const outside = isV2
      ? countIn(details, DataPageV2.definitionSize) + countIn(details, DataPageV2.repetitionSize)
      : 0;
    const isPacked = unpack && body.length > outside && !(isV2 && details[DataPageV2.isCompressed]?.[0] === Wire.false);
    try {
      const rest = isPacked ? bufferOf(unpack(body.subarray(outside), Math.min(size, room))) : body.subarray(outside);
      if (outside + rest.length !== size) throw new Error('it is not of the size that it states');
      room -= size;
      const inside = field === PageHeader.data ? levelsLength(rest, page, leaf) : 0;
      const levels = isV2 ? body.subarray(0, outside) : rest.subarray(0, inside);
      // A dictionary's own values are always plain.
      const encoding = field === PageHeader.dictionary ? Encoding.plain : countIn(details, encodingId(page));
      return { page, levels, values: rest.subarray(inside), encoding };
    } catch (error) {
      throw damaged(`a page of column ${leaf.name} cannot be unpacked: ${messageOf(error)}`);
    }
  });
}

function unsplit(values: Buffer, width: number): Buffer {
  const count = Math.floor(values.length / width);
  const plain = Buffer.alloc(values.length);
  for (let byte = 0; byte < width && count > 0; byte++)
    for (let row = 0; row < count; row++) plain[row * width + byte] = values[byte * count + row];
  return plain;
}

/** An INT96 is the nanoseconds of a day, and then the day. */
function hasNanoseconds(values: Buffer): boolean {
  for (let at = 0; at + INT96_BYTES <= values.length; at += INT96_BYTES)
    if ((values.readInt32LE(at + 4) * (2 ** 32 % 1000) + values.readUInt32LE(at)) % 1000 !== 0) return true;
  return false;
}

function int96ToInt64(values: Buffer, inNanoseconds: boolean, column: string): Buffer {
  const view = new DataView(values.buffer, values.byteOffset, values.length);
  const instants = new BigInt64Array(Math.floor(values.length / INT96_BYTES));
  const unit = inNanoseconds ? 1n : 1000n;
  const perDay = NANOSECONDS_PER_DAY / unit;
  for (let row = 0; row < instants.length; row++) {
    const day = view.getInt32(row * INT96_BYTES + 8, true) - JULIAN_1970;
    if (inNanoseconds && Math.abs(day) > NANOSECOND_RANGE_DAYS)
      throw new UnreadableFile(
        `column ${column} has both nanoseconds and years outside 1677 to 2262, which no type can hold`,
      );
    // This wraps round as Spark's own arithmetic did when it wrote the value.
    instants[row] = BigInt(day) * perDay + view.getBigInt64(row * INT96_BYTES, true) / unit;
  }
  return Buffer.from(instants.buffer);
}

/** Gives a chunk's bytes, uncompressed, with the schema element that they then have. */
export async function recode(
  pages: readonly Page[],
  chunk: Chunk,
  leaf: Leaf,
  element: Struct,
): Promise<{ bytes: Buffer; element: Struct }> {
  const opened = await open(pages, chunk, leaf);
  const isInt96 = numberIn(element, SchemaElement.type) === PhysicalType.int96;
  const recoded = isInt96 ? Encoding.plain : Encoding.byteStreamSplit;
  const inNanoseconds =
    isInt96 && opened.some(({ values, encoding }) => encoding === recoded && hasNanoseconds(values));
  const plainOf = (values: Buffer): Buffer =>
    isInt96 ? int96ToInt64(values, inNanoseconds, leaf.name) : unsplit(values, countIn(element, SchemaElement.length));

  const pieces = opened.flatMap(({ page, levels, values: stored, encoding }) => {
    const values = encoding === recoded ? plainOf(stored) : stored;
    const size = i32(levels.length + values.length);
    const header = writeStruct({
      ...page.header,
      [PageHeader.size]: size,
      [PageHeader.unpackedSize]: size,
      [PageHeader.crc]: undefined,
      [page.field]: struct({
        ...page.details,
        [encodingId(page)]: i32(encoding === recoded ? Encoding.plain : encoding),
      }),
    });
    return [header, levels, values];
  });
  // TimestampType: isAdjustedToUTC, and a union whose members 2 and 3 are microseconds and nanoseconds.
  const timestamp = struct({ 1: [Wire.false, 0], 2: struct({ [inNanoseconds ? 3 : 2]: struct({}) }) });
  const asInt64 = {
    [SchemaElement.type]: i32(PhysicalType.int64),
    [SchemaElement.logical]: struct({ [LogicalType.timestamp]: timestamp }),
  };
  return { bytes: Buffer.concat(pieces), element: isInt96 ? { ...element, ...asInt64 } : element };
}
