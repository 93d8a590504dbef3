import { ZERO } from './bytes.ts';
import { POWERS_OF_TEN } from './powers-of-ten.ts';

const LARGEST_HEAD = 1e14;
const MOST_TAIL_DIGITS = 7;
const SPLITTER = 2 ** 27 + 1;
/** Far more than the relative error of a correction, and far too little to matter but next to a tie. */
const DOUBT = 2 ** -40;

/** What `product`, the double nearest to `left * right`, lacks of it. Dekker's splitting makes each step exact. */
function productError(left: number, right: number, product: number): number {
  const leftHigh = left * SPLITTER - (left * SPLITTER - left);
  const rightHigh = right * SPLITTER - (right * SPLITTER - right);
  const leftLow = left - leftHigh;
  const rightLow = right - rightHigh;
  return leftHigh * rightHigh - product + leftHigh * rightLow + leftLow * rightHigh + leftLow * rightLow;
}

/**
 * The double nearest to the digits from `start` to `end`, divided by ten to the power of `places`, or NaN where it
 * cannot tell. Most programs print doubles with 17 digits, and making a string of those for `Number` is ten times as slow.
 */
export function longDouble(bytes: Buffer, start: number, end: number, places: number): number {
  let head = 0;
  let tail = 0;
  let tailDigits = 0;
  for (let at = start; at < end; at++) {
    const digit = bytes[at] - ZERO;
    if (digit < 0) continue;
    if (head < LARGEST_HEAD) head = head * 10 + digit;
    else {
      tail = tail * 10 + digit;
      tailDigits++;
    }
  }
  if (tailDigits > MOST_TAIL_DIGITS || places < 0 || places >= POWERS_OF_TEN.length) return Number.NaN;
  const factor = POWERS_OF_TEN[tailDigits];
  const divisor = POWERS_OF_TEN[places];
  const high = head * factor;
  const low = productError(head, factor, high) + tail;
  const quotient = high / divisor;
  const back = quotient * divisor;
  const correction = (high - back - productError(quotient, divisor, back) + low) / divisor;
  const value = quotient + correction * (1 + DOUBT);
  return value === quotient + correction * (1 - DOUBT) ? value : Number.NaN;
}
