import { formatInstant } from '../../../operators/transform/convert/date-format.ts';
import {
  compileDatePattern,
  compileTimePattern,
  type DatePattern,
  languageOf,
  OFFSET_REGEX,
  type PatternLanguage,
} from '../../../operators/transform/convert/date-pattern.ts';
import { fromText, matches, refusing, shown } from '../../../operators/transform/convert/sql.ts';
import { type InstantType, instantAt, textToInstant } from '../../../operators/transform/convert/times.ts';
import type { Value } from '../../../operators/transform/select/plan.ts';
import {
  BIGINT,
  type ColumnType,
  DATE,
  decimalType,
  isNumeric,
  TEXT,
  TIMESTAMP,
  timestampType,
} from '../../core/column-type.ts';
import { StatementError } from '../../core/errors.ts';
import type { Expression } from '../../core/expression.ts';
import { quoteText } from '../../core/sql-text.ts';
import { call } from '../../sql/build.ts';
import type { Scope } from '../lower/scope.ts';
import { converted, derive, isText } from '../lower/value.ts';
import { UNKNOWN } from './by-type.ts';
import { NEVER_IN_QUERY, type Rewrite, type Rewrites, textArgument } from './rewrite.ts';

const TIME: ColumnType = { kind: 'time', sql: 'TIME' };
const TIMESTAMP_NS = timestampType(9, false);

/** The column's own precision, so that nanoseconds are not lost on the way to it. A query has no column to ask. */
function timestampFor(hint: ColumnType | undefined, hasNanoseconds: boolean): InstantType {
  if (hint?.kind === 'timestamp') return hint;
  return hint === UNKNOWN && hasNanoseconds ? TIMESTAMP_NS : TIMESTAMP;
}

/** The arguments after the first. */
function patternIn([, pattern, language]: readonly Expression[]): [text: string, language: PatternLanguage] {
  const text = textArgument(pattern, 'A date pattern');
  const stated = language ? textArgument(language, "A pattern's language").toLowerCase() : languageOf(text);
  if (stated !== 'java' && stated !== 'sql')
    throw new StatementError("A pattern's language is 'java' or 'sql'.", language.at);
  return [text, stated];
}

async function inPattern(scope: Scope, operand: Expression, pattern: DatePattern, type: InstantType): Promise<Value> {
  const fast = operand.kind === 'selector' ? scope.inputs.inPattern(operand.path, type, pattern) : undefined;
  if (fast) return fast;
  const value = await scope.lowerAs(operand, { type: TEXT });
  return derive([value], type, textToInstant(value.sql, type, { pattern, orIso: false, truncates: true }));
}

/** A count of units since 1970, each 10^`digits` nanoseconds long. */
async function sinceEpoch(scope: Scope, operand: Expression, digits: number, type: InstantType): Promise<Value> {
  // Seconds often have a fraction. Reading the finer units as integers is much faster.
  const count = await scope.lowerAs(operand, { type: digits === 9 ? decimalType(28, 9) : BIGINT });
  const nanoseconds = (value: string): string =>
    digits === 9
      ? `CAST(CAST(${value} AS DECIMAL(38,9)) * 1000000000 AS HUGEINT)`
      : `CAST(${value} AS HUGEINT) * ${10 ** digits}`;
  return derive(
    [count],
    type,
    refusing(
      count.sql,
      (value) => instantAt(nanoseconds(value), type, true),
      `is outside the range of ${type.sql}. Is it in another unit?`,
    ),
  );
}

/** The result depends on whether the operand is an instant or a time on some clock, so text must not leave that open. */
async function atTimeZone(scope: Scope, [zone, operand]: readonly Expression[]): Promise<Value> {
  const pattern = operand.kind === 'call' ? operand.args[1]?.value : undefined;
  const hasOffset = pattern?.kind !== 'text' || /[XxZz]|OF/.test(pattern.value);
  const isInstant = operand.kind === 'call' && operand.name.endsWith('to_timestamp') && hasOffset;
  let time = await scope.lower(operand, isInstant ? timestampType(6, true) : undefined);
  if (isText(time)) {
    const why = "' has an offset. Cast it to TIMESTAMPTZ for AT TIME ZONE'";
    const fault = `CASE WHEN ${matches(time.sql, `(?i).*:\\d\\d.*?(${OFFSET_REGEX})\\s*`)} THEN ${shown(time.sql)} || ${why} END`;
    const local = await scope.lowerAs(operand, { type: TIMESTAMP });
    time = derive([time, local], TIMESTAMP, { value: local.sql, fault });
  }
  const name = await scope.lowerAs(zone, { type: TEXT });
  return scope.compute(`timezone(${name.sql}, ${time.sql})`, [name, time]);
}

function epochIn(digits: number): Rewrite {
  return {
    arity: [1, 1],
    isReserved: true,
    lower: (scope, [operand], _, hint) => sinceEpoch(scope, operand, digits, timestampFor(hint, digits === 0)),
  };
}

const toDate: Rewrite = {
  arity: [1, 3],
  isReserved: true,
  lower: (scope, args) =>
    args.length > 1
      ? inPattern(scope, args[0], compileDatePattern(...patternIn(args)), DATE)
      : scope.lowerAs(args[0], { type: DATE, rules: { explicit: true } }),
};

const toTimestamp: Rewrite = {
  arity: [1, 3],
  isReserved: true,
  isOverload: true,
  leastInQuery: 2,
  async lower(scope, args, { at }, hint) {
    const [operand] = args;
    if (args.length > 1) {
      const pattern = compileDatePattern(...patternIn(args));
      return inPattern(scope, operand, pattern, timestampFor(hint, pattern.hasNanoseconds));
    }
    const type = timestampFor(hint, false);
    const natural = await scope.lower(operand);
    if (isNumeric(natural.type)) return sinceEpoch(scope, operand, 9, type);
    if (natural.type.kind !== 'text') return scope.lowerAs(operand, { type });
    const number: Expression = { kind: 'text', value: String.raw`\s*-?\d+(\.\d+)?([eE][-+]?\d+)?\s*`, at };
    const isNumber = call('regexp_full_match', at, operand, number);
    return scope.lowerAs(call('if', at, isNumber, call('seconds_to_timestamp', at, operand), operand), { type });
  },
};

const toTime: Rewrite = {
  arity: [1, 3],
  async lower(scope, args) {
    if (args.length === 1) return scope.lowerAs(args[0], { type: TIME, rules: { explicit: true } });
    const pattern = compileTimePattern(...patternIn(args));
    const text = await scope.lowerAs(args[0], { type: TEXT });
    const read = (t: string): string =>
      `CAST(${textToInstant(`${quoteText(pattern.prefix)} || ${t}`, TIMESTAMP, { pattern, orIso: false, truncates: true }).value} AS TIME)`;
    return derive(
      [text],
      TIME,
      fromText(text.sql, read, () => quoteText(` is not a time in the pattern '${pattern.text}'`)),
    );
  },
};

/** A time of day, or the text of a timestamp, as a timestamp. */
async function onSomeDay(scope: Scope, operand: Expression, type: InstantType): Promise<Value> {
  const text = await scope.lowerAs(operand, { type: TEXT });
  const value = `regexp_replace(${text.sql}, '^\\s*(\\d\\d?:)', '1970-01-01 \\1')`;
  return converted(derive([text], TEXT, { value }), type, scope.rules);
}

const toChar: Rewrite = {
  arity: [2, 3],
  async lower(scope, args) {
    const { hasDate, hasNanoseconds, write } = formatInstant(...patternIn(args));
    const type = hasNanoseconds ? TIMESTAMP_NS : TIMESTAMP;
    const natural = await scope.lower(args[0]);
    const mayBeTime = !hasDate && natural.type.kind !== 'timestamp';
    const instant = await (mayBeTime ? onSomeDay(scope, args[0], type) : scope.lowerAs(args[0], { type }));
    return derive([instant], TEXT, { value: write(instant.sql) });
  },
};

export const times: Rewrites = {
  seconds_to_timestamp: epochIn(9),
  millis_to_timestamp: epochIn(6),
  micros_to_timestamp: epochIn(3),
  nanos_to_timestamp: epochIn(0),
  timezone: { arity: [2, 2], isReserved: true, leastInQuery: NEVER_IN_QUERY, lower: atTimeZone },
  to_date: toDate,
  to_timestamp: toTimestamp,
  to_time: toTime,
  to_char: toChar,
};
