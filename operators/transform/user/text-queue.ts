import type { Column } from '../../extract/columns/column.ts';
import { Input } from '../../extract/columns/input.ts';
import { UNITS } from './texts.ts';

/** Few enough that the strings still die young. */
const MOST_TEXTS = 2048;
const MOST_UNITS = 256 * 1024;
const MOST_BYTES_PER_UNIT = 3;

const input = new Input();

/** Texts on their way into a column. A native call for each would cost more than all the rest, so many are encoded at once. */
export class TextQueue {
  private readonly column: Column;
  private texts: string[] = [];
  private readonly rows = new Int32Array(MOST_TEXTS);
  private units = 0;

  constructor(column: Column) {
    this.column = column;
  }

  /** The text must be well formed, and its row later than the last. */
  add(text: string, row: number): void {
    if (this.texts.length === MOST_TEXTS || this.units > MOST_UNITS) this.flush();
    this.rows[this.texts.length] = row;
    this.texts.push(text);
    this.units += text.length;
  }

  /** Forgets the text of the latest row, if it has one. */
  drop(row: number): void {
    if (this.rows[this.texts.length - 1] === row) this.units -= (this.texts.pop() as string).length;
  }

  flush(): void {
    const { column, texts, rows } = this;
    if (texts.length === 0) return;
    // A reader may look past the end of a text, and stops at the zero.
    const joined = texts.join('\0');
    input.reserve(joined.length * MOST_BYTES_PER_UNIT);
    const { bytes, length } = input.seal(input.bytes.write(joined));
    for (let index = 0, start = 0; index < texts.length; index++) {
      const units = texts[index].length;
      const end = length === joined.length ? start + units : endOf(bytes, start, units);
      column.store(input, start, end, rows[index]);
      start = end + 1;
    }
    this.texts = [];
    this.units = 0;
  }
}

/** Where a text of so many UTF-16 units ends: at the byte that starts the character after it. */
function endOf(bytes: Buffer, start: number, units: number): number {
  let at = start;
  for (let left = units; left >= 0; at++) left -= UNITS[bytes[at] >> 4];
  return at - 1;
}
