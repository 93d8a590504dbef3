import { crc32 } from 'node:zlib';
import { MAX_GROUP_BYTES } from '../../../src/core/container.ts';
import { codecOf } from './codecs.ts';
import { type Chunk, DataPage, DataPageV2, Encoding, PageHeader, PageType } from './metadata.ts';
import { countIn, damaged, numberIn, type Struct, structIn, ThriftReader } from './thrift.ts';

export interface Page {
  readonly header: Struct;
  /** The id of the header's field for this type of page, and what is in it. */
  readonly field: number;
  readonly details: Struct;
  readonly body: Buffer;
}

const FIELDS: Readonly<Record<number, number | undefined>> = {
  [PageType.data]: PageHeader.data,
  [PageType.dictionary]: PageHeader.dictionary,
  [PageType.dataV2]: PageHeader.dataV2,
};

const BY_DICTIONARY: readonly unknown[] = [Encoding.plainDictionary, Encoding.dictionary];

export const encodingId = ({ field }: Page): number =>
  field === PageHeader.dataV2 ? DataPageV2.encoding : DataPage.encoding;

/** A dictionary's own values are always plain. */
export function encodingOf(page: Page): number | undefined {
  return page.field === PageHeader.dictionary ? Encoding.plain : numberIn(page.details, encodingId(page));
}

/** Finds a chunk's pages, and checks what DuckDB does not: their checksums, and the sizes that it would allocate. */
export function pagesOf(bytes: Buffer, chunk: Chunk, column: string): { pages: Page[]; end: number } {
  const pages: Page[] = [];
  const { greatestRatio } = codecOf(chunk.codec, column);
  let values = 0;
  const reader = new ThriftReader(bytes);
  while (values < chunk.values) {
    const header = reader.struct();
    const [type, unpackedSize, size] = [PageHeader.type, PageHeader.unpackedSize, PageHeader.size].map((id) =>
      countIn(header, id),
    );
    const body = bytes.subarray(reader.at, reader.at + size);
    reader.at += size;
    if (body.length < size || unpackedSize > Math.min(size * greatestRatio, MAX_GROUP_BYTES))
      throw damaged(`a page of column ${column} has an impossible size`);
    const crc = numberIn(header, PageHeader.crc);
    if (crc !== undefined && crc >>> 0 !== crc32(body)) throw damaged(`a page of column ${column} fails its checksum`);
    const field = FIELDS[type];
    if (field === undefined) continue;
    const details = structIn(header, field) ?? {};
    const count = countIn(details, DataPage.values);
    if (type !== PageType.dictionary) values += count;
    else if (count > unpackedSize * 8)
      throw damaged(`the dictionary of column ${column} has more values than it can hold`);
    const page = { header, field, details, body };
    pages.push(page);
    // In a joined file it would be read with another group's.
    if (BY_DICTIONARY.includes(encodingOf(page)) && pages[0].field !== PageHeader.dictionary)
      throw damaged(`column ${column} lacks its dictionary`);
  }
  if (values > chunk.values) throw damaged(`column ${column} has more values than it states`);
  return { pages, end: reader.at };
}
