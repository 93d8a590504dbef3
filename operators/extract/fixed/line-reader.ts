import type { Field } from '../../../src/core/field.ts';
import { SPACE } from '../columns/bytes.ts';
import type { Column } from '../columns/column.ts';
import type { Input } from '../columns/input.ts';
import { indexOf, offsetsOf } from './layout.ts';
import type { FixedOptions } from './options.ts';
import { storeEnded, TextFields } from './text-fields.ts';

const isContinuation = (byte: number): boolean => (byte & 0xc0) === 0x80;

/** Cuts the selected fields from a line. */
export class LineReader {
  /** What is wrong with a line that `read` refuses. */
  readonly refusal: string;
  private readonly columns: readonly Column[];
  /** For each column, its place in WIDTHS, or -1 where it takes the line as it is. */
  private readonly indexes: Int32Array;
  private readonly characterOffsets: readonly number[];
  private readonly byteOffsets: number[];
  private readonly padding: number;
  private readonly text: TextFields;

  constructor(options: FixedOptions, fields: readonly Field[], columns: readonly Column[]) {
    this.columns = columns;
    this.indexes = Int32Array.from(fields, ({ path, isPresence }) => (isPresence ? -1 : indexOf(path)));
    this.characterOffsets = offsetsOf(options.widths);
    this.byteOffsets = [...this.characterOffsets];
    this.padding = options.padding_character?.charCodeAt(0) ?? SPACE;
    this.text = new TextFields(options, ' ');
    this.refusal = `the line has text past the ${this.characterOffsets.at(-1)} characters of WIDTHS. If that is expected, add a width for the rest`;
  }

  /** Says whether the line fits the widths. A short one does, since editors strip trailing spaces. */
  read(input: Input, start: number, end: number, row: number, isAscii: boolean): boolean {
    const { columns, indexes, text } = this;
    const { bytes } = input;
    const offsets = isAscii ? this.characterOffsets : this.measure(bytes, start, end);
    if (offsets.length > 1) {
      for (let at = start + offsets[offsets.length - 1]; at < end; at++)
        if (bytes[at] !== SPACE && bytes[at] !== this.padding) return false;
    }
    for (let column = 0; column < columns.length; column++) {
      const index = indexes[column];
      if (index < 0) storeEnded(columns[column], input, start, end, row);
      else {
        const to = Math.min(start + offsets[index + 1], end);
        text.store(columns[column], input, Math.min(start + offsets[index], to), to, row);
      }
    }
    return true;
  }

  /** The fields' offsets in a line whose characters may be several bytes. */
  private measure(bytes: Buffer, start: number, end: number): readonly number[] {
    const { characterOffsets, byteOffsets } = this;
    let at = start;
    let characters = 0;
    for (let index = 1; index < characterOffsets.length; index++) {
      for (const wanted = characterOffsets[index]; characters < wanted && at < end; characters++) {
        do at++;
        while (at < end && isContinuation(bytes[at]));
      }
      byteOffsets[index] = at - start;
    }
    return byteOffsets;
  }
}
