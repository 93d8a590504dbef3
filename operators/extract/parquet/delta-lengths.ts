import { MAX_GROUP_BYTES } from '../../../src/core/container.ts';
import { type Chunk, DataPage, Encoding, type Leaf } from './metadata.ts';
import { pageOpener } from './open-page.ts';
import { encodingOf, type Page } from './pages.ts';
import { countIn, damaged, ThriftReader } from './thrift.ts';

const MAX_BLOCK_SIZE = 2 ** 20;
const MAX_WIDTH = 32;

/** The `width` bits from `bit` of the bytes at `start`, lowest first. */
function bitsAt(bytes: Buffer, start: number, bit: number, width: number): number {
  const shift = bit & 7;
  let at = start + (bit >> 3);
  let value = bytes[at] >> shift;
  for (let taken = 8 - shift; taken < width; taken += 8) value |= bytes[++at] << taken;
  return width === MAX_WIDTH ? value : value & ~(-1 << width);
}

/** Reads a run in DELTA_BINARY_PACKED, unless it is malformed or has more than `most` numbers. */
function readRun(reader: ThriftReader, bytes: Buffer, most: number): Int32Array | undefined {
  const [blockSize, parts, count] = [reader.unsigned(), reader.unsigned(), reader.unsigned()];
  const partSize = blockSize / parts;
  if (count > most || blockSize > MAX_BLOCK_SIZE || !(partSize > 0 && partSize % 8 === 0)) return undefined;
  const numbers = new Int32Array(count);
  numbers[0] = reader.signed();
  // A block has its least delta, the width of each of its parts, and as many of them as it needs.
  for (let index = 1; index < count; ) {
    const least = reader.signed();
    const widths = bytes.subarray(reader.at, reader.at + parts);
    reader.at += parts;
    for (let part = 0; part < widths.length && index < count; part++) {
      const width = widths[part];
      if (width > MAX_WIDTH) return undefined;
      for (let bit = 0, end = Math.min(count, index + partSize); index < end; index++, bit += width)
        numbers[index] = numbers[index - 1] + least + bitsAt(bytes, reader.at, bit, width);
      reader.at += (width * partSize) / 8;
    }
  }
  return numbers;
}

/** Each string is a prefix of the one before, where the page has prefixes, and then bytes of its own. */
function hasSoundLengths(bytes: Buffer, hasPrefixes: boolean, most: number): boolean {
  const reader = new ThriftReader(bytes);
  const prefixes = hasPrefixes ? readRun(reader, bytes, most) : new Int32Array(0);
  const lengths = prefixes && readRun(reader, bytes, most);
  if (!prefixes || !lengths) return false;
  let left = bytes.length - reader.at;
  for (let index = 0; index < lengths.length; index++) {
    left -= lengths[index];
    const longest = index === 0 ? 0 : prefixes[index - 1] + lengths[index - 1];
    if (lengths[index] < 0 || left < 0 || (hasPrefixes && prefixes[index] >>> 0 > longest)) return false;
  }
  return true;
}

/** For strings in a delta encoding, DuckDB allocates whatever count and lengths the packed page states. */
export async function checkDeltaLengths(pages: readonly Page[], chunk: Chunk, leaf: Leaf): Promise<void> {
  for (const page of pages) {
    const encoding = encodingOf(page);
    if (encoding !== Encoding.deltaLengths && encoding !== Encoding.deltaStrings) continue;
    const { values } = (await pageOpener(chunk, leaf))(page);
    const most = Math.min(countIn(page.details, DataPage.values), MAX_GROUP_BYTES / Int32Array.BYTES_PER_ELEMENT);
    if (values.length > 0 && !hasSoundLengths(values, encoding === Encoding.deltaStrings, most))
      throw damaged(`a page of column ${leaf.name} has lengths that it cannot hold`);
  }
}
