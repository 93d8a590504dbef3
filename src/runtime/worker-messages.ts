import type { Field } from '../core/field.ts';
import type { Records, ScanResult } from '../core/format.ts';
import type { Json, JsonObject } from '../core/json.ts';
import type { Parcel, Unpacked } from '../core/message.ts';

/** What a part's objects cost besides their buffers. */
const OVERHEAD_BYTES = 4096;
const REJECTION_BYTES = 300;

/** All that a worker needs to build a pipeline's scanner. */
export interface ScannerSpec {
  readonly format: string;
  readonly options: JsonObject;
  readonly fields: readonly Field[];
  readonly source: string;
  readonly metadataKeys: readonly string[];
}

export interface ScanJob {
  /** Moved to the worker, and moved back with the result. */
  readonly bytes: Uint8Array<ArrayBuffer>;
  readonly state: Json | undefined;
  readonly final: boolean;
}

export interface Scanned extends ScanResult {
  readonly bytes: Uint8Array<ArrayBuffer>;
}

export interface MessageJob {
  readonly parcel: Parcel;
  /** Those that a worker has asked for. */
  readonly schemas: ReadonlyMap<number, Json>;
}

export interface ScannedMessages extends Omit<Unpacked, 'messages' | 'refusals'> {
  /** What the records' starts and ends point into. */
  readonly bytes: Uint8Array<ArrayBuffer>;
  readonly records: Records;
}

/** A parcel that is sent back, to come again with these schemas. */
export interface Unscanned {
  readonly unknownSchemas: readonly number[];
  readonly parcel: Parcel;
}

export type Job = ScanJob | MessageJob;
export type Result = Scanned | ScannedMessages | Unscanned;

/** `spec` comes with a worker's first job for a scanner. `spares` are buffers for it to put results in. */
export type Request =
  | {
      readonly kind: 'scan';
      readonly scanner: number;
      readonly spec?: ScannerSpec;
      readonly job: Job;
      readonly spares: ArrayBuffer[];
    }
  | { readonly kind: 'forget'; readonly scanner: number };

/** One for each scan, in order. */
export type Reply = { readonly result: Result } | { readonly error: string };

/** The memory behind a result, each buffer once, starting with its input's. */
export function buffersOf(result: Result): ArrayBuffer[] {
  if ('parcel' in result) return [result.parcel.bytes.buffer];
  const { bytes, records } = result;
  const views = [
    bytes,
    records.verdicts,
    ...records.fields.flatMap(({ values, declined }) => [values.heap, declined?.heap]),
    ...('offsets' in result
      ? [result.offsets, ...[...result.metadata.values()].flatMap(({ data, nulls, heap }) => [data, nulls, heap])]
      : []),
  ];
  return [...new Set(views.flatMap((view) => (view ? [view.buffer as ArrayBuffer] : [])))];
}

/** The memory that a part made from this result holds, in bytes. */
export function weightOf(result: Scanned | ScannedMessages): number {
  return buffersOf(result).reduce(
    (sum, buffer) => sum + buffer.byteLength,
    OVERHEAD_BYTES + result.records.rejections.size * REJECTION_BYTES,
  );
}
