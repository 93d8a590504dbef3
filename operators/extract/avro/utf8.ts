import { isUtf8 } from 'node:buffer';
import { HIGH_BITS } from '../columns/bytes.ts';
import type { Input } from '../columns/input.ts';

/** Up to these lengths a loop beats the native call. */
const LONGEST_ASCII = 256;
const LONGEST_OTHER = 64;

export function isText({ bytes, view }: Input, start: number, end: number): boolean {
  if (end - start <= LONGEST_ASCII) {
    let bits = 0;
    let at = start;
    for (; at + 4 <= end; at += 4) bits |= view.getInt32(at, true);
    bits |= view.getInt32(at, true) & ~(-1 << ((end - at) * 8));
    if ((bits & HIGH_BITS) === 0) return true;
  }
  return (end - start <= LONGEST_OTHER && isUsualText(bytes, start, end)) || isUtf8(bytes.subarray(start, end));
}

/** Takes the characters of up to three bytes whose first byte puts no special limit on the second. */
function isUsualText(bytes: Buffer, start: number, end: number): boolean {
  let at = start;
  while (at < end) {
    const first = bytes[at++];
    if (first < 0x80) continue;
    if (first < 0xc2 || first > 0xef || first === 0xe0 || first === 0xed || bytes[at++] >> 6 !== 2) return false;
    if (first > 0xe0 && bytes[at++] >> 6 !== 2) return false;
  }
  return at === end;
}
