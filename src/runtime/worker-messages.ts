import type { Decoded, GroupData } from '../core/container.ts';
import type { Field } from '../core/field.ts';
import type { Records, ScanResult } from '../core/format.ts';
import type { Json, JsonObject } from '../core/json.ts';
import type { Parcel, Unpacked } from '../core/message.ts';
import type { Vector } from '../core/vector.ts';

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

/** Asks for the next rows of a group, whose data comes with the first such job. */
export interface DecodeJob {
  readonly group: number;
  readonly data?: GroupData;
}

/** With neither member, the group has no more rows. */
export interface DecodeStep {
  readonly decoded: Decoded | undefined;
  readonly damage?: string;
}

export type Job = ScanJob | MessageJob | DecodeJob;
export type Result = Scanned | ScannedMessages | Unscanned | DecodeStep;

/** `spec` comes with a worker's first job for a scanner. `spares` are buffers for it to put results in. */
export type Request =
  | {
      readonly kind: 'scan';
      readonly scanner: number;
      readonly spec?: ScannerSpec;
      readonly job: Job;
      readonly spares: ArrayBuffer[];
    }
  /** Forgets one of a scanner's groups, or else the scanner. */
  | { readonly kind: 'forget'; readonly scanner: number; readonly group?: number };

/** One for each scan, in order. */
export type Reply = { readonly result: Result } | { readonly error: string };

type View = ArrayBufferView | undefined;

function viewsOf(vector: Vector | undefined): View[] {
  return vector ? [vector.data, vector.nulls, vector.heap, ...(vector.children ?? []).flatMap(viewsOf)] : [];
}

function viewsIn(result: Result): View[] {
  if ('parcel' in result) return [result.parcel.bytes];
  if ('decoded' in result) {
    if (!result.decoded) return [];
    const { records, encoded, originals } = result.decoded;
    const values = records.fields.flatMap(({ values, declined }) => [...viewsOf(values), ...viewsOf(declined)]);
    return [encoded?.bytes ?? originals?.bytes, originals?.starts, originals?.ends, records.verdicts, ...values];
  }
  const { bytes, records } = result;
  return [
    bytes,
    records.verdicts,
    ...records.fields.flatMap(({ values, declined }) => [...viewsOf(values), declined?.heap]),
    ...('offsets' in result ? [result.offsets, ...[...result.metadata.values()].flatMap(viewsOf)] : []),
  ];
}

/** The memory behind a result, each buffer once, starting with its input's. */
export function buffersOf(result: Result): ArrayBuffer[] {
  return [...new Set(viewsIn(result).flatMap((view) => (view?.buffer.byteLength ? [view.buffer as ArrayBuffer] : [])))];
}

/** The memory that a part made from this result holds, in bytes. */
export function weightOf(result: Scanned | ScannedMessages | { readonly decoded: Decoded }): number {
  const { rejections } = 'decoded' in result ? result.decoded.records : result.records;
  return buffersOf(result).reduce(
    (sum, buffer) => sum + buffer.byteLength,
    OVERHEAD_BYTES + rejections.size * REJECTION_BYTES,
  );
}
