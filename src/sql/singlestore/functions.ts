import { type Location, StatementError } from '../../core/errors.ts';
import type { Expression } from '../../core/expression.ts';
import { suggest } from '../../core/names.ts';
import { binary, call, form } from '../build.ts';
import type { Literal } from './cursor.ts';
import { hasTime, readingPattern, writingPattern } from './date-formats.ts';
import { cast } from './types.ts';

/** Gives undefined for arguments that the function does not take. */
type Translation = (args: readonly Expression[], at: Location) => Expression | undefined;

const ARGUMENT_TYPES: Readonly<Record<string, string>> = { t: 'VARCHAR', i: 'INTEGER', f: 'DOUBLE', d: 'TIMESTAMP' };

/**
 * DuckDB's SQL for each number of arguments. `$t1` is the first as text, `$i1` as an integer, `$f1` as a
 * double, `$d1` as a timestamp, and `$1` as it is. As forms, these never get the meaning of one of our own functions.
 */
function sql(...templates: string[]): Translation {
  return (args, at) => {
    const template = templates.find(
      (each) => Math.max(0, ...(each.match(/(?<=\$[tifd]?)\d/g) ?? []).map(Number)) === args.length,
    );
    if (template === undefined) return undefined;
    const operands = [...template.matchAll(/\$([tifd]?)(\d)/g)].map(([, type, number]) => {
      const argument = args[Number(number) - 1];
      return type ? cast(argument, ARGUMENT_TYPES[type]) : argument;
    });
    return form(at, template.split(/\$[tifd]?\d/), ...operands);
  };
}

const taking =
  (count: number, translate: Translation): Translation =>
  (args, at) =>
    args.length === count ? translate(args, at) : undefined;

const ours =
  (name: string): Translation =>
  (args, at) =>
    args.length > 0 ? call(name, at, ...args) : undefined;

const ofTexts =
  (least: number, opening: string, between: string): Translation =>
  (args, at) =>
    args.length < least
      ? undefined
      : form(
          at,
          [...args.map((_, index) => (index === 0 ? opening : between)), ')'],
          ...args.map((each) => cast(each, 'VARCHAR')),
        );

const text = (value: string, at: Location): Literal => ({ kind: 'text', value, at });

function literal(argument: Expression, what: string): Literal {
  if (argument.kind !== 'text') throw new StatementError(`${what} must be a string in quotes.`, argument.at);
  return argument;
}

/** MySQL trims a whole string, and DuckDB any of its characters, so they agree only for one character. */
const trimming =
  (name: string): Translation =>
  (args, at) =>
    args[1] && [...literal(args[1], 'What TRIM removes').value].length !== 1
      ? undefined
      : sql(`${name}($t1, ' ')`, `${name}($t1, $t2)`)(args, at);

/** A document and the keys and indexes, from 0, that lead into it. */
const extracting =
  (extract: (json: Expression, pointer: Literal, at: Location) => Expression): Translation =>
  ([json, ...keys], at) => {
    if (keys.length === 0) return undefined;
    const steps = keys.map((key) =>
      key.kind === 'constant' && /^\d+$/.test(key.sql)
        ? key.sql
        : literal(key, 'A key that is not an index from 0').value,
    );
    const pointer = steps.map((step) => `/${step.replaceAll('~', '~0').replaceAll('/', '~1')}`).join('');
    return extract(cast(cast(json, 'VARCHAR'), 'JSON'), text(pointer, at), at);
  };

function withTruthsAsNumbers(value: Expression): Expression {
  return form(value.at, ['regexp_replace(regexp_replace(', ", '^true$', '1'), '^false$', '0')"], value);
}

const movingDate = (operator: string): Translation =>
  taking(2, ([date, interval], at) =>
    interval.kind === 'form' ? binary(operator, cast(date, 'TIMESTAMP'), interval, at) : undefined,
  );

const NOW = 'CAST(now() AS TIMESTAMP)';
const NOT_NEGATIVE = (count: string): string => `CASE WHEN ${count} < 0 THEN 0 ELSE ${count} END`;
const FROM_POSITION = 'CASE WHEN $i2 = 0 OR $i2 + length($t1) < 0 THEN left($t1, 0) ELSE substr($t1, $i2) END';

/** Each entry serves all the names in its key. */
const FUNCTIONS: Readonly<Record<string, Translation>> = {
  if: ours('if'),
  nullif: ours('nullif'),
  coalesce: ours('coalesce'),
  'ifnull nvl': taking(2, ours('coalesce')),
  isnull: sql('CAST($1 IS NULL AS INTEGER)'),
  pipeline_source_file: taking(0, (_, at) => call('metadata', at, text('filename', at))),

  concat: ofTexts(1, '(', ' || '),
  concat_ws: ofTexts(2, 'concat_ws(', ', '),
  'lower lcase': sql('lower($t1)'),
  'upper ucase': sql('upper($t1)'),
  length: sql('strlen($t1)'),
  'char_length character_length': sql('length($t1)'),
  trim: trimming('trim'),
  ltrim: trimming('ltrim'),
  rtrim: trimming('rtrim'),
  replace: sql('replace($t1, $t2, $t3)'),
  left: sql(`left($t1, ${NOT_NEGATIVE('$i2')})`),
  right: sql(`right($t1, ${NOT_NEGATIVE('$i2')})`),
  'substring substr mid': sql(FROM_POSITION, `left(${FROM_POSITION}, ${NOT_NEGATIVE('$i3')})`),
  substring_index: sql(
    "CASE WHEN ($i3 = 0 OR $t2 = '') THEN left($t1 || $t2 || $t3, 0) WHEN $i3 > 0 THEN array_to_string(string_split($t1, $t2)[:$i3], $t2) ELSE array_to_string(string_split($t1, $t2)[$i3:], $t2) END",
  ),
  lpad: sql('CASE WHEN $i2 >= 0 THEN lpad($t1, $i2, $t3) END'),
  rpad: sql('CASE WHEN $i2 >= 0 THEN rpad($t1, $i2, $t3) END'),
  'instr strpos': sql('strpos($t1, $t2)'),
  locate: sql('strpos($t2, $t1)'),
  md5: sql('md5($t1)'),
  sha1: sql('sha1($t1)'),
  unhex: sql('unhex($t1)'),
  from_base64: sql('from_base64($t1)'),

  abs: sql('abs($1)'),
  'ceil ceiling': sql('ceil($1)'),
  floor: sql('floor($1)'),
  round: sql('round($1)', 'round($1, $2)'),
  truncate: sql('trunc($1, $2)'),
  mod: taking(2, ([left, right], at) =>
    binary('%', left, call('nullif', at, right, { kind: 'constant', sql: '0', at }), at),
  ),
  'pow power': sql('pow($f1, $f2)'),
  sqrt: sql('CASE WHEN $f1 >= 0 THEN sqrt($f1) END'),
  'ln log': sql('CASE WHEN $f1 > 0 THEN ln($f1) END'),

  str_to_date: taking(2, ([value, written], at) => {
    const format = literal(written, 'A date format');
    return call(hasTime(format) ? 'to_timestamp' : 'to_date', at, value, readingPattern(format), text('sql', at));
  }),
  date_format: taking(2, ([value, format], at) =>
    sql('strftime($d1, $2)')([value, writingPattern(literal(format, 'A date format'))], at),
  ),
  from_unixtime: taking(1, ours('seconds_to_timestamp')),
  unix_timestamp: taking(1, ([value], at) => cast(form(at, ['epoch(', ')'], cast(value, 'TIMESTAMP')), 'BIGINT')),
  'now current_timestamp utc_timestamp': (args, at) => {
    const digits = args.map((each) => (each.kind === 'constant' ? each.sql : '?')).join() || '0';
    return /^[06]$/.test(digits) ? form(at, [digits === '6' ? NOW : `date_trunc('second', ${NOW})`]) : undefined;
  },
  'curdate current_date utc_date': sql(`CAST(${NOW} AS DATE)`),
  date: sql('CAST($d1 AS DATE)'),
  timestamp: sql('$d1'),
  year: sql('year($d1)'),
  month: sql('month($d1)'),
  'day dayofmonth': sql('day($d1)'),
  hour: sql('hour($d1)'),
  minute: sql('minute($d1)'),
  second: sql('second($d1)'),
  datediff: sql('(CAST($d1 AS DATE) - CAST($d2 AS DATE))'),
  date_add: movingDate('+'),
  date_sub: movingDate('-'),

  json_extract_json: extracting((json, pointer, at) => call('json_extract', at, json, pointer)),
  json_extract_string: extracting((json, pointer, at) => call('json_extract_string', at, json, pointer)),
  json_extract_bigint: extracting((json, pointer, at) =>
    cast(withTruthsAsNumbers(call('json_extract_string', at, json, pointer)), 'BIGINT'),
  ),
  // As a form it may round to a double, for which a call would reject the record.
  json_extract_double: extracting((json, pointer, at) =>
    cast(withTruthsAsNumbers(form(at, ['json_extract_string(', ', ', ')'], json, pointer)), 'DOUBLE'),
  ),
};

/** A call of one of SingleStore's functions, whose arguments have been translated. */
export function translateCall(name: string, args: readonly Expression[], at: Location): Expression {
  const key = Object.keys(FUNCTIONS).find((names) => names.split(' ').includes(name));
  const translated = key && FUNCTIONS[key](args, at);
  if (translated) return translated;
  const hint = suggest(name, Object.keys(FUNCTIONS).join(' ').toUpperCase().split(' '));
  throw new StatementError(
    `${name.toUpperCase()} is not supported ${key ? 'with these arguments.' : `in a SingleStore pipeline.${hint}`}`,
    at,
  );
}
