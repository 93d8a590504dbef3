import { LOWER_CASE_BIT, ZERO } from './bytes.ts';
import { PRESENT } from './column.ts';
import { TypedColumn, UNREAD } from './typed-column.ts';

const WORDS = [Buffer.from('false'), Buffer.from('true')];

export class BooleanColumn extends TypedColumn {
  read(bytes: Buffer, at: number, row: number): number {
    const digit = bytes[at] - ZERO;
    if (digit === 0 || digit === 1) return this.set(row, digit, at + 1);
    const value = (bytes[at] | LOWER_CASE_BIT) === WORDS[1][0] ? 1 : 0;
    const word = WORDS[value];
    for (let index = 0; index < word.length; index++) {
      if ((bytes[at + index] | LOWER_CASE_BIT) !== word[index]) return UNREAD;
    }
    return this.set(row, value, at + word.length);
  }

  private set(row: number, value: number, end: number): number {
    this.view.setUint8(row, value);
    this.states[row] = PRESENT;
    return end;
  }
}
