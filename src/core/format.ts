import type { ColumnType, StructField } from './column-type.ts';
import type { Container } from './container.ts';
import type { Field, Path } from './field.ts';
import type { Json, JsonObject } from './json.ts';
import type { MessageScanner, SchemaLookup } from './message.ts';
import type { OptionsSchema } from './options.ts';
import type { StreamProblem } from './source.ts';
import type { FieldVectors } from './vector.ts';

export const MAX_RECORD_BYTES = 64 * 1024 * 1024;
export const TOO_LONG = `the record is longer than ${MAX_RECORD_BYTES / 2 ** 20} MiB`;
export const MAX_NESTING = 1000;

/** A stream's first slice holds this much, or all of it. Detection looks no further. */
export const SAMPLE_BYTES = 256 * 1024;

/** So many names of unselected fields are kept. A record's keys may be data, and have no end. */
export const MOST_UNSELECTED = 100;

/** What becomes of a record. */
export const Verdict = { load: 0, filtered: 1, rejected: 2 } as const;

/**
 * Why a record is rejected: it is malformed, a value does not convert or cannot be computed, its key
 * is taken, or it breaks another constraint, NOT NULL among them.
 */
export type RejectionKind = 'parser' | 'value' | 'duplicate' | 'constraint';

/** A definition's own rule for bad records, which a limit that is given to START takes the place of. */
export interface ErrorPolicy {
  /** How many it keeps before it fails. -1 for any number. */
  readonly limit: number;
  /** Those of these kinds are kept, and do not count. */
  readonly skipped: readonly RejectionKind[];
}

export interface Rejection {
  /** Unless stated, `parser`. */
  readonly kind?: RejectionKind;
  readonly message: string;
  readonly column?: string;
}

/** The records of one scan. Offsets and lines count from the scan's first byte, from 0. */
export interface Records {
  readonly count: number;
  /** Where each record starts. Scanning may resume there. */
  readonly starts: Uint32Array;
  readonly ends: Uint32Array;
  readonly lines: Uint32Array;
  readonly verdicts: Uint8Array;
  readonly rejections: ReadonlyMap<number, Rejection>;
  /** The scanner's state at the start of a row, listed where it changes. */
  readonly states: readonly { readonly row: number; readonly state: Json }[];
  readonly fields: readonly FieldVectors[];
  /** The names of fields that these records have, and that no path leads into. */
  readonly unselected?: readonly string[];
}

/** Rejects more rows of some records, in place of their verdicts. */
export function withRejections(records: Records, reasons: ReadonlyMap<number, string>): Records {
  const rejections = new Map(records.rejections);
  for (const [row, message] of reasons) {
    records.verdicts[row] = Verdict.rejected;
    rejections.set(row, { message });
  }
  return { ...records, rejections };
}

export interface ScanResult {
  readonly records: Records;
  /** The bytes and line ends dealt with. The next scan starts there, with `state`. */
  readonly consumed: number;
  readonly lines: number;
  readonly state: Json | undefined;
  /** `pending`: the bytes end inside a record. `full`: there are more records than fit. */
  readonly stop: 'end' | 'pending' | 'full';
  readonly problem?: StreamProblem & { readonly line?: number };
  readonly warnings?: readonly string[];
}

/**
 * Invariants:
 * - the records do not depend on where the input is cut into scans;
 * - a `final` scan, or one of more than `MAX_RECORD_BYTES`, always gets past its first record.
 */
export interface Scanner {
  /** `state` is undefined at the start of a stream. The buffer may be overwritten after `bytes`. */
  scan(bytes: Uint8Array<ArrayBuffer>, state: Json | undefined, final: boolean): ScanResult;
}

/**
 * Guesses the last record boundary in the next bytes of one read, so that slices can be scanned
 * side by side. A wrong guess costs time and nothing else. Gives 0 when it has no guess.
 */
export type Splitter = (bytes: Buffer) => number;

/** How a format's records are found in a file that is read from its start to its end, and may be tailed. */
export interface Scanning<Options = JsonObject> {
  createSplitter(options: Options): Splitter;
  /** Runs on a worker thread. */
  createScanner(options: Options, fields: readonly Field[]): Promise<Scanner>;
}

/** How a format's record is read from a message. */
export interface Messaging<Options = JsonObject> {
  /** Says what is wrong with these options where the records are messages, if anything. */
  checkOptions(options: Options): Promise<string | undefined>;
  createSchemaLookup?(options: Options): SchemaLookup | undefined;
  /** Runs on a worker thread. */
  createScanner(options: Options, fields: readonly Field[]): Promise<MessageScanner>;
}

/** How delimited text is laid out, as far as its first rows show. */
export interface Survey {
  /** The options that read it, and that are not stated. */
  readonly options: JsonObject;
  /** A name for each field, which is empty where it has none. */
  readonly names: readonly string[];
}

/** A format. It reads files if it has `scanning` or `container`, and messages if it has `messaging`. */
export interface Format<Options = JsonObject> {
  readonly names: readonly string[];
  readonly options: OptionsSchema;
  /** Whether a point in a number is a decimal point whatever the writer's locale. */
  readonly pointIsDecimal: boolean;
  /** It has values that are bytes. In the JSON of a nested field, it spells each BLOB as SQL does: `a\xff`. */
  readonly hasBytes?: boolean;
  /** It gives a nested field that has a `storage` as vectors. */
  readonly readsNested?: boolean;
  /** It is a program's own code, which cannot be sent to a worker. So it scans on the main thread, and never ahead. */
  readonly isLocal?: boolean;
  /** Says what is wrong with these options together, if anything. */
  checkOptions?(options: Options): string | undefined;
  /** Says why the format cannot give this field, if it cannot. */
  checkField?(field: Field, options: Options): string | undefined;
  /** The type of a value that is not text. It is then extracted as that type, and converted from it. */
  typeOf?(path: Path, options: Options): ColumnType | undefined;
  /** It gives a field that has `except`. */
  readonly rescues?: boolean;
  /** Examines the top of a file, or messages a line each, with no SELECT to go by. It throws where that is ambiguous. */
  survey?(head: Uint8Array, isWhole: boolean, options: Options, mayHaveHeader: boolean): Promise<Survey>;
  /** The fields that the writer of a record has declared. The record is as a part gives its original. */
  declaredFields?(raw: Uint8Array, context: Json | undefined, options: Options): Promise<StructField[]>;
  readonly scanning?: Scanning<Options>;
  readonly container?: Container<Options>;
  readonly messaging?: Messaging<Options>;
}
