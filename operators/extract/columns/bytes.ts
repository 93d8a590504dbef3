export const TAB = 0x09;
export const LINE_FEED = 0x0a;
export const CARRIAGE_RETURN = 0x0d;
export const SPACE = 0x20;
export const QUOTE = 0x22;
export const PLUS = 0x2b;
export const COMMA = 0x2c;
export const MINUS = 0x2d;
export const POINT = 0x2e;
export const ZERO = 0x30;
export const COLON = 0x3a;
export const UPPER_T = 0x54;
export const UPPER_Z = 0x5a;
export const OPEN_BRACKET = 0x5b;
export const BACKSLASH = 0x5c;
export const CLOSE_BRACKET = 0x5d;
export const LOWER_E = 0x65;
export const LOWER_F = 0x66;
export const LOWER_N = 0x6e;
export const LOWER_T = 0x74;
export const LOWER_U = 0x75;
export const OPEN_BRACE = 0x7b;
export const CLOSE_BRACE = 0x7d;

/** The two bytes, as a little-endian number. */
export const CRLF = 0x0a0d;

/** Or-ing this in makes an ASCII letter lower case. */
export const LOWER_CASE_BIT = 0x20;

/** For testing the four bytes of a word at once. */
export const EACH_BYTE = 0x01010101;
export const HIGH_BITS = -0x7f7f7f80;
export const LOW_BITS = 0x7f7f7f7f;
export const QUOTES = 0x22222222;
export const BACKSLASHES = 0x5c5c5c5c;
export const SPACES = 0x20202020;
/** Line ends, and the zeros after the input, are below this in every byte. */
export const LINE_END_LIMITS = 0x0e0e0e0e;

export function isDigit(byte: number): boolean {
  return (byte - ZERO) >>> 0 < 10;
}

/** The index of the first byte, in a little-endian word, whose high bit is set in `flags`. */
export function firstFlaggedByte(flags: number): number {
  return (31 - Math.clz32(flags & ((0 - flags) | 0))) >>> 3;
}
