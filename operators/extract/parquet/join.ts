import { availableParallelism } from 'node:os';
import type { EncodedRows } from '../../../src/core/container.ts';
import { widened } from './decimals.ts';
import {
  ColumnChunk,
  ColumnMetaData,
  FileMetaData,
  type JoinedSchema,
  MAGIC,
  type PreparedDetail,
  RowGroup,
  SchemaElement,
} from './metadata.ts';
import { i32, i64, list, struct, Wire, writeStruct } from './thrift.ts';

/** DuckDB stores rows in groups of this many. */
const STORED_GROUP_ROWS = 122_880;

const detailOf = ({ detail }: EncodedRows): PreparedDetail => detail as unknown as PreparedDetail;
const rowsIn = (groups: readonly EncodedRows[]): number => groups.reduce((sum, group) => sum + detailOf(group).rows, 0);

const canFollow = (earlier: PreparedDetail, { standsAlone, chunks }: PreparedDetail): boolean =>
  !earlier.standsAlone && !standsAlone && chunks.every(({ codec }, index) => codec === earlier.chunks[index].codec);

/**
 * Parts groups into a run for each thread. DuckDB stores each row group that it reads on its own, and where that
 * leaves a short group after every one or two full ones, its next checkpoint writes the whole table again.
 */
function runsOf(groups: readonly EncodedRows[]): EncodedRows[][] {
  const total = rowsIn(groups);
  const share = total / Math.min(availableParallelism(), Math.max(1, Math.floor(total / STORED_GROUP_ROWS)));
  const runs: EncodedRows[][] = [];
  let before = 0;
  let lastThread = -1;
  for (const [index, group] of groups.entries()) {
    const detail = detailOf(group);
    const thread = Math.floor((before + detail.rows / 2) / share);
    if (thread === lastThread && canFollow(detailOf(groups[index - 1]), detail)) runs[runs.length - 1].push(group);
    else runs.push([group]);
    lastThread = thread;
    before += detail.rows;
  }
  return runs;
}

/**
 * A Parquet file of these groups' rows. It has no statistics, so a writer's wrong ones cannot mislead a query. A chunk
 * in it may have several dictionaries, each for the pages after it, which DuckDB reads although the format has no such thing.
 */
export function joinRowGroups(model: EncodedRows, groups: readonly EncodedRows[]): Uint8Array[] {
  const { elements, leafElements } = JSON.parse(model.schema) as JoinedSchema;
  const pieces: Uint8Array[] = [Buffer.from(MAGIC)];
  let end = MAGIC.length;
  const rowGroups = runsOf(groups).map((run) => {
    const runStart = end;
    const offsets = run.map(() => 0);
    const columns = leafElements.map((element, leaf) => {
      const start = end;
      const chunks = run.map((group) => detailOf(group).chunks[leaf]);
      for (const [index, { size }] of chunks.entries()) {
        pieces.push(run[index].bytes.subarray(offsets[index], offsets[index] + size));
        offsets[index] += size;
        end += size;
      }
      const metadata = struct({
        [ColumnMetaData.type]: elements[element][SchemaElement.type],
        [ColumnMetaData.encodings]: list(Wire.i32, [...new Set(chunks.flatMap(({ encodings }) => encodings))]),
        [ColumnMetaData.path]: list(Wire.binary, []),
        [ColumnMetaData.codec]: i32(chunks[0].codec),
        [ColumnMetaData.values]: i64(chunks.reduce((sum, { values }) => sum + values, 0)),
        [ColumnMetaData.unpackedSize]: i64(end - start),
        [ColumnMetaData.size]: i64(end - start),
        [ColumnMetaData.dataOffset]: i64(start),
      });
      return { [ColumnChunk.offset]: i64(start), [ColumnChunk.metadata]: metadata };
    });
    return {
      [RowGroup.columns]: list(Wire.struct, columns),
      [RowGroup.size]: i64(end - runStart),
      [RowGroup.rows]: i64(rowsIn(run)),
    };
  });
  const footer = writeStruct({
    [FileMetaData.version]: i32(1),
    [FileMetaData.schema]: list(Wire.struct, groups.length > 0 ? elements.map(widened) : elements),
    [FileMetaData.rows]: i64(rowsIn(groups)),
    [FileMetaData.rowGroups]: list(Wire.struct, rowGroups),
  });
  const length = Buffer.alloc(4);
  length.writeUInt32LE(footer.length);
  return [...pieces, footer, length, Buffer.from(MAGIC)];
}
