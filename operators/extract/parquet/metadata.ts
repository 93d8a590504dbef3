import type { FileColumn } from '../../../src/core/container.ts';
import type { Struct } from './thrift.ts';

// The field ids and codes of parquet.thrift that we use.

export const MAGIC = 'PAR1';
export const FileMetaData = { version: 1, schema: 2, rows: 3, rowGroups: 4, keyValues: 5 } as const;
export const SchemaElement = {
  type: 1,
  length: 2,
  repetition: 3,
  name: 4,
  children: 5,
  converted: 6,
  precision: 8,
  id: 9,
  logical: 10,
} as const;
export const LogicalType = { map: 2, decimal: 5, timestamp: 8, geometry: 17 } as const;
export const DecimalType = { precision: 2 } as const;
export const ConvertedType = { map: 1, mapKeyValue: 2, list: 3, decimal: 5 } as const;
export const PhysicalType = { int32: 1, int64: 2, int96: 3, bytes: 6, fixed: 7 } as const;
export const Repetition = { required: 0, repeated: 2 } as const;
export const RowGroup = { columns: 1, size: 2, rows: 3 } as const;
export const ColumnChunk = { path: 1, offset: 2, metadata: 3, crypto: 8 } as const;
export const ColumnMetaData = {
  type: 1,
  encodings: 2,
  path: 3,
  codec: 4,
  values: 5,
  unpackedSize: 6,
  size: 7,
  dataOffset: 9,
  dictionaryOffset: 11,
  statistics: 12,
} as const;
export const Statistics = { nulls: 3 } as const;
export const Encoding = {
  plain: 0,
  plainDictionary: 2,
  bitPacked: 4,
  deltaLengths: 6,
  deltaStrings: 7,
  dictionary: 8,
  byteStreamSplit: 9,
} as const;
export const PageHeader = { type: 1, unpackedSize: 2, size: 3, crc: 4, data: 5, dictionary: 7, dataV2: 8 } as const;
export const PageType = { data: 0, dictionary: 2, dataV2: 3 } as const;
export const DataPage = { values: 1, encoding: 2, definitionEncoding: 3, repetitionEncoding: 4 } as const;
export const DataPageV2 = { encoding: 4, definitionSize: 5, repetitionSize: 6, isCompressed: 7 } as const;

/** A selected column that has values of its own. */
export type Leaf = {
  /** Its place among the file's leaves, and its element's in the selected schema. */
  readonly index: number;
  readonly element: number;
  readonly name: string;
  /** The index of the selected column that it is, or is in. */
  readonly column: number;
  readonly maxDefinition: number;
  readonly maxRepetition: number;
};

/** A file's schema with only the selected columns. */
export type Selection = {
  readonly elements: readonly Struct[];
  readonly columns: readonly { readonly [Key in 'name' | 'position']: FileColumn[Key] }[];
  readonly leaves: readonly Leaf[];
  /** The names of the file's other columns. */
  readonly unselected: readonly string[];
};

/** A leaf's pages in one row group. */
export type Chunk = {
  readonly codec: number;
  readonly encodings: readonly number[];
  readonly values: number;
  readonly size: number;
  readonly mayHaveNull: boolean;
};

/** Describes bytes that hold a chunk for each leaf, one after the other. */
type GroupDetail = { readonly rows: number; readonly chunks: readonly Chunk[] };

/** A group as its file has it. Its `Selection` is in JSON, which passes between threads far faster than objects do. */
export type StoredDetail = GroupDetail & { readonly selection: string };

/** A group that is ready to be joined. Unless it stands alone, its chunks can run on into those of the next. */
export type PreparedDetail = GroupDetail & { readonly standsAlone: boolean };

/** What the schema of encoded rows is the JSON of. */
export type JoinedSchema = Pick<Selection, 'columns' | 'elements'> & { readonly leafElements: readonly number[] };
