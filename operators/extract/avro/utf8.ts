import { isUtf8 } from 'node:buffer';
import { HIGH_BITS } from '../columns/bytes.ts';
import type { Input } from '../columns/input.ts';

/** Up to here a loop that looks for ASCII beats the native call. */
const LONGEST_LOOP = 256;

export function isText({ bytes, view }: Input, start: number, end: number): boolean {
  if (end - start <= LONGEST_LOOP) {
    let bits = 0;
    let at = start;
    for (; at + 4 <= end; at += 4) bits |= view.getInt32(at, true);
    bits |= view.getInt32(at, true) & ~(-1 << ((end - at) * 8));
    if ((bits & HIGH_BITS) === 0) return true;
  }
  return isUtf8(bytes.subarray(start, end));
}
