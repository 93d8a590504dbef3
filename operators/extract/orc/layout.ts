/** The kinds of type, in the order of their numbers in a file. */
export const TYPE_KINDS = [
  ...['boolean', 'tinyint', 'smallint', 'int', 'bigint', 'float', 'double', 'string', 'binary', 'timestamp'],
  ...['list', 'map', 'struct', 'union', 'decimal', 'date', 'varchar', 'char', 'instant', 'geometry', 'geography'],
] as const;

export const CODECS = ['none', 'deflate', 'snappy', 'lzo', 'lz4', 'zstd', 'brotli'] as const;

/** The streams that hold values. The other kinds are indexes. */
export const StreamKind = { present: 0, data: 1, length: 2, dictionary: 3, secondary: 5 } as const;

export type Compression = {
  readonly codec: (typeof CODECS)[number];
  /** The most that one chunk unpacks to. */
  readonly chunkBytes: number;
};

/** A selected column, or a part of one, as one stripe stores it. */
export type ColumnLayout = {
  readonly kind: (typeof TYPE_KINDS)[number];
  readonly name: string;
  /** Its place among its parent's children, from 1. */
  readonly position: number;
  readonly precision: number;
  readonly scale: number;
  readonly hasRunsV2: boolean;
  readonly dictionarySize?: number;
  /** By kind, where each stream starts and ends in the group's bytes. */
  readonly streams: { readonly [kind: string]: readonly [number, number] | undefined };
  readonly children: readonly ColumnLayout[];
};

/** What a worker is told of a stripe, beside its bytes. */
export type StripeLayout = {
  readonly rows: number;
  readonly root: ColumnLayout;
  /** The names of the file's other columns. */
  readonly unselected: readonly string[];
  readonly compression: Compression;
  readonly timeZone: string;
  readonly isFromJava: boolean;
  /** Its dates before October 1582 are in the Julian calendar. */
  readonly isHybridCalendar: boolean;
};
