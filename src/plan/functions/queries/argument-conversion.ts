import { type ConversionRules, convert } from '../../../../operators/transform/convert/convert.ts';
import { bind, type Conversion } from '../../../../operators/transform/convert/sql.ts';
import type { Value } from '../../../../operators/transform/select/plan.ts';
import {
  BIGINT,
  BLOB,
  BOOLEAN,
  type ColumnType,
  DATE,
  DOUBLE,
  decimalType,
  JSON_TYPE,
  listType,
  TEXT,
  TIMESTAMP,
  timestampType,
} from '../../../core/column-type.ts';
import { messageOf } from '../../../core/errors.ts';
import { quoteText } from '../../../core/sql-text.ts';
import { constant, converted, derive } from '../../lower/value.ts';
import { byType, type TypeCase } from '../by-type.ts';

/** The types whose values convert otherwise than their text would, or much faster. */
const OWN_RULES: readonly (readonly [names: string, type: ColumnType])[] = [
  ['BOOLEAN', BOOLEAN],
  ['U?(TINYINT|SMALLINT|INTEGER)|BIGINT', BIGINT],
  ['FLOAT', { kind: 'float', bits: 32, sql: 'FLOAT' }],
  ['DOUBLE', DOUBLE],
  ['DATE', DATE],
  ['TIMESTAMP(_S|_MS| WITH TIME ZONE)?', TIMESTAMP],
  ['TIMESTAMP_NS', timestampType(9, false)],
];

function ownCase(names: string, from: ColumnType, to: ColumnType, rules: ConversionRules): TypeCase {
  const convertOrRefuse = (operand: string): Conversion => {
    try {
      return convert(operand, from, to, rules);
    } catch (error) {
      return { value: 'NULL', fault: `CASE WHEN ${operand} IS NOT NULL THEN ${quoteText(messageOf(error))} END` };
    }
  };
  return { names, type: from, convert: convertOrRefuse };
}

/** The text that stands for a value exactly, as a field would spell it. */
function spelling(argument: Value, rules: ConversionRules): Value {
  const withoutZeros = (digits: string): Conversion => ({
    value: converted({ ...constant(digits, decimalType(38, 9)), isUntyped: true }, TEXT, rules).sql,
  });
  const cases: TypeCase[] = [
    { names: 'DECIMAL.*', type: TEXT, convert: withoutZeros },
    // As text a JSON string would keep its quotes.
    {
      names: 'JSON',
      type: JSON_TYPE,
      convert: (json) => ({ value: `decode(${convert(json, JSON_TYPE, BLOB, rules).value})` }),
    },
  ];
  return byType(argument, TEXT, cases, (operand) => ({ value: `CAST(${operand} AS VARCHAR)` }));
}

function ofTexts(type: ColumnType): ColumnType {
  return type.kind === 'list' ? listType(ofTexts(type.element)) : TEXT;
}

/** The strict conversion, for an argument whose type is not known. */
export function convertArgument(argument: Value, type: ColumnType, rules: ConversionRules): Value {
  if (type.kind === 'text')
    return byType(argument, type, [ownCase('BLOB', BLOB, type, rules)], (operand) => ({
      value: `CAST(${operand} AS VARCHAR)`,
    }));
  if (type.kind === 'list') {
    const texts = derive([argument], ofTexts(type), { value: `CAST(${argument.sql} AS ${ofTexts(type).sql})` });
    return converted(texts, type, { ...rules, pointIsDecimal: true });
  }
  const cases = OWN_RULES.map(([names, from]) => ownCase(names, from, type, rules));
  return byType(argument, type, cases, () => {
    const text = spelling(argument, rules).sql;
    return {
      value: bind(text, (t) => convert(t, TEXT, type, rules).value),
      fault: bind(text, (t) => convert(t, TEXT, type, rules).fault ?? 'NULL'),
    };
  });
}
