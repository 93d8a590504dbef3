import { convert } from '../../../operators/transform/convert/convert.ts';
import { firstFault } from '../../../operators/transform/convert/sql.ts';
import type { Value } from '../../../operators/transform/select/plan.ts';
import {
  BIGINT,
  BOOLEAN,
  type ColumnType,
  DOUBLE,
  decimalType,
  INTEGER,
  isNumeric,
  JSON_TYPE,
  TEXT,
  TIMESTAMP,
} from '../../core/column-type.ts';
import { StatementError } from '../../core/errors.ts';
import type { Expression, ExpressionOfKind } from '../../core/expression.ts';
import { inTurn, numberFor, type Scope, type Wanted } from './scope.ts';
import { converted, derive } from './value.ts';

type Binary = ExpressionOfKind<'binary'>;

const ORDERINGS = ['<', '<=', '>', '>='];
const COMPARISONS = [...ORDERINGS, '=', '<>', 'IS DISTINCT FROM'];
const ARITHMETIC = ['+', '-', '*', '/', '%', '^', '**'];
const ON_INTEGERS = ['//', '&', '|', '<<', '>>'];
const HUGEINT: ColumnType = { kind: 'integer', bits: 128, signed: true, sql: 'HUGEINT' };
/** A double tells apart all numbers of this many digits. */
const SHORT_NUMBER = /^[-+]?[\d.]{1,15}$/;

const isText = (value: Value): boolean => value.type.kind === 'text';

export async function lowerBinary(scope: Scope, expression: Binary, hint?: ColumnType): Promise<Value> {
  const { operator } = expression;
  if (operator === 'AND' || operator === 'OR') return lowerLogic(scope, expression);
  if (COMPARISONS.includes(operator)) return lowerComparison(scope, expression);
  const sides = [expression.left, expression.right];
  const numericHint = hint && isNumeric(hint) ? hint : undefined;
  const natural = await inTurn(sides, (side) => scope.lower(side, numericHint));
  const [left, right] = await inTurn(sides, async (side, index) => {
    const wanted = isText(natural[index])
      ? operandType(operator, index, natural[1 - index].type, numericHint)
      : undefined;
    return wanted ? scope.lowerAs(side, wanted) : natural[index];
  });
  const divides = ['/', '//', '%'].includes(operator) && isNumeric(right.type);
  const result = await scope.compute(`(${left.sql} ${operator} ${divides ? `nullif(${right.sql}, 0)` : right.sql})`, [
    left,
    right,
  ]);
  const fault = divides
    ? `CASE WHEN ${right.sql} = 0 AND ${left.sql} IS NOT NULL THEN 'division by zero' END`
    : undefined;
  return derive([result], result.type, { value: result.sql, fault });
}

/** What a text operand is read as. */
function operandType(
  operator: string,
  side: number,
  other: ColumnType,
  hint: ColumnType | undefined,
): Wanted | undefined {
  if (ON_INTEGERS.includes(operator)) return { type: BIGINT };
  if (operator.startsWith('->')) return side === 0 ? { type: JSON_TYPE } : undefined;
  if (!ARITHMETIC.includes(operator)) return undefined;
  if (other.sql === 'INTERVAL') return { type: operator === '*' ? BIGINT : TIMESTAMP };
  if (other.kind === 'date' || other.kind === 'timestamp') return { type: operator === '-' ? other : INTEGER };
  return numberFor(other, hint);
}

/** A side with a fault rejects the row only if no other side settles the answer. */
async function lowerLogic(scope: Scope, expression: Binary): Promise<Value> {
  const { operator } = expression;
  // A chain is lowered as one, since each side appears twice in the SQL.
  const sidesOf = (side: Expression): Expression[] =>
    side.kind === 'binary' && side.operator === operator ? [...sidesOf(side.left), ...sidesOf(side.right)] : [side];
  const sides = await inTurn(sidesOf(expression), (side) => scope.lowerAs(side, { type: BOOLEAN }));
  const settled = operator === 'OR';
  const all = `(${sides.map((side) => side.sql).join(` ${operator} `)})`;
  // DuckDB reorders AND and OR, so a guard on the left would not keep what follows it from throwing.
  const guards = sides.slice(
    0,
    Math.max(
      0,
      sides.findLastIndex((side) => side.mayThrow),
    ),
  );
  const sql =
    guards.length > 0
      ? `CASE ${guards.map((side) => `WHEN ${side.sql} = ${settled} THEN ${settled}`).join(' ')} ELSE ${all} END`
      : all;
  return {
    ...derive(sides, BOOLEAN, { value: sql }),
    fault(hasDeclined) {
      const faults = sides.map((side) => side.fault(hasDeclined));
      const any = firstFault(faults);
      const settles = sides.map(
        (side, index) =>
          `WHEN ${side.sql} = ${settled}${faults[index] ? ` AND ${faults[index]} IS NULL` : ''} THEN NULL`,
      );
      return any && `CASE ${settles.join(' ')} ELSE ${any} END`;
    },
  };
}

async function lowerComparison(scope: Scope, { operator, left, right, at }: Binary): Promise<Value> {
  if (ORDERINGS.includes(operator) && left.kind === 'selector' && right.kind === 'selector') {
    throw new StatementError(
      `Both sides of ${operator} are untyped, and as text 9 is above 10. Cast one, as in INT($a) or VARCHAR($a).`,
      at,
    );
  }
  const sides = [left, right];
  const values = await inTurn(sides, (side) => scope.lower(side));
  const textSide = values.findIndex(isText);
  const other = values[1 - textSide];
  const compare = (text: string, typed: string): string =>
    textSide === 0 ? `(${text} ${operator} ${typed})` : `(${typed} ${operator} ${text})`;
  if (textSide < 0 || isText(other) || other.type.kind === 'null') {
    const sql = `(${values[0].sql} ${operator} ${values[1].sql})`;
    return textSide < 0
      ? { ...(await scope.compute(sql, values)), mayThrow: values.some((value) => value.mayThrow) }
      : derive(values, BOOLEAN, { value: sql });
  }

  const isExactNumber = other.type.kind === 'integer' || other.type.kind === 'decimal';
  const type = isExactNumber ? DOUBLE : other.type.kind === 'date' ? TIMESTAMP : other.type;
  const read = await scope.lowerAs(sides[textSide], { type });
  const otherSide = sides[1 - textSide];
  if (!isExactNumber || (otherSide.kind === 'constant' && SHORT_NUMBER.test(otherSide.sql))) {
    return derive([read, other], BOOLEAN, { value: compare(read.sql, other.sql) });
  }
  // Rounding to doubles keeps every order but can make a tie, which exact types then break.
  const text = values[textSide];
  const rounded = converted(other, DOUBLE, scope.rules).sql;
  const exactly = [decimalType(38, 18), HUGEINT].map((exact) =>
    compare(
      convert(text.sql, TEXT, exact, { ...scope.rules, pointIsDecimal: true }).value,
      `TRY_CAST(${other.sql} AS ${exact.sql})`,
    ),
  );
  const roughly = compare(read.sql, rounded);
  return derive([read, text, other], BOOLEAN, {
    value: `CASE WHEN ${read.sql} = ${rounded} THEN coalesce(${exactly}, ${roughly}) ELSE ${roughly} END`,
  });
}

export async function lowerUnary(
  scope: Scope,
  { operator, operand }: ExpressionOfKind<'unary'>,
  hint?: ColumnType,
): Promise<Value> {
  if (operator === 'NOT') {
    const test = await scope.lowerAs(operand, { type: BOOLEAN });
    return derive([test], BOOLEAN, { value: `(NOT ${test.sql})` });
  }
  const natural = await scope.lower(operand, hint);
  const number = isText(natural) ? await scope.lowerAs(operand, numberFor(hint)) : natural;
  return scope.compute(`(${operator} ${number.sql})`, [number]);
}

export async function lowerIn(scope: Scope, { operand, items, at }: ExpressionOfKind<'in'>): Promise<Value> {
  if (items.length === 0) throw new StatementError('The list after IN is empty.', at);
  const [natural, ...values] = await inTurn([operand, ...items], (item) => scope.lower(item));
  const isShortNumber = (item: Expression): boolean => item.kind === 'constant' && SHORT_NUMBER.test(item.sql);
  const subject =
    isText(natural) && items.every(isShortNumber) ? await scope.lowerAs(operand, { type: DOUBLE }) : natural;
  if (values.every((value) => isText(value) === isText(subject))) {
    const operands = [subject, ...values];
    const result = await scope.compute(`(${subject.sql} IN (${values.map(({ sql }) => sql).join(', ')}))`, operands);
    return { ...result, mayThrow: operands.some((value) => value.mayThrow) };
  }
  const tests = await inTurn(items, (right) =>
    lowerComparison(scope, { kind: 'binary', operator: '=', left: operand, right, at }),
  );
  return derive(tests, BOOLEAN, { value: `(${tests.map(({ sql }) => sql).join(' OR ')})` });
}
