import { MAX_RECORD_BYTES } from '../../../src/core/format.ts';
import { Unreadable } from '../json/children.ts';
import { COMMA, POINT, QUOTE, ZERO } from './bytes.ts';
import { Input } from './input.ts';
import { POWERS_OF_TEN } from './powers-of-ten.ts';

/** For each byte, what stands for it in a JSON string, if it does not stand for itself. */
export type Escapes = readonly (string | undefined)[];

const escapesOf = (spell: (character: string, byte: number) => string): Escapes =>
  Array.from({ length: 256 }, (_, byte) => {
    const character = String.fromCharCode(byte);
    const spelled = JSON.stringify(spell(character, byte)).slice(1, -1);
    return spelled === character ? undefined : spelled;
  });

export const TEXT_ESCAPES = escapesOf((character) => character);
/** As SQL spells a BLOB. */
export const BLOB_ESCAPES = escapesOf((character, byte) =>
  /\w/.test(character) ? character : `\\x${byte.toString(16).padStart(2, '0')}`,
);

const LONGEST_LOOP_COPY = 64;
const KEPT_BYTES = 1024 * 1024;

/** The text of one value, as it is written. It is then the input that a column stores it from. */
export class Output extends Input {
  private room = 0;

  clear(): void {
    this.length = 0;
    // The next to grow lets go of a huge value's memory.
    if (this.room > KEPT_BYTES) this.room = 0;
  }

  byte(byte: number): void {
    const at = this.extend(1);
    this.bytes[at] = byte;
  }

  ascii(text: string): void {
    const at = this.extend(text.length);
    const { bytes } = this;
    for (let index = 0; index < text.length; index++) bytes[at + index] = text.charCodeAt(index);
  }

  /** A whole number from 0 to 2^53, with zeros before it to make up `width`. */
  digits(value: number, width: number): void {
    let count = width;
    while (value >= POWERS_OF_TEN[count]) count++;
    const start = this.extend(count);
    const { bytes } = this;
    for (let at = start + count - 1, rest = value; at >= start; at--) {
      const tens = Math.floor(rest / 10);
      bytes[at] = ZERO + (rest - tens * 10);
      rest = tens;
    }
  }

  copy(source: Buffer, start = 0, end = source.length): void {
    const shift = this.extend(end - start) - start;
    const { bytes } = this;
    if (end - start > LONGEST_LOOP_COPY) source.copy(bytes, shift + start, start, end);
    else for (let at = start; at < end; at++) bytes[shift + at] = source[at];
  }

  /** Respells the number written from `start`. DECIMAL_SEPARATOR is about strings, so a format's own numbers are made to suit it. */
  useDecimalComma(start: number): void {
    const point = this.bytes.subarray(start, this.length).indexOf(POINT);
    if (point >= 0) this.bytes[start + point] = COMMA;
  }

  /** Gives the start of a JSON string's text, which is then written as it is. */
  openString(): number {
    this.byte(QUOTE);
    return this.length;
  }

  closeString(start: number, escapes = TEXT_ESCAPES): void {
    const { bytes, length } = this;
    let plainEnd = start;
    while (plainEnd < length && escapes[bytes[plainEnd]] === undefined) plainEnd++;
    if (plainEnd < length) {
      this.length = plainEnd;
      for (const byte of Buffer.from(bytes.subarray(plainEnd, length))) {
        const escaped = escapes[byte];
        if (escaped === undefined) this.byte(byte);
        else this.ascii(escaped);
      }
    }
    this.byte(QUOTE);
  }

  /** Adds room, and gives its start. */
  private extend(size: number): number {
    const { length } = this;
    if (length + size > this.room) this.grow(length + size);
    this.length = length + size;
    return length;
  }

  private grow(needed: number): void {
    const { bytes } = this;
    if (needed > MAX_RECORD_BYTES) throw new Unreadable(`its text is longer than ${MAX_RECORD_BYTES / 2 ** 20} MiB`);
    this.room = Math.min(needed * 2, MAX_RECORD_BYTES);
    this.reserve(this.room);
    bytes.copy(this.bytes, 0, 0, this.length);
  }
}
