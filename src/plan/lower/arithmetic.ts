import { refusing } from '../../../operators/transform/convert/sql.ts';
import type { Value } from '../../../operators/transform/select/plan.ts';
import {
  BIGINT,
  type ColumnType,
  decimalType,
  INTEGER,
  isNumeric,
  JSON_TYPE,
  TEXT,
  TIMESTAMP,
} from '../../core/column-type.ts';
import type { ExpressionOfKind } from '../../core/expression.ts';
import { inTurn, numberFor, type Scope, type Wanted } from './scope.ts';
import { converted, derive, isText, keepingDigits } from './value.ts';

type Binary = ExpressionOfKind<'binary'>;

const ARITHMETIC = ['+', '-', '*', '/', '%', '^', '**'];
const ON_INTEGERS = ['//', '&', '|', '<<', '>>'];
/** Each product adds its factors' scales, so an untyped factor is brought back to this one. */
const FACTOR = decimalType(38, 12);

/** What an untyped operand is read as. */
function operandType(
  operator: string,
  side: number,
  own: ColumnType,
  other: ColumnType,
  hint: ColumnType | undefined,
): Wanted | undefined {
  if (ON_INTEGERS.includes(operator)) return { type: BIGINT };
  if (operator === '||') return own.kind === 'decimal' ? { type: TEXT } : undefined;
  if (operator.startsWith('->')) return side === 0 ? { type: JSON_TYPE } : undefined;
  if (!ARITHMETIC.includes(operator)) return undefined;
  if (other.sql === 'INTERVAL') return { type: operator === '*' ? BIGINT : TIMESTAMP };
  if (other.kind === 'date' || other.kind === 'timestamp')
    return { type: operator === '-' && own.kind === 'text' ? other : INTEGER };
  return own.kind === 'text' ? numberFor(other, operator === '%' ? undefined : hint) : undefined;
}

async function operandsOf(
  scope: Scope,
  { operator, left, right }: Binary,
  hint: ColumnType | undefined,
): Promise<Value[]> {
  const numericHint = hint && isNumeric(hint) ? hint : undefined;
  const natural = await inTurn([left, right], (side) => scope.lower(side, numericHint));
  return inTurn([left, right], async (side, index) => {
    const own = natural[index];
    const wanted =
      isText(own) || own.isUntyped
        ? operandType(operator, index, own.type, natural[1 - index].type, numericHint)
        : undefined;
    if (wanted) return { ...(await scope.lowerAs(side, wanted)), isUntyped: wanted.type.kind === 'decimal' };
    if (operator !== '*' || !own.isUntyped || own.type.kind !== 'decimal' || own.type.scale <= FACTOR.scale) return own;
    const narrowed = (value: string): string =>
      `CASE WHEN ${value} = round(${value}, ${FACTOR.scale}) THEN CAST(${value} AS ${FACTOR.sql}) END`;
    const why = `has more than ${FACTOR.scale} decimal places to be multiplied exactly. Cast the fields, as in DOUBLE($a)`;
    return { ...derive([own], FACTOR, refusing(own.sql, narrowed, why)), isUntyped: true };
  });
}

function byZero(left: Value, right: Value): string {
  return `CASE WHEN ${right.sql} = 0 AND ${left.sql} IS NOT NULL THEN 'division by zero' END`;
}

export async function lowerArithmetic(scope: Scope, expression: Binary, hint: ColumnType | undefined): Promise<Value> {
  const { operator } = expression;
  const [left, right] = await operandsOf(scope, expression, hint);
  const divides = ['/', '//', '%'].includes(operator) && isNumeric(right.type);
  const result = await scope.compute(`(${left.sql} ${operator} ${divides ? `nullif(${right.sql}, 0)` : right.sql})`, [
    left,
    right,
  ]);
  if (operator.startsWith('->')) return keepingDigits(result, left);
  const isUntyped = result.type.kind === 'decimal' && (left.isUntyped || right.isUntyped);
  return {
    ...derive([result], result.type, { value: result.sql, fault: divides ? byZero(left, right) : undefined }),
    isUntyped,
  };
}

/**
 * DuckDB divides as doubles. For an exact type the quotient is worked out in whole numbers instead,
 * to one more place than is kept, so that it is rounded once and rightly.
 */
export async function lowerExactQuotient(
  scope: Scope,
  expression: Binary,
  { type, rules }: Wanted,
): Promise<Value | undefined> {
  if (expression.operator !== '/' || (type.kind !== 'decimal' && type.kind !== 'integer')) return undefined;
  const operands = await operandsOf(scope, expression, type);
  const scales = operands.map((value) =>
    value.type.kind === 'decimal' ? value.type.scale : value.type.kind === 'integer' ? 0 : undefined,
  );
  const places = (type.kind === 'decimal' ? type.scale : 0) + 1;
  if (scales[0] === undefined || scales[1] === undefined || places > 20) return undefined;
  const [left, right] = operands;
  const shift = places + scales[1] - scales[0];
  const units = (value: Value, zeros: number): string =>
    `CAST(replace(CAST(${value.sql} AS VARCHAR), '.', '') || '${'0'.repeat(Math.max(zeros, 0))}' AS HUGEINT)`;
  const [dividend, divisor] = [units(left, shift), `nullif(${units(right, -shift)}, 0)`];
  const quotient = `(CAST(${dividend} // ${divisor} AS DECIMAL(38,0)) * 0.${'1'.padStart(places, '0')})`;
  const inexact = `CASE WHEN ${dividend} % ${divisor} <> 0 THEN '"' || (${left.sql} / ${right.sql}) || '" is not an exact whole number' END`;
  const fault = type.kind === 'integer' ? `coalesce(${byZero(left, right)}, ${inexact})` : byZero(left, right);
  return converted(derive(operands, decimalType(38, places), { value: quotient, fault }, true), type, {
    ...scope.rules,
    ...rules,
  });
}

export async function lowerSign(
  scope: Scope,
  { operator, operand }: ExpressionOfKind<'unary'>,
  hint: ColumnType | undefined,
): Promise<Value> {
  const natural = await scope.lower(operand, hint);
  const number = isText(natural) ? await scope.lowerAs(operand, numberFor(hint)) : natural;
  const result = await scope.compute(`(${operator} ${number.sql})`, [number]);
  return { ...result, isUntyped: result.type.kind === 'decimal' && (isText(natural) || natural.isUntyped) };
}
