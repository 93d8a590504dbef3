import { type ConversionRules, convert } from '../../../operators/transform/convert/convert.ts';
import { type Conversion, firstFault } from '../../../operators/transform/convert/sql.ts';
import type { Value } from '../../../operators/transform/select/plan.ts';
import type { ColumnType } from '../../core/column-type.ts';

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
  return derive([operand], type, convert(operand.sql, operand.type, type, rules));
}
