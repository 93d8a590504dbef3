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

/** `spec` comes with a worker's first job for a scanner. `spares` are buffers for it to put results in. */
export type Request =
  | {
      readonly kind: 'scan';
      readonly scanner: number;
      readonly spec?: ScannerSpec;
      readonly job: ScanJob;
      readonly spares: ArrayBuffer[];
    }
  | { readonly kind: 'forget'; readonly scanner: number };

/** One for each scan, in order. */
export type Reply = { readonly scanned: Scanned } | { readonly error: string };

/** The memory behind a result, each buffer once, starting with its input's. */
export function buffersOf({ bytes, records }: Scanned): ArrayBuffer[] {
  const heaps = records.fields.flatMap(({ values, declined }) => [values.heap, declined?.heap]);
  return [
    ...new Set([bytes, records.verdicts, ...heaps].flatMap((view) => (view ? [view.buffer as ArrayBuffer] : []))),
  ];
}
