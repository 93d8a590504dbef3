import { MAX_NESTING } from '../../../src/core/format.ts';
import {
  BACKSLASH,
  BACKSLASHES,
  CARRIAGE_RETURN,
  CLOSE_BRACE,
  CLOSE_BRACKET,
  COLON,
  COMMA,
  EACH_BYTE,
  firstFlaggedByte,
  HIGH_BITS,
  isDigit,
  LINE_FEED,
  LOWER_CASE_BIT,
  LOWER_E,
  LOWER_F,
  LOWER_N,
  LOWER_T,
  LOWER_U,
  MINUS,
  OPEN_BRACE,
  OPEN_BRACKET,
  PLUS,
  POINT,
  QUOTE,
  QUOTES,
  SPACE,
  SPACES,
  TAB,
  ZERO,
} from '../columns/bytes.ts';
import type { Input } from '../columns/input.ts';

/** What the methods here give for text that is not JSON. */
export const BROKEN = -1;

/** Four letters each, as a little-endian number. */
export const NULL_WORD = 0x6c6c756e;
export const TRUE_WORD = 0x65757274;
export const FALSE_TAIL = 0x65736c61;

/** Added to a byte, or taken from it, these set its high bit unless it is a digit. */
const PAST_NINES = 0x46464646;
const ZEROS = 0x30303030;

const tableOf = (entryFor: (character: string) => number): Int8Array =>
  Int8Array.from({ length: 256 }, (_, byte) => entryFor(String.fromCharCode(byte)));

/** By the byte after a backslash, the byte that the two stand for, or 0. */
export const ESCAPED = tableOf((character) => '"\\/\b\f\n\r\t'.charCodeAt('"\\/bfnrt'.indexOf(character)));
/** By byte, the value of a hexadecimal digit, or -1. */
export const HEX_VALUES = tableOf((character) => '0123456789abcdef'.indexOf(character.toLowerCase()));

export function isBlank(byte: number): boolean {
  return byte === SPACE || byte === LINE_FEED || byte === CARRIAGE_RETURN || byte === TAB;
}

/** The next quote, backslash or control character. It tests four bytes at a time. */
export function plainTextEnd(view: DataView, start: number): number {
  for (let at = start; ; at += 4) {
    const word = view.getInt32(at, true);
    const flags =
      (((word ^ QUOTES) - EACH_BYTE) | ((word ^ BACKSLASHES) - EACH_BYTE) | (word - SPACES)) & ~word & HIGH_BITS;
    if (flags !== 0) return at + firstFlaggedByte(flags);
  }
}

/** Checks JSON text. Each method takes the offset of a thing and gives the offset after it, or `BROKEN`. */
export class Syntax {
  readonly input: Input;
  /** Line feeds passed since this was last reset. */
  lines = 0;
  /** Where and why the text stopped being JSON. At the input's end, it may be merely incomplete. */
  brokenAt = 0;
  reason = '';
  /** Whether the string last passed has an escape in it. */
  hasEscape = false;

  constructor(input: Input) {
    this.input = input;
  }

  fail(at: number, reason: string): number {
    this.brokenAt = at;
    this.reason = reason;
    return BROKEN;
  }

  skipBlanks(start: number): number {
    const { bytes } = this.input;
    let at = start;
    for (let byte = bytes[at]; byte <= SPACE && isBlank(byte); byte = bytes[++at]) {
      if (byte === LINE_FEED) this.lines++;
    }
    return at;
  }

  /** `depth` is the number of objects and arrays around the value. */
  skipValue(at: number, depth: number): number {
    switch (this.input.bytes[at]) {
      case QUOTE:
        return this.skipString(at);
      case OPEN_BRACE:
        return this.skipObject(at, depth);
      case OPEN_BRACKET:
        return this.skipArray(at, depth);
      case LOWER_T:
        return this.input.view.getInt32(at, true) === TRUE_WORD ? at + 4 : this.failWord(at, 'true');
      case LOWER_F:
        return this.input.view.getInt32(at + 1, true) === FALSE_TAIL ? at + 5 : this.failWord(at, 'false');
      case LOWER_N:
        return this.input.view.getInt32(at, true) === NULL_WORD ? at + 4 : this.failWord(at, 'null');
      default:
        return this.skipNumber(at);
    }
  }

  skipString(start: number): number {
    const { bytes, view } = this.input;
    this.hasEscape = false;
    for (let at = plainTextEnd(view, start + 1); ; at = plainTextEnd(view, at)) {
      if (bytes[at] === QUOTE) return at + 1;
      if (bytes[at] !== BACKSLASH) return this.fail(at, 'a string is not closed, or has a control character in it');
      this.hasEscape = true;
      const isUnicode = bytes[++at] === LOWER_U;
      if (!isUnicode && ESCAPED[bytes[at]] === 0) return this.fail(at, 'a string has a wrong escape');
      const escapeEnd = at + (isUnicode ? 5 : 1);
      for (at++; at < escapeEnd; at++) {
        if (HEX_VALUES[bytes[at]] < 0) return this.fail(at, 'a string has a wrong escape');
      }
    }
  }

  skipKey(at: number): number {
    return this.input.bytes[at] === QUOTE ? this.skipString(at) : this.fail(at, 'a quoted key is expected');
  }

  /** From the end of a key to its value. */
  skipColon(keyEnd: number): number {
    const { bytes } = this.input;
    if (bytes[keyEnd] === COLON && bytes[keyEnd + 1] > SPACE) return keyEnd + 1;
    const at = this.skipBlanks(keyEnd);
    return bytes[at] === COLON ? this.skipBlanks(at + 1) : this.fail(at, '":" is expected');
  }

  /** From an opening bracket to the first member or element, or to the closing bracket. */
  open(at: number, depth: number): number {
    return depth < MAX_NESTING
      ? this.skipBlanks(at + 1)
      : this.fail(at, `values are nested deeper than ${MAX_NESTING}`);
  }

  /** From the end of a member or element to the next one, or to the closing bracket. */
  advance(valueEnd: number, closer: number): number {
    if (valueEnd < 0) return valueEnd;
    const { bytes } = this.input;
    if (bytes[valueEnd] === COMMA && bytes[valueEnd + 1] === QUOTE) return valueEnd + 1;
    const at = this.skipBlanks(valueEnd);
    if (bytes[at] === closer) return at;
    if (bytes[at] !== COMMA)
      return this.fail(at, closer === CLOSE_BRACE ? '"," or "}" is expected' : '"," or "]" is expected');
    const next = this.skipBlanks(at + 1);
    return bytes[next] === closer ? this.fail(next, 'a comma is followed by nothing') : next;
  }

  /** The text of the checked string from `start` to `end`. */
  decode(start: number, end: number): string {
    const { input } = this;
    const isPlain = plainTextEnd(input.view, start + 1) === end - 1;
    return isPlain ? input.text(start + 1, end - 1) : (JSON.parse(input.text(start, end)) as string);
  }

  private skipObject(start: number, depth: number): number {
    const { bytes } = this.input;
    let at = this.open(start, depth);
    while (at >= 0 && bytes[at] !== CLOSE_BRACE) {
      at = this.skipKey(at);
      if (at >= 0) at = this.skipColon(at);
      if (at >= 0) at = this.advance(this.skipValue(at, depth + 1), CLOSE_BRACE);
    }
    return at < 0 ? at : at + 1;
  }

  private skipArray(start: number, depth: number): number {
    const { bytes } = this.input;
    let at = this.open(start, depth);
    while (at >= 0 && bytes[at] !== CLOSE_BRACKET) at = this.advance(this.skipValue(at, depth + 1), CLOSE_BRACKET);
    return at < 0 ? at : at + 1;
  }

  private failWord(start: number, word: string): number {
    let at = start;
    while (this.input.bytes[at] === word.charCodeAt(at - start)) at++;
    return this.fail(at, 'a value is expected');
  }

  private skipNumber(start: number): number {
    const { bytes } = this.input;
    let at = bytes[start] === MINUS ? start + 1 : start;
    if (!isDigit(bytes[at])) return this.fail(at, 'a value is expected');
    at = bytes[at] === ZERO ? at + 1 : this.skipDigits(at);
    if (bytes[at] === POINT) at = this.skipDigits(at + 1);
    if (at < 0 || (bytes[at] | LOWER_CASE_BIT) !== LOWER_E) return at;
    return this.skipDigits(bytes[at + 1] === MINUS || bytes[at + 1] === PLUS ? at + 2 : at + 1);
  }

  /** Four bytes at a time, since a loop over a number's digits ends where the processor does not expect it. */
  private skipDigits(start: number): number {
    const { view } = this.input;
    for (let at = start; ; at += 4) {
      const word = view.getInt32(at, true);
      const others = ((word + PAST_NINES) | (word - ZEROS) | word) & HIGH_BITS;
      if (others === 0) continue;
      const end = at + firstFlaggedByte(others);
      return end > start ? end : this.fail(end, 'a digit is expected');
    }
  }
}
