import { BACKSLASH, QUOTE } from '../columns/bytes.ts';
import type { Input } from '../columns/input.ts';
import { isBlank } from './syntax.ts';

/** Copies checked JSON into `copy`, without the blanks between its tokens. */
export function compact({ bytes }: Input, start: number, end: number, copy: Input): Input {
  copy.reserve(end - start);
  const kept = copy.bytes;
  let length = 0;
  let isInString = false;
  for (let at = start; at < end; at++) {
    const byte = bytes[at];
    if (byte === QUOTE) isInString = !isInString;
    if (isInString || !isBlank(byte)) kept[length++] = byte;
    if (byte === BACKSLASH) kept[length++] = bytes[++at];
  }
  return copy.seal(length);
}
