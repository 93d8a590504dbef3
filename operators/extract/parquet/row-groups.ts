import { concatenate } from '../../../src/core/buffers.ts';
import type { ByteRange, FileBytes, Group } from '../../../src/core/container.ts';
import { UnreadableFile } from '../../../src/core/errors.ts';
import type { Path } from '../../../src/core/field.ts';
import type { Json } from '../../../src/core/json.ts';
import { grouped } from '../../../src/core/names.ts';
import {
  type Chunk,
  ColumnChunk,
  ColumnMetaData,
  FileMetaData,
  type Leaf,
  MAGIC,
  RowGroup,
  Statistics,
  type StoredDetail,
} from './metadata.ts';
import { selectColumns } from './selection.ts';
import { countIn, damaged, listIn, numberIn, type Struct, structIn, ThriftReader, Wire } from './thrift.ts';

/** The footer's length, and the magic. */
const TRAILER_BYTES = 8;
const USUAL_FOOTER_BYTES = 64 * 1024;
const MAX_ROWS = 2 ** 27;

const lastOf = (file: FileBytes, length: number): Promise<Buffer> => file.read([{ start: file.size - length, length }]);

async function footerOf(file: FileBytes, tail: Buffer): Promise<Buffer> {
  const magic = tail.toString('latin1', tail.length - MAGIC.length);
  if (magic === 'PARE') throw new UnreadableFile('the file is encrypted, which cannot be read');
  if (magic !== MAGIC || file.size < MAGIC.length + TRAILER_BYTES) {
    const head = await file.read([{ start: 0, length: Math.min(file.size, MAGIC.length) }]);
    throw new UnreadableFile(
      MAGIC.startsWith(head.toString('latin1'))
        ? 'the file is cut short: it has no Parquet footer'
        : 'the file is not Parquet',
    );
  }
  const length = tail.readUInt32LE(tail.length - TRAILER_BYTES) + TRAILER_BYTES;
  if (length > file.size - MAGIC.length) throw damaged('its footer is longer than the file');
  return (length > tail.length ? await lastOf(file, length) : tail).subarray(-length, -TRAILER_BYTES);
}

function chunkOf(
  column: Struct,
  { name, maxDefinition, maxRepetition }: Leaf,
  rows: number,
): { chunk: Chunk; range: ByteRange } {
  if (column[ColumnChunk.crypto]) throw new UnreadableFile(`column ${name} is encrypted, which cannot be read`);
  if (column[ColumnChunk.path]?.[1])
    throw new UnreadableFile(`column ${name} is in another file, which cannot be read`);
  const metadata = structIn(column, ColumnChunk.metadata) ?? {};
  const [codec, values, size, dataOffset] = [
    ColumnMetaData.codec,
    ColumnMetaData.values,
    ColumnMetaData.size,
    ColumnMetaData.dataOffset,
  ].map((id) => countIn(metadata, id));
  if (maxRepetition === 0 ? values !== rows : values < rows)
    throw damaged(`column ${name} does not have a value for each row`);
  // Some writers give 0 for no dictionary.
  const start = Math.min(dataOffset, numberIn(metadata, ColumnMetaData.dictionaryOffset) || dataOffset);
  const encodings = listIn<number>(metadata, ColumnMetaData.encodings, Wire.i32);
  const mayHaveNull =
    maxDefinition > 0 && numberIn(structIn(metadata, ColumnMetaData.statistics), Statistics.nulls) !== 0;
  return { chunk: { codec, encodings, values, size, mayHaveNull }, range: { start, length: size } };
}

/** A small file has been read whole with its footer. */
function inTail(ranges: readonly ByteRange[], tail: Buffer, size: number): Buffer<ArrayBuffer> | undefined {
  const isWhole = tail.length === size && ranges.every(({ start, length }) => start >= 0 && start + length <= size);
  if (!isWhole || ranges.reduce((sum, { length }) => sum + length, 0) > size) return undefined;
  return concatenate(ranges.map(({ start, length }) => tail.subarray(start, start + length)));
}

export async function* listRowGroups(file: FileBytes, paths: readonly Path[]): AsyncGenerator<Group> {
  const tail = await lastOf(file, Math.min(file.size, USUAL_FOOTER_BYTES));
  const footer = await footerOf(file, tail);
  // All the row groups of a wide file would take many times the footer's size, so each is read in its turn.
  const metadata = new ThriftReader(footer).struct(FileMetaData.rowGroups);
  if (metadata[FileMetaData.rowGroups]?.[0] !== Wire.list) throw damaged('its footer lists no row groups');
  const { leafCount, ...selected } = selectColumns(metadata, paths);
  const selection = JSON.stringify(selected);
  let rowsSoFar = 0;
  for (const start of listIn<number>(metadata, FileMetaData.rowGroups)) {
    const group = new ThriftReader(footer, start).struct(RowGroup.columns);
    const rows = countIn(group, RowGroup.rows);
    const columns = listIn<number>(group, RowGroup.columns);
    if (rows === 0) continue;
    if (rows > MAX_ROWS) throw new UnreadableFile(`a row group has more than ${grouped(MAX_ROWS)} rows`);
    if (columns.length !== leafCount) throw damaged('a row group does not have the columns of the schema');
    const found = selected.leaves.map((leaf) =>
      chunkOf(new ThriftReader(footer, columns[leaf.index]).struct(), leaf, rows),
    );
    const ranges = found.map(({ range }) => range);
    const detail: StoredDetail = { selection, rows, chunks: found.map(({ chunk }) => chunk) };
    rowsSoFar += rows;
    yield {
      rows,
      size: found.reduce((sum, { chunk }) => sum + chunk.size, 0),
      load: async () => ({
        bytes: inTail(ranges, tail, file.size) ?? (await file.read(ranges)),
        detail: detail as unknown as Json,
      }),
    };
  }
  // Some writers leave the total at 0.
  if (rowsSoFar !== (countIn(metadata, FileMetaData.rows) || rowsSoFar))
    throw damaged('its row groups do not add up to its rows');
}
