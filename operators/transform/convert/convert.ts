import {
  type ColumnType,
  isNested,
  isNumeric,
  JSON_TYPE,
  listType,
  readsNumbers,
  TEXT,
  type TypeOfKind,
} from '../../../src/core/column-type.ts';
import { PenstockError } from '../../../src/core/errors.ts';
import { matchName } from '../../../src/core/names.ts';
import { quoteText } from '../../../src/core/sql-text.ts';
import { numberToNumber, textToNumber, textToNumeral, toBoolean, unaltered } from './numbers.ts';
import {
  type Conversion,
  firstFault,
  freshVariable,
  fromText,
  matches,
  refusing,
  type Spelling,
  shown,
} from './sql.ts';
import { type InstantType, instantToInstant, textToInstant, textToTime } from './times.ts';
import { castWkt } from './wkt.ts';

export interface ConversionRules extends Spelling {
  /** The user wrote a cast, so a timestamp may lose its time of day to become a date. */
  readonly explicit?: boolean;
  /** A decimal is not rounded to its scale. */
  readonly exact?: boolean;
  /** EXACT_NUMBERS. */
  readonly keepsDigits?: boolean;
  /** A struct's type selects its members, as it does from JSON. */
  readonly dropsMembers?: boolean;
}

/** What is left to DuckDB's cast, for the types where it would round or drop something. */
const SPELLINGS: Readonly<Record<string, string>> = {
  BIGNUM: String.raw`[+-]?\d+`,
  TIME_NS: String.raw`\d\d?:\d\d(:\d\d(\.\d+)?)?`,
};

export function isInstant(type: ColumnType): type is InstantType {
  return type.kind === 'date' || type.kind === 'timestamp';
}

/**
 * The one strict conversion: a value arrives exactly, rounded only to the declared precision, or
 * has a fault. Throws for two types that have no conversion.
 */
export function convert(operand: string, from: ColumnType, to: ColumnType, rules: ConversionRules): Conversion {
  if (from.kind === 'null') return { value: `CAST(${operand} AS ${to.sql})` };
  if (to.kind === 'text') return to.isNumeral ? toNumeral(operand, from, rules) : toText(operand, from, to);
  if (from.kind === 'list' && to.kind === 'list') return convertList(operand, from.element, to, rules);
  if (from.kind === 'struct' && to.kind === 'struct') return convertStruct(operand, from, to, rules);
  if (from.kind === 'map' && to.kind === 'map') return convertMap(operand, from, to, rules);
  if (from.sql === to.sql) return { value: operand };
  if (from.kind === 'text') return fromAnyText(operand, to, rules);
  if (from.kind === 'blob' && to.sql !== 'VARIANT' && to.sql !== 'BIT' && !isNested(to))
    return fromBytes(operand, from, to, rules);
  if (to.kind === 'json') return { value: `to_json(${operand})` };
  if (to.sql === 'VARIANT') return { value: `CAST(${operand} AS VARIANT)` };
  if (from.kind === 'json') return fromAnyText(unquoted(operand), to, { ...rules, pointIsDecimal: true });
  if (isNumeric(from) && isNumeric(to)) {
    const number = numberToNumber(operand, from, to);
    // A float is spelled with more digits as a double, and is the same number.
    return rules.keepsDigits && !(from.kind === 'float' && to.sql === 'DOUBLE')
      ? unaltered(operand, number, to)
      : number;
  }
  if (isNumeric(from) && to.kind === 'boolean') return toBoolean(operand, from);
  if (from.kind === 'boolean' && to.kind === 'integer') return { value: `CAST(${operand} AS ${to.sql})` };
  if (isInstant(from) && isInstant(to)) return instantToInstant(operand, from, to, rules.explicit === true);
  if (from.kind === 'timestamp' && to.kind === 'time' && rules.explicit)
    return { value: `CAST(CAST(${operand} AS TIMESTAMP) AS ${to.sql})` };
  if (from.sql === 'TIME_NS' && to.kind === 'time')
    return { value: `CAST(make_timestamp(epoch_ns(${operand}) // 1000) AS TIME)` };
  if (from.sql === 'VARIANT') return convert(`CAST(${operand} AS JSON)`, JSON_TYPE, to, rules);
  if (from.kind === 'other' || to.kind === 'other') {
    // Two types that we have no rule for agree where the value survives the way back.
    const there = (value: string): string => `TRY_CAST(${value} AS ${to.sql})`;
    return refusing(
      operand,
      (value) => `CASE WHEN TRY_CAST(${there(value)} AS ${from.sql}) = ${value} THEN ${there(value)} END`,
      `is not a ${to.sql}`,
    );
  }
  throw new PenstockError(`${from.sql} does not convert to ${to.sql}.`);
}

/** The text of a JSON value, with its digits as written. */
export function unquoted(json: string): string {
  return `CASE WHEN starts_with(${json}, '"') THEN ${json} ->> '$' ELSE nullif(CAST(${json} AS VARCHAR), 'null') END`;
}

function fromBytes(bytes: string, from: ColumnType, to: ColumnType, rules: ConversionRules): Conversion {
  if (to.sql === 'GEOMETRY')
    return refusing(bytes, (value) => `TRY(ST_GeomFromWKB(${value}))`, 'is not a geometry in WKB');
  // Some writers do not mark their strings as text.
  const text =
    to.sql === 'UUID'
      ? refusing(
          bytes,
          (value) => `coalesce(CAST(TRY_CAST(${value} AS UUID) AS VARCHAR), TRY(decode(${value})))`,
          'is not a UUID',
        )
      : toText(bytes, from, { kind: 'text', sql: TEXT.sql });
  const { value, fault } = fromAnyText(text.value, to, rules);
  return { value, fault: firstFault([text.fault, fault]) };
}

function toText(operand: string, from: ColumnType, { maxLength }: TypeOfKind<'text'>): Conversion {
  if (from.kind === 'blob') {
    const decoded = refusing(operand, (value) => `TRY(decode(${value}))`, 'is not valid UTF-8');
    const limited = toText(decoded.value, TEXT, { kind: 'text', sql: TEXT.sql, maxLength });
    return { value: limited.value, fault: firstFault([decoded.fault, limited.fault]) };
  }
  const value = from.kind === 'text' ? operand : `CAST(${operand} AS VARCHAR)`;
  if (maxLength === undefined) return { value };
  return {
    value,
    fault: `CASE WHEN length(${value}) > ${maxLength} THEN ${shown(value)} || ' is longer than VARCHAR(${maxLength})' END`,
  };
}

function toNumeral(operand: string, from: ColumnType, rules: ConversionRules): Conversion {
  if (readsNumbers(from)) return { value: `CAST(${operand} AS VARCHAR)` };
  if (from.kind === 'json') return textToNumeral(unquoted(operand), { pointIsDecimal: true });
  if (from.kind === 'text') return textToNumeral(operand, rules);
  throw new PenstockError(`${from.sql} does not convert to a number.`);
}

function fromAnyText(text: string, to: ColumnType, rules: ConversionRules): Conversion {
  if (isNumeric(to)) {
    const number = textToNumber(text, to, rules, rules.exact);
    return rules.keepsDigits ? unaltered(text, number, to) : number;
  }
  if (isInstant(to))
    return textToInstant(text, to, {
      pattern: rules.dateFormat,
      orIso: true,
      truncates: rules.explicit === true,
    });
  if (to.sql.startsWith('GEOMETRY') && to.kind === 'other')
    return fromText(
      text,
      (t) => castWkt(t, to.sql, to.srid),
      () => quoteText(` is not a geometry in WKT${to.srid === undefined ? '' : ` with the column's SRID, ${to.srid}`}`),
    );
  switch (to.kind) {
    case 'boolean':
      return toBoolean(text, TEXT);
    case 'time':
      return textToTime(text, to);
    case 'blob':
      return { value: `encode(${text})` };
    case 'json':
    case 'other':
      return fromText(
        text,
        (t) =>
          to.sql in SPELLINGS
            ? `CASE WHEN ${matches(t, SPELLINGS[to.sql])} THEN TRY_CAST(${t} AS ${to.sql}) END`
            : `TRY_CAST(${t} AS ${to.sql})`,
        () => quoteText(` is not a valid ${to.sql.slice(0, 200)}`),
      );
    default:
      throw new PenstockError(
        `Text does not convert to ${to.sql}. Build the value with a function such as string_split.`,
      );
  }
}

function convertList(list: string, element: ColumnType, to: TypeOfKind<'list'>, rules: ConversionRules): Conversion {
  const item = freshVariable();
  const { value, fault } = convert(item, element, to.element, rules);
  const each = (body: string): string => `list_transform(${list}, lambda ${item}: ${body})`;
  const length = to.fixedLength;
  const wrongLength =
    length === undefined
      ? undefined
      : `CASE WHEN len(${list}) <> ${length} THEN 'the array has ' || len(${list}) || ' elements, not ${length}' END`;
  return {
    value: value === item ? list : each(value),
    fault: firstFault([fault && `list_any_value(${each(fault)})`, wrongLength]),
  };
}

export function structOf({ fields }: TypeOfKind<'struct'>, members: readonly string[]): string {
  if (fields[0]?.name === '') return `row(${members.join(', ')})`;
  return `{${fields.map(({ name }, index) => `${quoteText(name)}: ${members[index]}`).join(', ')}}`;
}

function convertStruct(
  struct: string,
  from: TypeOfKind<'struct'>,
  to: TypeOfKind<'struct'>,
  rules: ConversionRules,
): Conversion {
  const names = from.fields.map(({ name }) => name);
  // A tuple's members have no names.
  const byPosition = [from, to].some(({ fields }) => fields[0]?.name === '');
  if (byPosition && from.fields.length !== to.fields.length)
    throw new PenstockError(`The value has ${from.fields.length} members, where ${to.fields.length} are needed.`);
  const members = to.fields.map(({ name, type }, index) => {
    const position = byPosition ? index : matchName(names, name)[0];
    const source = from.fields[position];
    const member = `struct_extract_at(${struct}, ${position + 1})`;
    const conversion = source ? convert(member, source.type, type, rules) : { value: `CAST(NULL AS ${type.sql})` };
    return { source, isKept: conversion.value === member, ...conversion };
  });
  const dropped = from.fields.find((field) => !members.some(({ source }) => source === field));
  if (dropped && !rules.dropsMembers) throw new PenstockError(`${to.sql} has no field ${dropped.name}.`);
  const isKept = from.sql === to.sql && members.every((member) => member.isKept);
  return {
    value: isKept
      ? struct
      : `CASE WHEN ${struct} IS NOT NULL THEN ${structOf(
          to,
          members.map(({ value }) => value),
        )} END`,
    fault: firstFault(members.map(({ fault }) => fault)),
  };
}

function convertMap(map: string, from: TypeOfKind<'map'>, to: TypeOfKind<'map'>, rules: ConversionRules): Conversion {
  const keys = convertList(`map_keys(${map})`, from.key, listType(to.key), rules);
  const values = convertList(`map_values(${map})`, from.value, listType(to.value), rules);
  const isSound = `list_unique(${keys.value}) = len(${keys.value})`;
  const isKept = keys.value === `map_keys(${map})` && values.value === `map_values(${map})`;
  return {
    value: isKept ? map : `CASE WHEN ${isSound} THEN map(${keys.value}, ${values.value}) END`,
    fault: firstFault([
      keys.fault,
      values.fault,
      `CASE WHEN NOT ${isSound} THEN 'the keys of a map are not distinct' END`,
    ]),
  };
}
