import { PenstockError } from '../../../src/core/errors.ts';
import type { DigitLayout, TimeUnit } from '../../../src/core/field.ts';

export type PatternLanguage = 'java' | 'sql';

export type DatePart = TimeUnit | 'meridiem' | 'offset';

/** A date pattern as a regular expression (RE2) with one group for each of `parts`. */
export interface DatePattern {
  readonly text: string;
  readonly regex: string;
  readonly parts: readonly DatePart[];
  /** The first of the hundred years that a two-digit year may mean. */
  readonly firstYear?: number;
  readonly hasNanoseconds: boolean;
  /** The same pattern for the fast reader, where it is only digits and separators. */
  readonly layout?: DigitLayout;
}

type Token =
  | { readonly unit: TimeUnit; readonly minDigits: number; readonly maxDigits: number }
  | { readonly part: DatePart | undefined; readonly regex: string }
  | { readonly literal: string; readonly anySeparator?: boolean };

/** A fast reader must not look far past the end of its input. */
const LONGEST_LAYOUT = 40;

export const MINUTES_ADVICE = {
  sql: "Minutes are MI; for a Java pattern, add the argument 'java'",
  java: 'The month is MM and minutes are mm',
};

export const OFFSET_REGEX = String.raw`z|utc|gmt|(?:utc|gmt)?[+-]\d\d(?::?\d\d)?`;

const digits = (unit: TimeUnit, minDigits: number, maxDigits: number): Token => ({ unit, minDigits, maxDigits });
const MONTH_NAME: Token = { part: 'month', regex: '[a-z]{3,9}' };
const WEEKDAY: Token = { part: undefined, regex: '(?:mon|tue|wed|thu|fri|sat|sun)[a-z]*' };
const MERIDIEM: Token = { part: 'meridiem', regex: '[ap]m' };
const OFFSET: Token = { part: 'offset', regex: OFFSET_REGEX };
const JAVA_UNITS: Readonly<Record<string, TimeUnit>> = {
  M: 'month',
  L: 'month',
  d: 'day',
  H: 'hour',
  h: 'hour',
  m: 'minute',
  s: 'second',
};

function javaToken(run: string): Token {
  const [letter] = run;
  const { length } = run;
  if (letter === "'") return { literal: unquoteRun(run) };
  if (!/[a-z[\]]/i.test(letter)) return { literal: run };
  if (letter === 'y' || letter === 'u') return length === 2 ? digits('year', 2, 2) : digits('year', 4, 4);
  if ((letter === 'M' || letter === 'L') && length > 2) return MONTH_NAME;
  if (letter in JAVA_UNITS && length <= 2) return digits(JAVA_UNITS[letter], length, 2);
  if (letter === 'S' && length <= 9) return digits('fraction', length, length);
  if (letter === 'E') return WEEKDAY;
  if (letter === 'a') return MERIDIEM;
  if ('XxZz'.includes(letter)) return OFFSET;
  const advice = { Y: ' The year is yyyy.', D: ' The day of the month is dd.' }[letter] ?? '';
  throw new PenstockError(`"${run}" is not supported in a Java date pattern.${advice}`);
}

const SQL_TOKENS: Readonly<Record<string, Token>> = {
  YYYY: digits('year', 4, 4),
  YY: digits('year', 2, 2),
  MONTH: MONTH_NAME,
  MON: MONTH_NAME,
  MM: digits('month', 1, 2),
  DAY: WEEKDAY,
  DY: WEEKDAY,
  DD: digits('day', 1, 2),
  HH24: digits('hour', 1, 2),
  HH12: digits('hour', 1, 2),
  HH: digits('hour', 1, 2),
  MI: digits('minute', 1, 2),
  SS: digits('second', 1, 2),
  MS: digits('fraction', 1, 3),
  US: digits('fraction', 1, 6),
  NS: digits('fraction', 1, 9),
  ...Object.fromEntries([3, 6, 9].map((length) => [`FF${length}`, digits('fraction', 1, length)])),
  FF: digits('fraction', 1, 9),
  AM: MERIDIEM,
  PM: MERIDIEM,
  'TZH:TZM': OFFSET,
  TZH: OFFSET,
  TZ: OFFSET,
  OF: OFFSET,
};

function sqlToken(run: string): Token {
  if (run.startsWith('"')) return { literal: unquoteRun(run) };
  const token = SQL_TOKENS[run.toUpperCase()];
  if (token) return token;
  if (/[a-su-y%]/i.test(run)) {
    throw new PenstockError(
      `"${run}" is not part of a SQL date pattern such as 'YYYY-MM-DD HH24:MI:SS'. For a Java pattern, add the argument 'java'.`,
    );
  }
  return { literal: run, anySeparator: !/\w/.test(run) };
}

/** Splits a pattern into its fields, quoted texts and other characters. `sqlFields` has the longer of two names first. */
export function runsOf(text: string, language: PatternLanguage, sqlFields: readonly string[]): string[] {
  const runs =
    language === 'java' ? /'(?:[^']|'')*'|([a-zA-Z])\1*|./gsu : new RegExp(`"[^"]*"|${sqlFields.join('|')}|.`, 'gisu');
  return text.match(runs) ?? [];
}

/** The text in a run that starts with its language's quote. */
export function unquoteRun(run: string): string {
  if (run.startsWith('"')) return run.slice(1, -1);
  return run === "''" ? "'" : run.slice(1, -1).replaceAll("''", "'");
}

function tokensOf(text: string, language: PatternLanguage): Token[] {
  const tokens = runsOf(text, language, Object.keys(SQL_TOKENS)).map(language === 'java' ? javaToken : sqlToken);
  // With no separator beside it, only its full width tells where a number ends.
  const isNumber = (token: Token | undefined): boolean => token !== undefined && 'unit' in token;
  return tokens.map((token, index) =>
    'unit' in token && (isNumber(tokens[index - 1]) || isNumber(tokens[index + 1]))
      ? { ...token, minDigits: token.maxDigits }
      : token,
  );
}

function regexOf(token: Token): string {
  if ('unit' in token) return `(\\d{${token.minDigits},${token.maxDigits}})`;
  if ('regex' in token) return token.part ? `(${token.regex})` : token.regex;
  return token.anySeparator ? '[^0-9a-z]' : token.literal.replace(/[\\^$.*+?()[\]{}|]/g, '\\$&');
}

export function compileDatePattern(text: string, language: PatternLanguage): DatePattern {
  return compile(tokensOf(text, language), text, language);
}

/** A pattern that need not have a date. It reads text that has `prefix` put before it. */
export function compileTimePattern(text: string, language: PatternLanguage): DatePattern & { readonly prefix: string } {
  const tokens = tokensOf(text, language);
  const has = (unit: TimeUnit): boolean => tokens.some((token) => 'unit' in token && token.unit === unit);
  if (!has('hour')) throw new PenstockError(`The time pattern '${text}' has no hour.`);
  if (has('year')) return { ...compile(tokens, text, language), prefix: '' };
  if (has('month')) throw new PenstockError(`The time pattern '${text}' has a month. ${MINUTES_ADVICE[language]}.`);
  return { ...compile([digits('year', 4, 4), ...tokens], text, language), prefix: '1970' };
}

function compile(tokens: readonly Token[], text: string, language: PatternLanguage): DatePattern {
  const parts = tokens.flatMap((token) =>
    'unit' in token ? [token.unit] : 'part' in token && token.part ? [token.part] : [],
  );
  const repeated = parts.find((part, index) => parts.indexOf(part) !== index);
  if (repeated)
    throw new PenstockError(`The date pattern '${text}' has the ${repeated} twice. ${MINUTES_ADVICE[language]}.`);
  if (!parts.includes('year') || (parts.includes('day') && !parts.includes('month'))) {
    throw new PenstockError(`The date pattern '${text}' has no ${parts.includes('year') ? 'month' : 'year'}.`);
  }
  const hasShortYear = tokens.some((token) => 'unit' in token && token.unit === 'year' && token.maxDigits === 2);
  const steps = tokens.map((token) =>
    'unit' in token
      ? token
      : 'literal' in token && /^[-/.: _TZ]$/.test(token.literal)
        ? { literal: token.literal.charCodeAt(0) }
        : undefined,
  );
  const isPlain =
    !hasShortYear && steps.every((step) => step !== undefined) && !/^ | $/.test(text) && text.length <= LONGEST_LAYOUT;
  return {
    text,
    regex: `(?i)^${tokens.map(regexOf).join('')}$`,
    parts,
    firstYear: hasShortYear ? (language === 'java' ? 2000 : 1970) : undefined,
    hasNanoseconds: tokens.some((token) => 'unit' in token && token.maxDigits > 6),
    layout: isPlain ? steps : undefined,
  };
}

/** A pattern whose language is not stated is Java's if it mixes cases as Java does. */
export function languageOf(text: string): PatternLanguage {
  return (/yy|uuuu/.test(text) && /M/.test(text)) || (/HH:?mm/.test(text) && !/y/i.test(text)) ? 'java' : 'sql';
}
