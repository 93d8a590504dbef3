import { EACH_BYTE, LINE_FEED, SPACE } from '../columns/bytes.ts';
import type { Input } from '../columns/input.ts';
import { candidateEnd } from './candidate-end.ts';
import { FieldCursor, UNCLOSED } from './field-cursor.ts';
import type { DelimitedOptions } from './options.ts';

const UPPER_N = 0x4e;
const SEQUENCES = { 0: 0x00, b: 0x08, t: 0x09, n: 0x0a, r: 0x0d, Z: 0x1a } as Readonly<Record<string, number>>;
/** What each byte stands for after the escape character. */
const MEANINGS = Uint8Array.from({ length: 256 }, (_, byte) => SEQUENCES[String.fromCharCode(byte)] ?? byte);

/** A cursor for text with an escape character: in quoted fields, or with `ESCAPE_SEQUENCES` in all. */
export class EscapingCursor extends FieldCursor {
  private readonly escape: number;
  private readonly hasSequences: boolean;

  constructor(input: Input, delimiter: string, options: DelimitedOptions & { readonly escape_char: string }) {
    super(input, delimiter, options);
    this.escape = options.escape_char.charCodeAt(0);
    this.hasSequences = options.escape_sequences;
    if (this.hasSequences) this.escapeWord = Math.imul(this.escape, EACH_BYTE);
  }

  protected override nextBare(start: number): number {
    if (!this.hasSequences) return super.nextBare(start);
    const { bytes } = this.input;
    let escapedTo = start;
    let at = this.nextStop(start);
    while (!this.isFieldEnd(at)) {
      if (this.isEscape(at)) {
        this.countLine(++at);
        escapedTo = at + 1;
      }
      at = this.nextStop(at + 1);
    }
    let end = at;
    while (this.trims && end > escapedTo && bytes[end - 1] === SPACE) end--;
    if (escapedTo > start) this.unescape(start, end, false);
    else this.found(this.input, start, end, false);
    return at;
  }

  protected override nextQuoted(start: number): number {
    const { bytes, length } = this.input;
    let at = start;
    for (; bytes[at] !== this.quote || bytes[at + 1] === this.quote; at++) {
      if (at >= length) return UNCLOSED;
      if (bytes[at] === this.quote || this.isEscape(at)) at++;
      this.countLine(at);
    }
    const fieldEnd = this.endAfterQuote(at);
    if (fieldEnd >= 0) this.unescape(start, at, true);
    return fieldEnd;
  }

  /** The word search has room for two bytes besides line ends, so with a third it takes a byte at a time. */
  private nextStop(from: number): number {
    return this.terminator ? from : candidateEnd(this.input.view, from, this.delimiterWord, this.escapeWord);
  }

  private isEscape(at: number): boolean {
    const { bytes, length } = this.input;
    return bytes[at] === this.escape && at + 1 < length;
  }

  private countLine(at: number): void {
    if (!this.terminator && this.input.bytes[at] === LINE_FEED) this.innerLines++;
  }

  private unescape(start: number, end: number, isQuoted: boolean): void {
    const { unescaped } = this;
    const { bytes } = this.input;
    unescaped.reserve(end - start);
    const copy = unescaped.bytes;
    let length = 0;
    for (let at = start; at < end; at++) {
      if (this.isEscape(at)) copy[length++] = this.hasSequences ? MEANINGS[bytes[++at]] : bytes[++at];
      else copy[length++] = bytes[isQuoted && bytes[at] === this.quote ? ++at : at];
    }
    if (length === end - start) this.found(this.input, start, end, isQuoted);
    else this.found(unescaped.seal(length), 0, length, isQuoted);
    this.isNullMark = this.hasSequences && length === 1 && end - start === 2 && bytes[start + 1] === UPPER_N;
  }
}

export function createCursor(input: Input, delimiter: string, options: DelimitedOptions): FieldCursor {
  const { escape_char, field_optionally_enclosed_by: quote } = options;
  return escape_char && escape_char !== quote
    ? new EscapingCursor(input, delimiter, { ...options, escape_char })
    : new FieldCursor(input, delimiter, options);
}
