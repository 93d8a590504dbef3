import { arenaBytes } from './arena.ts';
import { LOWER_CASE_BIT, LOWER_T, ZERO } from './bytes.ts';
import { PRESENT, UNREAD } from './states.ts';
import { TypedColumn } from './typed-column.ts';

export class BooleanColumn extends TypedColumn {
  read(bytes: Buffer, at: number, row: number): number {
    const digit = bytes[at] - ZERO;
    const isTrue = digit === 1 || (bytes[at] | LOWER_CASE_BIT) === LOWER_T;
    arenaBytes[this.valueBase + row] = isTrue ? 1 : 0;
    arenaBytes[this.stateBase + row] = PRESENT;
    if (digit === 0 || digit === 1) return at + 1;
    const word = isTrue ? 'true' : 'false';
    for (let index = 0; index < word.length; index++) {
      if ((bytes[at + index] | LOWER_CASE_BIT) !== word.charCodeAt(index)) return UNREAD;
    }
    return at + word.length;
  }
}
