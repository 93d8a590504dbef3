import { type ConversionRules, convert } from '../../../operators/transform/convert/convert.ts';
import { type Conversion, firstFault, matches } from '../../../operators/transform/convert/sql.ts';
import { MISSING, type Value } from '../../../operators/transform/select/plan.ts';
import { type ColumnType, TEXT } from '../../core/column-type.ts';
import { quoteText } from '../../core/sql-text.ts';

export function constant(sql: string, type: ColumnType): Value {
  return { sql, type, inputs: [], fault: () => undefined, mayThrow: false };
}

/** A value computed from others. It has their faults, and then its own. */
export function derive(
  operands: readonly Value[],
  type: ColumnType,
  { value, fault }: Conversion,
  mayThrow = false,
): Value {
  return {
    sql: value,
    type,
    inputs: [...new Set(operands.flatMap(({ inputs }) => inputs))],
    fault: (hasDeclined) => firstFault([...operands.map((operand) => operand.fault(hasDeclined)), fault]),
    mayThrow: mayThrow || operands.some((operand) => operand.mayThrow),
  };
}

export function converted(operand: Value, type: ColumnType, rules: ConversionRules): Value {
  if (operand.isUntyped && operand.type.kind === 'decimal' && type.kind === 'text') {
    // Its trailing zeros are ours.
    const value = `regexp_replace(CAST(${operand.sql} AS VARCHAR), '(\\.\\d*[1-9])0+$|\\.0+$', '\\1')`;
    return converted(derive([operand], TEXT, { value }), type, { pointIsDecimal: true });
  }
  return derive([operand], type, convert(operand.sql, operand.type, type, rules));
}

export function isText(value: Value): boolean {
  return value.type.kind === 'text';
}

/** A value that is NULL where it would have had a fault. */
export function forgiving(value: Value): Value {
  const fault = value.fault(() => true);
  return { ...faultless(value), sql: fault ? `CASE WHEN ${fault} IS NULL THEN ${value.sql} END` : value.sql };
}

export function faultless(value: Value): Value {
  return { ...value, fault: () => undefined, ifPresent: undefined };
}

/** DuckDB's JSON functions pass a number with a fraction through a double. This rejects one that they have changed. */
export function keepingDigits(extracted: Value, json: Value): Value {
  if (extracted.type.kind !== 'text' && extracted.type.kind !== 'json') return extracted;
  const text = `CAST(${extracted.sql} AS VARCHAR)`;
  const isChanged = `${matches(text, String.raw`-?[\d.]{16,}(e.*)?`)} AND NOT contains(CAST(${json.sql} AS VARCHAR), ${text})`;
  const fault = `CASE WHEN ${isChanged} THEN 'a JSON function has rounded a number to ' || ${text} || '. A selector such as $a.b keeps every digit' END`;
  return derive([extracted, json], extracted.type, { value: extracted.sql, fault });
}

/** One of two values of a type, with only its own faults. Those of `test`, which is never NULL, are left to the caller. */
export function either(test: Value, yes: Value, no: Value): Value {
  const choose = (first = 'NULL', second = 'NULL'): string => `CASE WHEN ${test.sql} THEN ${first} ELSE ${second} END`;
  return {
    ...derive([test, yes, no], yes.type, { value: choose(yes.sql, no.sql) }),
    fault(hasDeclined) {
      const [first, second] = [yes.fault(hasDeclined), no.fault(hasDeclined)];
      return (first ?? second) && choose(first, second);
    },
  };
}

/** A value whose NULL is a fault. */
export function required(value: Value, why = MISSING): Value {
  return derive([value], value.type, {
    value: value.sql,
    fault: `CASE WHEN ${value.sql} IS NULL THEN ${quoteText(why)} END`,
  });
}
