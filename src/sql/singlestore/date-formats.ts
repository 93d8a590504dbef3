import { StatementError } from '../../core/errors.ts';
import type { Literal } from './cursor.ts';

/** MySQL's specifiers, each as a part of a SQL date pattern and as strftime has it. */
const SPECIFIERS: Readonly<Record<string, readonly [reading: string, writing: string]>> = {
  Y: ['YYYY', '%Y'],
  y: ['YY', '%y'],
  m: ['MM', '%m'],
  c: ['MM', '%-m'],
  b: ['MON', '%b'],
  M: ['MONTH', '%B'],
  d: ['DD', '%d'],
  e: ['DD', '%-d'],
  a: ['DY', '%a'],
  W: ['DAY', '%A'],
  H: ['HH24', '%H'],
  k: ['HH24', '%-H'],
  h: ['HH12', '%I'],
  I: ['HH12', '%I'],
  l: ['HH12', '%-I'],
  i: ['MI', '%M'],
  s: ['SS', '%S'],
  S: ['SS', '%S'],
  f: ['US', '%f'],
  p: ['AM', '%p'],
  T: ['HH24":"MI":"SS', '%H:%M:%S'],
  r: ['HH12":"MI":"SS" "AM', '%I:%M:%S %p'],
  '%': ['"%"', '%%'],
};

function rewritten(format: Literal, side: 0 | 1, literal: (character: string) => string): Literal {
  const value = format.value.replace(/%.?|./gsu, (piece) => {
    if (!piece.startsWith('%')) return literal(piece);
    const specifier = SPECIFIERS[piece.slice(1)];
    if (!specifier) throw new StatementError(`${piece} is not supported in a date format.`, format.at);
    return specifier[side];
  });
  return { ...format, value };
}

/** The pattern for TO_TIMESTAMP that reads what STR_TO_DATE does. */
export function readingPattern(format: Literal): Literal {
  return rewritten(format, 0, (character) => (character === '"' ? '-' : `"${character}"`));
}

/** The format for strftime that writes what DATE_FORMAT does. */
export function writingPattern(format: Literal): Literal {
  return rewritten(format, 1, (character) => character);
}

export function hasTime({ value }: Literal): boolean {
  return /%[HkhIlisSfTr]/.test(value);
}
