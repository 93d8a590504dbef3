import { setFlagsFromString } from 'node:v8';

// V8 collects when the heap, with the buffers that have come since the last time, has grown by some
// share of what was live. These set the share only once there is need, since threads that start
// after a flag is set cannot use cached code.

const MANY_ENTRIES = 10_000;
let growth: 'loose' | 'tight' | 'fixed' | undefined;

/** The flags are the whole process's, so they are not ours to set in a program that embeds the engine. */
export function leaveHeapAlone(): void {
  growth = 'fixed';
}

/** The heap of a bulk load is so small that a few slices in flight would set off a full collection. */
export function loosenHeap(): void {
  if (growth) return;
  growth = 'loose';
  setFlagsFromString('--heap-growing-percent=400');
}

/** A large ledger is live for good, and a heap of several times its size would be most of the process. */
export function restrainHeap(entries: number): void {
  if (growth === 'tight' || growth === 'fixed' || entries < MANY_ENTRIES) return;
  growth = 'tight';
  setFlagsFromString('--heap-growing-percent=20');
}
