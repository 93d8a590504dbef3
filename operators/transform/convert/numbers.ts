import type { ColumnType, TypeOfKind } from '../../../src/core/column-type.ts';
import { quoteText } from '../../../src/core/sql-text.ts';
import {
  bind,
  type Conversion,
  firstFault,
  fromText,
  matches,
  refusing,
  type Spelling,
  shown,
  withShortcut,
} from './sql.ts';

type NumberType = TypeOfKind<'integer' | 'decimal' | 'float'>;

const SIGN = '[+-]?';
const EXPONENT = String.raw`([eE][+-]?\d+)?`;
const GAPS = " '’\u00a0\u202f";
const grouped = (mark: string): string => String.raw`[1-9]\d{0,2}([${mark}${GAPS}]\d{3})+`;
const PLAIN = String.raw`${SIGN}(\d+\.?\d*|\.\d+)${EXPONENT}`;
const POINT_GROUPED = String.raw`${SIGN}${grouped(',')}(\.\d+)?`;
const COMMA_DECIMAL = String.raw`${SIGN}(\d+|${grouped('.')})(,\d+)?${EXPONENT}`;
const EITHER_WAY = String.raw`${SIGN}[1-9]\d{0,2},\d{3}`;
/** One, or one thousand? It matters even where the point would otherwise be taken as decimal. */
const ROUND_THOUSANDS = String.raw`${SIGN}[1-9]\d{0,2}\.000`;
const AMBIGUOUS = ' is ambiguous: its separator may mark thousands or decimals. State DECIMAL_SEPARATOR';
const LARGEST_EXPONENT = 400;
const LARGEST_EXACT_DOUBLE = 2 ** 53;

const significantDigits = (text: string): string =>
  String.raw`trim(regexp_replace(${text}, '[eE].*|\D', '', 'g'), '0')`;

/** The number in `text` with a decimal point and no grouping, or NULL. */
function plainNumber(text: string, { decimalSeparator }: Spelling): string {
  const without = (mark: string): string => `translate(${text}, ${quoteText(mark + GAPS)}, '')`;
  const point = `WHEN ${matches(text, PLAIN)} THEN ${text}`;
  const pointGrouped = `WHEN ${matches(text, POINT_GROUPED)} THEN ${without(',')}`;
  const comma = `WHEN ${matches(text, COMMA_DECIMAL)} THEN replace(${without('.')}, ',', '.')`;
  if (decimalSeparator === ',') return `CASE ${comma} END`;
  if (decimalSeparator === '.') return `CASE ${point} ${pointGrouped} END`;
  return `CASE ${point} WHEN ${matches(text, EITHER_WAY)} THEN NULL ${pointGrouped} ${comma} END`;
}

/** Moves the point by the exponent. DuckDB's own cast of such text to DECIMAL loses digits. */
function withoutExponent(number: string): string {
  const parts = `regexp_extract(${number}, '^([+-]?)(\\d*)\\.?(\\d*)[eE](.*)$', ['sign', 'whole', 'fraction', 'exponent'])`;
  const zeros = `repeat('0', ${LARGEST_EXPONENT + 1})`;
  const moved = bind(parts, (part) => {
    const exponent = `TRY_CAST(${part}.exponent AS INTEGER)`;
    const digits = `${zeros} || ${part}.whole || ${part}.fraction || ${zeros}`;
    const point = `${LARGEST_EXPONENT + 1} + length(${part}.whole) + ${exponent}`;
    const text = `${part}.sign || '0' || ltrim(left(${digits}, ${point}), '0') || '.' || rtrim(substr(${digits}, ${point} + 1), '0')`;
    return `CASE WHEN ${exponent} BETWEEN -${LARGEST_EXPONENT} AND ${LARGEST_EXPONENT} THEN ${text} END`;
  });
  return `CASE WHEN contains(lower(${number}), 'e') THEN ${moved} ELSE ${number} END`;
}

function readNumber(text: string, type: NumberType, spelling: Spelling, exact: boolean): string {
  const plain = plainNumber(text, spelling);
  if (type.kind === 'float') {
    const finite = bind(
      `TRY_CAST(${plain} AS ${type.sql})`,
      (value) => `CASE WHEN isfinite(${value}) THEN ${value} END`,
    );
    return `CASE WHEN ${matches(text, `(?i)${SIGN}(nan|inf|infinity)`)} THEN TRY_CAST(${text} AS ${type.sql}) ELSE ${finite} END`;
  }
  const value = bind(bind(plain, withoutExponent), (number) => {
    if (type.kind === 'decimal' && !exact) return `TRY_CAST(${number} AS ${type.sql})`;
    const places = type.kind === 'decimal' ? type.scale : 0;
    const kept = `regexp_replace(${number}, '(\\.\\d{${places}})0+$', '\\1')`;
    const digits = type.kind === 'decimal' ? kept : `regexp_replace(split_part(${number}, '.', 1), '^[+-]?0*$', '0')`;
    return `CASE WHEN ${matches(number, String.raw`${SIGN}\d*(\.\d{0,${places}}0*)?`)} THEN TRY_CAST(${digits} AS ${type.sql}) END`;
  });
  return mayGroupWithPoint(type, spelling)
    ? `CASE WHEN NOT ${matches(text, ROUND_THOUSANDS)} THEN ${value} END`
    : value;
}

function mayGroupWithPoint(type: NumberType, spelling: Spelling): boolean {
  return type.kind === 'integer' && !spelling.decimalSeparator && !spelling.pointIsDecimal;
}

/** With `exact`, a decimal is not rounded to its scale either. */
export function textToNumber(text: string, type: NumberType, spelling: Spelling, exact = false): Conversion {
  const places =
    type.kind === 'integer' || spelling.decimalSeparator === ',' ? 0 : type.kind === 'decimal' ? type.scale : 30;
  const canonical = String.raw`-?\d{1,30}${places > 0 ? String.raw`(\.\d{1,${places}})?` : ''}`;
  return withShortcut(
    text,
    canonical,
    (t) => `TRY_CAST(${t} AS ${type.sql})`,
    (t) => anyTextToNumber(t, type, spelling, exact),
  );
}

function anyTextToNumber(text: string, type: NumberType, spelling: Spelling, exact: boolean): Conversion {
  const ambiguous = mayGroupWithPoint(type, spelling) ? `${EITHER_WAY}|${ROUND_THOUSANDS}` : EITHER_WAY;
  const unfit =
    type.kind === 'integer' ? ` is not a whole number in the range of ${type.sql}` : ` does not fit ${type.sql}`;
  const advice = exact ? ', which untyped fields are computed in. Cast the field, as in DOUBLE($a)' : '';
  return fromText(
    `replace(${text}, '\u2212', '-')`,
    (t) => readNumber(t, type, spelling, exact),
    (t) => `CASE WHEN ${spelling.decimalSeparator ? 'false' : matches(t, ambiguous)}
      THEN '${AMBIGUOUS}'
      WHEN ${plainNumber(t, spelling)} IS NULL THEN ' is not a number' ELSE ${quoteText(unfit + advice)} END`,
  );
}

/** Adds a fault where `number` lacks a digit that `operand` has, or the sign or zero that makes it a code. */
export function unaltered(operand: string, number: Conversion, type: NumberType): Conversion {
  const text = `CAST(${operand} AS VARCHAR)`;
  const isAltered = `${matches(text, String.raw`\s*(\+|-?0)\d.*`)} OR ${significantDigits(text)} <> ${significantDigits(`CAST(${number.value} AS VARCHAR)`)}`;
  const why = quoteText(` would not keep its digits as ${type.sql}, which EXACT_NUMBERS asks for. Widen the column`);
  return {
    value: number.value,
    fault: firstFault([number.fault, `CASE WHEN ${isAltered} THEN ${shown(text)} || ${why} END`]),
  };
}

/** Text with every digit kept, for a column that has no limit to them. */
export function textToNumeral(text: string, spelling: Spelling): Conversion {
  const canonical = String.raw`-?\d+${spelling.decimalSeparator === ',' ? '' : String.raw`(\.\d+)?`}`;
  const anyText = (any: string): Conversion =>
    fromText(
      `replace(${any}, '\u2212', '-')`,
      (t) => `CASE WHEN ${matches(t, `(?i)nan|${SIGN}inf(inity)?`)} THEN ${t} ELSE ${plainNumber(t, spelling)} END`,
      (t) =>
        `CASE WHEN ${spelling.decimalSeparator ? 'false' : matches(t, EITHER_WAY)} THEN '${AMBIGUOUS}' ELSE ' is not a number' END`,
    );
  return withShortcut(text, canonical, (t) => t, anyText);
}

function wholeDigits(type: TypeOfKind<'integer' | 'decimal'>): number {
  return type.kind === 'decimal' ? type.precision - type.scale : Math.ceil(type.bits * Math.log10(2));
}

function alwaysFits(from: NumberType, to: NumberType): boolean {
  if (from.kind === 'float') return to.kind === 'float' && to.bits >= from.bits;
  if (to.kind === 'integer') {
    return (
      from.kind === 'integer' && (from.signed === to.signed ? to.bits >= from.bits : to.signed && to.bits > from.bits)
    );
  }
  return (
    to.kind === 'float' ||
    wholeDigits(to) > wholeDigits(from) ||
    (wholeDigits(to) === wholeDigits(from) && from.kind === 'decimal' && to.scale >= from.scale)
  );
}

export function numberToNumber(operand: string, from: NumberType, to: NumberType): Conversion {
  // DuckDB divides to make a float of a wide decimal, which rounds twice. Text rounds once.
  const isViaText =
    from.kind === 'float'
      ? to.kind === 'decimal'
      : from.kind === 'decimal' && to.kind === 'float' && from.precision > 15;
  const asText = (value: string): string => `CAST(${value} AS VARCHAR)`;
  if (alwaysFits(from, to)) return { value: `CAST(${isViaText ? asText(operand) : operand} AS ${to.sql})` };
  // A cast drops a wide decimal's places with two slow divisions, and round() with one.
  const rounded = (value: string): string =>
    from.kind === 'decimal' && to.kind === 'decimal' && from.precision > 18 && from.scale > to.scale
      ? `round(${value}, ${to.scale})`
      : value;
  const cast = (value: string): string =>
    `TRY_CAST(${isViaText ? bind(asText(value), withoutExponent) : rounded(value)} AS ${to.sql})`;
  // Past 2^53 a double has already lost digits.
  const hasDigits = (value: string): string =>
    from.kind === 'float' ? `abs(${value}) < ${LARGEST_EXACT_DOUBLE}` : 'true';
  if (to.kind === 'decimal') {
    const fitting = (value: string): string =>
      from.kind === 'float' ? bind(value, (v) => `CASE WHEN ${hasDigits(v)} THEN ${cast(v)} END`) : cast(value);
    const { value, fault } = refusing(operand, fitting, `does not fit ${to.sql} exactly`);
    if (from.kind !== 'decimal' || wholeDigits(to) === 0) return { value, fault };
    // Dropping a wide decimal's places is a slow division, which a number well within the range need not be tried with.
    const safe = `CAST('${'9'.repeat(wholeDigits(to))}' AS ${from.sql})`;
    return { value, fault: `CASE WHEN abs(${operand}) > ${safe} THEN ${fault} END` };
  }
  if (to.kind === 'float') {
    const keepsFinite = (value: string): string =>
      `CASE WHEN isfinite(${cast(value)}) = isfinite(${value}) THEN ${cast(value)} END`;
    return refusing(operand, (value) => bind(value, keepsFinite), `does not fit ${to.sql}`);
  }
  const whole = (value: string): string =>
    bind(value, (v) => `CASE WHEN ${v} = trunc(${v}) AND ${hasDigits(v)} THEN ${cast(v)} END`);
  return refusing(
    operand,
    from.kind === 'integer' ? cast : whole,
    `is not an exact whole number in the range of ${to.sql}`,
  );
}

export function toBoolean(operand: string, from: ColumnType): Conversion {
  if (from.kind !== 'text')
    return refusing(operand, (value) => `CASE ${value} WHEN 0 THEN false WHEN 1 THEN true END`, 'is not 0 or 1');
  return fromText(
    operand,
    (t) =>
      `CASE WHEN lower(${t}) IN ('true', 't', 'yes', 'y', '1') THEN true WHEN lower(${t}) IN ('false', 'f', 'no', 'n', '0') THEN false END`,
    () => `' is not true or false'`,
  );
}
