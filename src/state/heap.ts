import { setFlagsFromString } from 'node:v8';

const MANY_ENTRIES = 10_000;
let isRestrained = false;

/**
 * V8 lets the heap reach four times what is live before it collects, and a large ledger is live for
 * good. The flag waits for such a ledger, since threads that start after it cannot use cached code.
 */
export function restrainHeap(entries: number): void {
  if (isRestrained || entries < MANY_ENTRIES) return;
  isRestrained = true;
  setFlagsFromString('--heap-growing-percent=20');
}
