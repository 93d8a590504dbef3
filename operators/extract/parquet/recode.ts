import { MAX_GROUP_BYTES } from '../../../src/core/container.ts';
import { UnreadableFile } from '../../../src/core/errors.ts';
import { type Chunk, Encoding, type Leaf, LogicalType, PageHeader, PhysicalType, SchemaElement } from './metadata.ts';
import { pageOpener } from './open-page.ts';
import { encodingId, encodingOf, type Page } from './pages.ts';
import { countIn, i32, numberIn, type Struct, struct, Wire, writeStruct } from './thrift.ts';

// The two kinds of values that DuckDB cannot read exactly are written again in a form that it can.

const INT96_BYTES = 12;
const JULIAN_1970 = 2_440_588;
const NANOSECONDS_PER_DAY = 86_400_000_000_000n;
const NANOSECOND_RANGE_DAYS = 106_750;

export function needsRecoding(element: Struct, pages: readonly Page[]): boolean {
  const type = numberIn(element, SchemaElement.type);
  const isSplit = (page: Page): boolean => encodingOf(page) === Encoding.byteStreamSplit;
  return type === PhysicalType.int96 || (type === PhysicalType.fixed && pages.some(isSplit));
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
  if (pages.reduce((sum, { header }) => sum + countIn(header, PageHeader.unpackedSize), 0) > MAX_GROUP_BYTES)
    throw new UnreadableFile(
      `column ${leaf.name} unpacks to more than ${MAX_GROUP_BYTES / 2 ** 30} GiB in one row group`,
    );
  const opened = pages.map(await pageOpener(chunk, leaf));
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
        ...(encoding === recoded && { [encodingId(page)]: i32(Encoding.plain) }),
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
