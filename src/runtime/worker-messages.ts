import type { Field } from '../core/field.ts';
import type { ScanResult } from '../core/format.ts';
import type { Json, JsonObject } from '../core/json.ts';

/** All that a worker needs to build a pipeline's scanner. */
export interface ScannerSpec {
  readonly format: string;
  readonly options: JsonObject;
  readonly fields: readonly Field[];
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

/** `spec` comes with a worker's first job for a scanner. */
export type Request =
  | { readonly kind: 'scan'; readonly scanner: number; readonly spec?: ScannerSpec; readonly job: ScanJob }
  | { readonly kind: 'forget'; readonly scanner: number };

/** One for each scan, in order. */
export type Reply = { readonly scanned: Scanned } | { readonly error: string };

/** The memory behind a result, each buffer once. */
export function buffersOf({ bytes, records }: Scanned): ArrayBuffer[] {
  const heaps = records.fields.flatMap(({ values, declined }) => [values.heap, declined?.heap]);
  return [
    ...new Set([bytes, records.verdicts, ...heaps].flatMap((view) => (view ? [view.buffer as ArrayBuffer] : []))),
  ];
}
