import type { ColumnType, TypeOfKind } from '../../../src/core/column-type.ts';
import { quoteText } from '../../../src/core/sql-text.ts';
import { type DatePart, type DatePattern, OFFSET_REGEX } from './date-pattern.ts';
import { bind, type Conversion, fromText, matches, refusing, withShortcut } from './sql.ts';

export type InstantType = TypeOfKind<'date' | 'timestamp'>;

/** Each part as SQL text, which is empty where the value does not have it. */
type Parts = Readonly<Record<DatePart, string>>;

const MONTHS = 'january february march april may june july august september october november december'.split(' ');
const NANOSECONDS_PER_DAY = 86_400_000_000_000;
const LARGEST_OFFSET_MINUTES = 18 * 60;
const NO_PARTS: Parts = {
  year: "''",
  month: "'1'",
  day: "'1'",
  hour: "''",
  minute: "''",
  second: "''",
  fraction: "''",
  meridiem: "''",
  offset: "''",
};

const CLOCK = String.raw`(\d\d?):(\d\d)(?::(\d\d)(?:[.,](\d+))?)? ?([ap]m)?`;
const CLOCK_PARTS = ['hour', 'minute', 'second', 'fraction', 'meridiem'] as const;
const THREE_PARTS = String.raw`(\d{1,4}|[a-z]{3,9})[-/., ]+(\d\d?|[a-z]{3,9})[-/., ]+(\d{1,4})`;
const ANY_SPELLING = String.raw`(?i)^(?:[a-z]{3,9}, )?(?:(1[3-9]\d\d|2\d\d\d)(\d\d)(\d\d)|${THREE_PARTS})(?:(?:t|,? +)${CLOCK} ?(${OFFSET_REGEX})?)?$`;
const ANY_SPELLING_GROUPS = ['year', 'month', 'day', 'a', 'b', 'c', ...CLOCK_PARTS, 'offset'];
const YEAR_LAST = String.raw`(0?[1-9]|1[0-2])[-/., ]+(0?[1-9]|1[0-2])[-/., ]+\d{4}\b.*`;
const SHORT_YEAR = String.raw`(?i)\d\d?[-/., ]+(\d\d?|[a-z]{3,9})[-/., ]+\d\d\b.*`;

const number = (text: string): string => `coalesce(TRY_CAST(${text} AS BIGINT), 0)`;

function extract(text: string, regex: string, groups: readonly string[]): string {
  return `regexp_extract(${text}, ${quoteText(regex)}, [${groups.map(quoteText)}])`;
}

function monthNumber(text: string): string {
  const position = (names: readonly string[]): string =>
    `list_position([${names.map(quoteText)}], replace(lower(${text}), 'sept', 'sep'))`;
  return `coalesce(TRY_CAST(${text} AS INTEGER), ${position(MONTHS.map((name) => name.slice(0, 3)))}, ${position(MONTHS.map((name) => name.replace('sept', 'sep')))})`;
}

function nanosecondOfDay({ hour, minute, second, fraction, meridiem }: Parts): string {
  const hours = `CASE WHEN ${meridiem} = '' THEN ${number(hour)} WHEN ${number(hour)} BETWEEN 1 AND 12 THEN ${number(hour)} % 12 + IF(lower(${meridiem}) = 'pm', 12, 0) END`;
  const seconds = `(${hours}) * 3600 + ${number(minute)} * 60 + ${number(second)}`;
  const isValid = `${number(hour)} < 24 AND ${number(minute)} < 60 AND ${number(second)} < 60`;
  return `CASE WHEN ${isValid} THEN (${seconds}) * 1000000000 + ${number(`rpad(${fraction}, 9, '0')`)} END`;
}

function offsetNanoseconds(offset: string): string {
  return bind(`rpad(regexp_replace(${offset}, '\\D', '', 'g'), 4, '0')`, (digits) => {
    const minutes = `(${number(`left(${digits}, 2)`)} * 60 + ${number(`right(${digits}, 2)`)})`;
    return `CASE WHEN right(${digits}, 2) < '60' AND ${minutes} <= ${LARGEST_OFFSET_MINUTES} THEN ${minutes} * IF(contains(${offset}, '-'), -60, 60) * 1000000000 END`;
  });
}

/** Nanoseconds since 1970 as a HUGEINT, or NULL if there is no such date or time. */
function nanosecondsOf(parts: Parts): string {
  const date = `TRY_CAST(nullif(${parts.year}, '0000') || '-' || ${monthNumber(parts.month)} || '-' || ${parts.day} AS DATE)`;
  const offset = parts.offset === NO_PARTS.offset ? '' : ` - ${offsetNanoseconds(parts.offset)}`;
  return `CAST(${date} - DATE '1970-01-01' AS HUGEINT) * ${NANOSECONDS_PER_DAY} + ${nanosecondOfDay(parts)}${offset}`;
}

function partsFrom(groups: string, names: readonly DatePart[]): Parts {
  return { ...NO_PARTS, ...Object.fromEntries(names.map((name) => [name, `${groups}."${name}"`])) };
}

function readPattern(text: string, { regex, parts: names, firstYear }: DatePattern): string {
  return bind(extract(text, regex, names), (groups) => {
    const parts = partsFrom(groups, names);
    const year = firstYear
      ? `CAST(${firstYear} + (TRY_CAST(${parts.year} AS INTEGER) + 100 - ${firstYear % 100}) % 100 AS VARCHAR)`
      : parts.year;
    return nanosecondsOf({ ...parts, year });
  });
}

/** Reads the spellings that have one meaning. */
function readAnySpelling(text: string): string {
  // ISO 8601's basic format has no colons.
  const spaced = `regexp_replace(${text}, '^(\\d{8}T\\d\\d)(\\d\\d)(\\d\\d)', '\\1:\\2:\\3')`;
  return bind(extract(spaced, ANY_SPELLING, ANY_SPELLING_GROUPS), (groups) => {
    const [a, b, c] = ['a', 'b', 'c'].map((name) => `${groups}.${name}`);
    const isName = (part: string): string => `${part} >= 'A'`;
    const order = `CASE WHEN ${a} = '' THEN [${groups}."year", ${groups}."month", ${groups}."day"]
      WHEN length(${a}) = 4 AND NOT ${isName(a)} THEN [${a}, ${b}, ${c}]
      WHEN length(${c}) < 4 THEN NULL
      WHEN ${isName(a)} OR ${number(b)} > 12 THEN [${c}, ${a}, ${b}]
      WHEN ${isName(b)} OR ${number(a)} > 12 OR ${number(a)} = ${number(b)} THEN [${c}, ${b}, ${a}] END`;
    return bind(order, (date) =>
      nanosecondsOf({
        ...partsFrom(groups, [...CLOCK_PARTS, 'offset']),
        year: `${date}[1]`,
        month: `${date}[2]`,
        day: `${date}[3]`,
      }),
    );
  });
}

/** The date or timestamp at some nanoseconds since 1970. `truncates` lets a date drop a time of day. */
export function instantAt(nanoseconds: string, type: InstantType, truncates: boolean): string {
  return bind(nanoseconds, (n) => {
    const unit = type.kind === 'date' ? NANOSECONDS_PER_DAY : 10 ** (9 - type.digits);
    const floored = `(${n} - (${n} % ${unit} + ${unit}) % ${unit})`;
    if (type.kind === 'timestamp' && type.digits === 9) {
      return `CASE WHEN abs(${n}) < 9223286400000000000 THEN CAST(make_timestamp_ns(CAST(${n} AS BIGINT)) AS ${type.sql}) END`;
    }
    const isInRange = `${n} >= -62135683200000000000 AND ${n} < 253402387200000000000`;
    const make = type.kind === 'timestamp' && type.zoned ? 'make_timestamptz' : 'make_timestamp';
    const value = `CAST(${make}(CAST(${floored} // 1000 AS BIGINT)) AS ${type.sql})`;
    return `CASE WHEN ${isInRange}${type.kind === 'date' && !truncates ? ` AND ${n} = ${floored}` : ''} THEN ${value} END`;
  });
}

interface InstantReading {
  readonly pattern?: DatePattern;
  /** Text that does not match the pattern may be in ISO 8601. */
  readonly orIso: boolean;
  readonly truncates: boolean;
}

export function textToInstant(text: string, type: InstantType, how: InstantReading): Conversion {
  if (how.pattern) return anyTextToInstant(text, type, how);
  const places = type.kind === 'date' ? 0 : Math.min(type.digits, 6);
  const fraction = places > 0 ? String.raw`(\.\d{1,${places}})?` : '';
  const time = type.kind === 'date' ? '' : String.raw`([T ]([01]\d|2[0-3]):\d\d:\d\d${fraction}Z?)?`;
  const cast = (t: string): string => `CAST(TRY_CAST(${t} AS TIMESTAMP) AS ${type.sql})`;
  return withShortcut(text, String.raw`(19|2[01])\d\d-\d\d-\d\d${time}`, cast, (t) => anyTextToInstant(t, type, how));
}

function anyTextToInstant(text: string, type: InstantType, how: InstantReading): Conversion {
  const { pattern, orIso, truncates } = how;
  const read = (t: string): string => {
    if (!pattern) return readAnySpelling(t);
    if (!orIso) return readPattern(t, pattern);
    // Only ISO order is sure to agree with whatever order the pattern states.
    return `CASE WHEN ${matches(t, pattern.regex)} THEN ${readPattern(t, pattern)} WHEN ${matches(t, String.raw`\d{4}-\d\d-\d\d.*`)} THEN ${readAnySpelling(t)} END`;
  };
  const noun = type.kind === 'date' ? 'date' : 'timestamp';
  const unread = (t: string): string =>
    pattern
      ? `ELSE ${quoteText(` is not a ${noun} in the pattern '${pattern.text}'`)}`
      : `WHEN ${matches(t, YEAR_LAST)} THEN ' is ambiguous: the day or the month may come first. State DATE_FORMAT'
         WHEN ${matches(t, SHORT_YEAR)} THEN ' is ambiguous: its year has two digits. State DATE_FORMAT'
         WHEN ${matches(t, String.raw`-?\d{9,}(\.\d+)?`)} THEN ' is a number. Give its unit with SECONDS_TO_TIMESTAMP, or MILLIS_, MICROS_ or NANOS_TO_TIMESTAMP'
         ELSE ' is not a ${noun}'`;
  const lost =
    type.kind === 'date'
      ? ' has a time of day, which DATE cannot hold. Use DATE($a) to drop it'
      : ` is outside the range of ${type.sql}`;
  return fromText(
    text,
    (t) => instantAt(read(t), type, truncates),
    (t) => `CASE WHEN ${read(t)} IS NOT NULL THEN ${quoteText(lost)} ${unread(t)} END`,
  );
}

/** DuckDB's own cast rounds a fraction, and is twenty times as slow where one side has a zone. */
function inOtherUnit(operand: string, from: TypeOfKind<'timestamp'>, to: TypeOfKind<'timestamp'>): string {
  const cast = `CAST(${operand} AS ${to.sql})`;
  if (to.digits >= from.digits && to.zoned === from.zoned) return cast;
  const [ticks, digits] = from.digits === 9 ? [`epoch_ns(${operand})`, 9] : [`epoch_us(${operand})`, 6];
  const unit = 10 ** (digits - to.digits);
  const floored = `(${ticks} // ${unit} - CAST(${ticks} % ${unit} < 0 AS INTEGER)) * ${10 ** (6 - to.digits)}`;
  const made = `${to.zoned ? 'make_timestamptz' : 'make_timestamp'}(${to.digits < from.digits ? floored : ticks})`;
  // Infinity has no count.
  return `coalesce(CAST(${made} AS ${to.sql}), ${cast})`;
}

export function instantToInstant(operand: string, from: InstantType, to: InstantType, truncates: boolean): Conversion {
  const digitsOf = (type: InstantType): number => (type.kind === 'date' ? -1 : type.digits);
  if (from.kind === 'timestamp' && to.kind === 'date' && truncates) return { value: `CAST(${operand} AS DATE)` };
  if (from.kind === 'timestamp' && to.kind === 'timestamp' && to.digits < 9)
    return { value: inOtherUnit(operand, from, to) };
  const nanoseconds = (value: string): string =>
    digitsOf(from) === 9
      ? `CAST(epoch_ns(${value}) AS HUGEINT)`
      : `CAST(epoch_us(TRY_CAST(${value} AS TIMESTAMP)) AS HUGEINT) * 1000`;
  const why = to.kind === 'date' ? 'has a time of day, which DATE cannot hold' : `is outside the range of ${to.sql}`;
  return refusing(operand, (value) => instantAt(nanoseconds(value), to, truncates), why);
}

export function textToTime(text: string, type: ColumnType): Conversion {
  const read = (t: string): string =>
    bind(extract(t, `(?i)^${CLOCK}$`, CLOCK_PARTS), (groups) => {
      const microseconds = `${nanosecondOfDay(partsFrom(groups, CLOCK_PARTS))} // 1000`;
      return `CASE WHEN ${groups}."hour" <> '' THEN CAST(make_timestamp(${microseconds}) AS ${type.sql}) END`;
    });
  return fromText(text, read, () => `' is not a time of day'`);
}
