import { LOWER_U } from '../columns/bytes.ts';
import type { Input } from '../columns/input.ts';
import type { Output } from '../columns/output.ts';
import { Unreadable } from './children.ts';
import { ESCAPED, HEX_VALUES, plainTextEnd } from './syntax.ts';

export const HALF_A_PAIR = 'a string has half of a surrogate pair, which is no character';
const BACKSLASH_U = 0x755c;
const ESCAPE_BYTES = 6;

function unitAt(bytes: Buffer, escapeAt: number): number {
  let unit = 0;
  for (let at = escapeAt + 2; at < escapeAt + ESCAPE_BYTES; at++) unit = unit * 16 + HEX_VALUES[bytes[at]];
  return unit;
}

function writeCharacter(output: Output, code: number): void {
  const following = code < 0x80 ? 0 : code < 0x800 ? 1 : code < 0x10000 ? 2 : 3;
  output.byte(following === 0 ? code : (0xff80 >> following) | (code >> (6 * following)));
  for (let left = following; left-- > 0; ) output.byte(0x80 | ((code >> (6 * left)) & 0x3f));
}

/** Writes the UTF-8 of the checked string from `start` to `end`. */
export function writeUnescaped({ bytes, view }: Input, start: number, end: number, output: Output): void {
  for (let at = start + 1; ; ) {
    const escapeAt = plainTextEnd(view, at);
    output.copy(bytes, at, escapeAt);
    if (escapeAt === end - 1) return;
    if (bytes[escapeAt + 1] !== LOWER_U) {
      output.byte(ESCAPED[bytes[escapeAt + 1]]);
      at = escapeAt + 2;
      continue;
    }
    let code = unitAt(bytes, escapeAt);
    at = escapeAt + ESCAPE_BYTES;
    if (code >= 0xd800 && code < 0xe000) {
      const low = code < 0xdc00 && view.getUint16(at, true) === BACKSLASH_U ? unitAt(bytes, at) : 0;
      if (low < 0xdc00 || low >= 0xe000) throw new Unreadable(HALF_A_PAIR);
      code = 0x10000 + ((code - 0xd800) << 10) + (low - 0xdc00);
      at += ESCAPE_BYTES;
    }
    writeCharacter(output, code);
  }
}
