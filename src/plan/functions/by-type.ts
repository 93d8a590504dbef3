import type { Conversion } from '../../../operators/transform/convert/sql.ts';
import type { Value } from '../../../operators/transform/select/plan.ts';
import type { ColumnType } from '../../core/column-type.ts';
import { quoteText } from '../../core/sql-text.ts';
import { derive } from '../lower/value.ts';

/** The type of an argument in a query, which DuckDB learns only after the query is rewritten. */
export const UNKNOWN: ColumnType = { kind: 'other', sql: 'ANY' };

export interface TypeCase {
  /** A regular expression for the names of the types that it takes. */
  readonly names: string;
  /** A type that holds all their values. */
  readonly type: ColumnType;
  convert(operand: string): Conversion;
}

/**
 * Converts by the first case that takes the operand's type. For an unknown type the choice is left
 * to DuckDB, which folds `typeof` and drops the other branches as it plans.
 */
export function byType(
  operand: Value,
  type: ColumnType,
  cases: readonly TypeCase[],
  otherwise: (operand: string) => Conversion,
): Value {
  const { sql } = operand;
  const convertBy = (chosen: TypeCase): Conversion => chosen.convert(`CAST(${sql} AS ${chosen.type.sql})`);
  if (operand.type !== UNKNOWN) {
    const chosen = cases.find(({ names }) => new RegExp(`^(${names})$`).test(operand.type.sql));
    return derive([operand], type, chosen ? convertBy(chosen) : otherwise(sql));
  }
  const conversions = [...cases.map(convertBy), otherwise(sql)];
  const choose = (part: keyof Conversion): string => {
    const parts = conversions.map((conversion) => conversion[part] ?? 'NULL');
    const tests = cases.map(({ names }) => `regexp_full_match(typeof(${sql}), ${quoteText(names)})`);
    return `CASE ${tests.map((test, index) => `WHEN ${test} THEN ${parts[index]}`).join(' ')} ELSE ${parts.at(-1)} END`;
  };
  return derive([operand], type, { value: choose('value'), fault: choose('fault') });
}
