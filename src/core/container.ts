import type { StructField } from './column-type.ts';
import type { Field, Path } from './field.ts';
import type { Records } from './format.ts';
import type { Json, JsonObject } from './json.ts';

/** The most that the selected columns of one group may take in their file. */
export const MAX_GROUP_BYTES = 1024 * 1024 * 1024;

export interface ByteRange {
  readonly start: number;
  readonly length: number;
}

/** One version of a whole file. */
export interface FileBytes {
  readonly size: number;
  /**
   * The ranges, one after the other, in a buffer of their own. Before it allocates, it throws
   * `UnreadableFile` for a range that is not inside the file, or for more than `MAX_GROUP_BYTES`.
   */
  read(ranges: readonly ByteRange[]): Promise<Buffer<ArrayBuffer>>;
}

/** All that a worker needs to decode a group. */
export interface GroupData {
  /** The engine takes over the whole buffer behind these bytes. */
  readonly bytes: Uint8Array<ArrayBuffer>;
  readonly detail: Json;
}

/** Rows that are decoded together: a row group, a stripe, or a run of blocks. */
export interface Group {
  readonly rows: number;
  /** The length of the bytes that `load` gives. */
  readonly size: number;
  load(): Promise<GroupData>;
}

/** A column of a file that has its own types. A struct in it may lack the members that no path selects. */
export interface FileColumn extends StructField {
  /** Its place among all of the file's columns, from 1. It is 0 for the only column of a file whose rows are not structs. */
  readonly position: number;
}

/** A Parquet row group, which the SQL engine decodes. */
export interface EncodedRows {
  /** Equal for groups that can be joined in one file. */
  readonly schema: string;
  /** The selected columns, in the order that the joined file has them. */
  readonly columns: readonly Omit<FileColumn, 'type'>[];
  /** The indexes of those that may have a NULL. */
  readonly withNulls: readonly number[];
  readonly bytes: Uint8Array<ArrayBuffer>;
  readonly detail: Json;
}

/** Consecutive rows of a group. No buffer behind them is used again by their decoder. */
export interface Decoded {
  readonly records: Pick<Records, 'count' | 'verdicts' | 'rejections' | 'fields' | 'unselected'>;
  /** In a typed format: the selected columns, whose values `records.fields` has in this order. */
  readonly columns?: readonly FileColumn[];
  /** In a typed format, in place of `columns` and of any values. */
  readonly encoded?: EncodedRows;
  /** In other formats: each record as it is kept if it is rejected, and what is needed to read it again. */
  readonly originals?: Pick<Records, 'starts' | 'ends'> & {
    readonly bytes: Uint8Array<ArrayBuffer>;
    readonly context: Json;
  };
}

/**
 * Gives all of a group's rows, a few MiB at a time. The steps of several groups may be taken in turns. No step is
 * taken after the last row, so a decoder has checked the whole group before it gives that.
 */
export type GroupDecoder = (group: GroupData) => AsyncIterator<Decoded, void>;

/** A format whose files are read whole, by groups of rows. A position is a count of rows. Damage throws `UnreadableFile`. */
export interface Container<Options = JsonObject> {
  /**
   * Its files have their own types, and a pipeline is bound to each schema that it meets. Only the
   * paths of its fields then mean anything. Otherwise each field is given in its own type, as from text.
   */
  readonly isTyped: boolean;
  /** Says what is wrong with these options where the records are in files, if anything. */
  checkOptions?(options: Options): string | undefined;
  /** Every group from the start of the file, with the bytes that `paths` need. */
  listGroups(file: FileBytes, options: Options, paths: readonly Path[]): AsyncIterable<Group>;
  /** Runs on a worker thread. */
  createDecoder(options: Options, fields: readonly Field[]): Promise<GroupDecoder>;
  /**
   * The pieces of a file with the schema of `model`, and the rows of `groups` in order. If it has rows, its decimals
   * may be of a greater precision, and are still to be checked against their own.
   */
  join?(model: EncodedRows, groups: readonly EncodedRows[]): Promise<Uint8Array[]>;
}
