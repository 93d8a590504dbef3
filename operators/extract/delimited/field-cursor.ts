import {
  CARRIAGE_RETURN,
  EACH_BYTE,
  HIGH_BITS,
  LINE_END_LIMITS,
  LINE_FEED,
  LOW_BITS,
  SPACE,
} from '../columns/bytes.ts';
import { Input } from '../columns/input.ts';
import { candidateEnd } from './candidate-end.ts';
import type { DelimitedOptions } from './options.ts';

/** What `next` gives for a field whose quotes are wrong. */
export const UNCLOSED = -1;
export const STRAY_TEXT = -2;

/** What `fieldsStart` gives for a line that has no fields. */
export const COMMENT = -1;
export const NO_PREFIX = -2;

const NO_QUOTE = -1;

/** Finds the fields and record ends of one dialect of delimited text. */
export class FieldCursor {
  readonly quote: number;
  readonly trims: boolean;
  readonly delimiter: Buffer;
  /** The delimiter's first byte, four times. */
  readonly delimiterWord: number;
  /** The escape character four times, where it works outside quotes. */
  escapeWord = 0;
  /** Set where records end with something other than line ends. */
  readonly terminator: Buffer | undefined;
  /** The value that `next` found: `source` is the input, or a copy with its escapes undone. */
  source: Input;
  start = 0;
  end = 0;
  isQuoted = false;
  /** The field is the escape sequence for NULL. */
  isNullMark = false;
  /** Line ends inside the fields found since this was last reset. */
  innerLines = 0;
  readonly input: Input;
  protected readonly unescaped = new Input();
  private readonly endsAtLoneReturn: boolean;
  private readonly comment: Buffer | undefined;
  private readonly prefix: Buffer | undefined;
  private readonly terminatorWord: number;

  constructor(input: Input, delimiter: string, options: DelimitedOptions) {
    const { record_delimiter: terminator, field_optionally_enclosed_by: quote } = options;
    this.input = input;
    this.source = input;
    this.quote = quote ? quote.charCodeAt(0) : NO_QUOTE;
    this.delimiter = Buffer.from(delimiter);
    this.terminator = terminator === undefined || terminator === '\n' ? undefined : Buffer.from(terminator);
    this.endsAtLoneReturn = terminator === undefined;
    this.trims = options.trim_whitespace === true;
    this.comment = options.comment_char ? Buffer.from(options.comment_char) : undefined;
    this.prefix = options.line_prefix ? Buffer.from(options.line_prefix) : undefined;
    this.delimiterWord = Math.imul(this.delimiter[0], EACH_BYTE);
    this.terminatorWord = Math.imul(this.terminator?.[0] ?? LINE_FEED, EACH_BYTE);
  }

  /** The length of the record delimiter at `at`, or 0. */
  terminatorAt(at: number): number {
    if (this.terminator) return this.matches(this.terminator, at) ? this.terminator.length : 0;
    const { bytes } = this.input;
    if (bytes[at] === LINE_FEED) return 1;
    if (bytes[at] !== CARRIAGE_RETURN) return 0;
    return bytes[at + 1] === LINE_FEED ? 2 : this.endsAtLoneReturn ? 1 : 0;
  }

  /** Whether the input ends in a CR at `at`, whose LF may be still to come. */
  isCutLineEnd(at: number): boolean {
    return at + 1 === this.input.length && !this.terminator && this.input.bytes[at] === CARRIAGE_RETURN;
  }

  /** Whether the input from `at` on could be the start of a record delimiter. */
  couldBeTerminator(at: number): boolean {
    const rest = this.input.bytes.subarray(at, this.input.length);
    return this.terminator
      ? rest.equals(this.terminator.subarray(0, rest.length))
      : rest.length === 0 || this.isCutLineEnd(at);
  }

  isDelimiter(at: number): boolean {
    return this.matches(this.delimiter, at) && this.terminatorAt(at) === 0;
  }

  isFieldEnd(at: number): boolean {
    return this.matches(this.delimiter, at) || this.terminatorAt(at) > 0 || at >= this.input.length;
  }

  isEmptyField(at: number): boolean {
    return this.isFieldEnd(this.skipSpaces(at));
  }

  /** Where the line that `start` is on ends, whatever its quotes. */
  lineEnd(start: number): number {
    const { length } = this.input;
    let at = this.candidateEnd(start);
    while (at < length && this.terminatorAt(at) === 0) at = this.candidateEnd(at + 1);
    return Math.min(at, length);
  }

  /** Where the first field is, in the line that starts at `start`. */
  fieldsStart(start: number): number {
    const { comment, prefix } = this;
    if (comment && this.matches(comment, start)) return COMMENT;
    if (!prefix) return start;
    const offset = this.input.bytes.subarray(start, this.lineEnd(start)).indexOf(prefix);
    return offset < 0 ? NO_PREFIX : start + offset + prefix.length;
  }

  /** Finds the field at `from`, and gives the offset of what ends it. */
  next(from: number): number {
    const start = this.skipSpaces(from);
    return this.input.bytes[start] === this.quote ? this.nextQuoted(start + 1) : this.nextBare(start);
  }

  /**
   * Passes up to `most` fields and their delimiters, and gives how many. The next field is at `start`. It counts a
   * one-byte delimiter four bytes at a time, and stops short of any quote, escape or line end.
   */
  passPlain(from: number, most: number): number {
    const { bytes, view } = this.input;
    const { delimiterWord, escapeWord } = this;
    const quoteWord = Math.imul(Math.max(this.quote, 0), EACH_BYTE);
    let passed = 0;
    let at = from;
    for (; ; at += 4) {
      const word = view.getInt32(at, true);
      const others = word ^ delimiterWord;
      const quotes = word ^ quoteWord;
      const escapes = word ^ escapeWord;
      // Unlike the usual test, this one borrows from no other byte, so its flags can be counted.
      const delimiters = ~(((others & LOW_BITS) + LOW_BITS) | others) & HIGH_BITS;
      const stops =
        ((quotes - EACH_BYTE) & ~quotes) | ((escapes - EACH_BYTE) & ~escapes) | ((word - LINE_END_LIMITS) & ~word);
      const count = passed + (Math.imul(delimiters >>> 7, EACH_BYTE) >>> 24);
      if ((stops & ~delimiters & HIGH_BITS) !== 0 || count > most) break;
      passed = count;
    }
    while (at > from && bytes[at - 1] !== this.delimiter[0]) at--;
    this.start = at;
    return passed;
  }

  /** The text of the field that `next` found. */
  text(): string {
    return this.source.text(this.start, this.end);
  }

  protected nextBare(start: number): number {
    const { input } = this;
    let at = this.candidateEnd(start);
    while (!this.isFieldEnd(at)) at = this.candidateEnd(at + 1);
    let end = at;
    while (this.trims && end > start && input.bytes[end - 1] === SPACE) end--;
    this.found(input, start, end, false);
    return at;
  }

  protected nextQuoted(start: number): number {
    const { input, quote } = this;
    const { bytes, length } = input;
    let hasDoubled = false;
    let at = start;
    for (; ; at++) {
      const byte = bytes[at];
      if (byte === quote) {
        if (bytes[at + 1] !== quote) break;
        hasDoubled = true;
        at++;
      } else if (byte <= CARRIAGE_RETURN) {
        if (at >= length) return UNCLOSED;
        if (!this.terminator && this.terminatorAt(at) === 1) this.innerLines++;
      }
    }
    const fieldEnd = this.endAfterQuote(at);
    if (fieldEnd < 0) return fieldEnd;
    if (hasDoubled) this.undouble(start, at);
    else this.found(input, start, at, true);
    return fieldEnd;
  }

  protected endAfterQuote(closingQuote: number): number {
    const fieldEnd = this.skipSpaces(closingQuote + 1);
    if (this.isFieldEnd(fieldEnd)) return fieldEnd;
    return this.mayBeCutDelimiter(fieldEnd) ? UNCLOSED : STRAY_TEXT;
  }

  private undouble(start: number, end: number): void {
    const { unescaped, quote } = this;
    const { bytes } = this.input;
    unescaped.reserve(end - start);
    const copy = unescaped.bytes;
    let length = 0;
    for (let at = start; at < end; at += bytes[at] === quote ? 2 : 1) copy[length++] = bytes[at];
    this.found(unescaped.seal(length), 0, length, true);
  }

  private mayBeCutDelimiter(at: number): boolean {
    const rest = this.input.bytes.subarray(at, this.input.length);
    return this.couldBeTerminator(at) || rest.equals(this.delimiter.subarray(0, rest.length));
  }

  private skipSpaces(from: number): number {
    let at = from;
    while (this.trims && this.input.bytes[at] === SPACE && !this.isFieldEnd(at)) at++;
    return at;
  }

  protected found(source: Input, start: number, end: number, isQuoted: boolean): void {
    this.source = source;
    this.start = start;
    this.end = end;
    this.isQuoted = isQuoted;
    this.isNullMark = false;
  }

  private candidateEnd(start: number): number {
    return candidateEnd(this.input.view, start, this.delimiterWord, this.terminatorWord);
  }

  private matches(expected: Buffer, at: number): boolean {
    const { bytes, length } = this.input;
    for (let index = 0; index < expected.length; index++) {
      if (bytes[at + index] !== expected[index]) return false;
    }
    return at + expected.length <= length;
  }
}
