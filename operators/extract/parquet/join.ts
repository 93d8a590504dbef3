import type { EncodedRows } from '../../../src/core/container.ts';
import {
  ColumnChunk,
  ColumnMetaData,
  FileMetaData,
  type GroupDetail,
  MAGIC,
  RowGroup,
  SchemaElement,
} from './metadata.ts';
import { i32, i64, list, struct, Wire, writeStruct } from './thrift.ts';

const detailOf = ({ detail }: EncodedRows): GroupDetail => detail as unknown as GroupDetail;

/** A Parquet file of these row groups. It has no statistics, so a writer's wrong ones cannot mislead a query. */
export function joinRowGroups(model: EncodedRows, groups: readonly EncodedRows[]): Uint8Array[] {
  const { elements, leaves } = detailOf(model);
  let end = MAGIC.length;
  const rowGroups = groups.map((group) => {
    const { chunks, rows } = detailOf(group);
    const columns = chunks.map(({ codec, encodings, values, size }, index) => {
      const start = i64(end);
      end += size;
      const metadata = struct({
        [ColumnMetaData.type]: elements[leaves[index].element][SchemaElement.type],
        [ColumnMetaData.encodings]: list(Wire.i32, encodings),
        [ColumnMetaData.path]: list(Wire.binary, []),
        [ColumnMetaData.codec]: i32(codec),
        [ColumnMetaData.values]: i64(values),
        [ColumnMetaData.unpackedSize]: i64(size),
        [ColumnMetaData.size]: i64(size),
        [ColumnMetaData.dataOffset]: start,
      });
      return { [ColumnChunk.offset]: start, [ColumnChunk.metadata]: metadata };
    });
    return {
      [RowGroup.columns]: list(Wire.struct, columns),
      [RowGroup.size]: i64(group.bytes.length),
      [RowGroup.rows]: i64(rows),
    };
  });
  const footer = writeStruct({
    [FileMetaData.version]: i32(1),
    [FileMetaData.schema]: list(Wire.struct, elements),
    [FileMetaData.rows]: i64(groups.reduce((sum, group) => sum + detailOf(group).rows, 0)),
    [FileMetaData.rowGroups]: list(Wire.struct, rowGroups),
  });
  const length = Buffer.alloc(4);
  length.writeUInt32LE(footer.length);
  return [Buffer.from(MAGIC), ...groups.map(({ bytes }) => bytes), footer, length, Buffer.from(MAGIC)];
}
