import { LITERALS, MIN_REPEAT } from './byte-runs.ts';
import type { Cursor } from './cursor.ts';
import { fillSteps } from './longs.ts';
import { Runs } from './runs.ts';
import { decodeRunV2 } from './runs-v2.ts';

const LONG_BYTES = 8;

export class IntegerRuns extends Runs {
  constructor(
    cursor: Cursor,
    private readonly isV2: boolean,
    private readonly isSigned: boolean,
  ) {
    super(cursor);
  }

  /** The next values, two words each, which are good until the next call. */
  peek(count: number): Int32Array {
    this.decode(count * LONG_BYTES);
    const start = this.head >> 2;
    return this.words.subarray(start, start + count * 2);
  }

  take(count: number): Int32Array {
    const values = this.peek(count);
    this.head += count * LONG_BYTES;
    return values;
  }

  protected decodeRun(): number {
    const { cursor, isSigned, words, tail } = this;
    const count = this.isV2
      ? decodeRunV2(cursor, isSigned, words, tail >> 2)
      : decodeRunV1(cursor, isSigned, words, tail >> 2);
    return count * LONG_BYTES;
  }
}

function decodeRunV1(cursor: Cursor, isSigned: boolean, words: Int32Array, start: number): number {
  const header = cursor.byte();
  const isLiteral = header >= LITERALS;
  const count = isLiteral ? 0x100 - header : header + MIN_REPEAT;
  const step = isLiteral ? 0 : (cursor.byte() << 24) >> 24;
  const literalsEnd = start + (isLiteral ? count * 2 : 2);
  for (let at = start; at < literalsEnd; at += 2) {
    cursor.varint(isSigned);
    words[at] = cursor.low;
    words[at + 1] = cursor.high;
  }
  fillSteps(words, literalsEnd, start + count * 2, step, step >> 31);
  return count;
}
