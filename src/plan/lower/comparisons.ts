import { convert } from '../../../operators/transform/convert/convert.ts';
import type { Value } from '../../../operators/transform/select/plan.ts';
import { BOOLEAN, type ColumnType, DOUBLE, decimalType, TEXT, TIMESTAMP } from '../../core/column-type.ts';
import { StatementError } from '../../core/errors.ts';
import type { Expression, ExpressionOfKind } from '../../core/expression.ts';
import { inTurn, type Scope } from './scope.ts';
import { converted, derive, isText } from './value.ts';

const ORDERINGS = ['<', '<=', '>', '>='];
export const COMPARISONS = [...ORDERINGS, '=', '<>', 'IS DISTINCT FROM'];
export const TEXT_ORDER_ADVICE = 'as text, 9 is above 10';

const HUGEINT: ColumnType = { kind: 'integer', bits: 128, signed: true, sql: 'HUGEINT' };
/** A double tells apart all numbers of this many digits. */
const SHORT_NUMBER = /^[-+]?[\d.]{1,15}$/;
const ISO_INSTANT = /^\d{4}-\d\d-\d\d([T ]\d\d:\d\d.*)?$/;

function isShortNumber(expression: Expression): boolean {
  return expression.kind === 'constant' && SHORT_NUMBER.test(expression.sql);
}

/** Against an untyped field, a string that spells a date is one. So is a number, where order is asked. */
function meaningOf(side: Expression, isOrdering: boolean): Expression {
  if (side.kind !== 'text') return side;
  if (ISO_INSTANT.test(side.value))
    return { kind: 'cast', operand: side, type: TIMESTAMP, lenient: false, at: side.at };
  return isOrdering && /^-?\d+(\.\d+)?$/.test(side.value) ? { kind: 'constant', sql: side.value, at: side.at } : side;
}

export async function lowerComparison(
  scope: Scope,
  { operator, left, right, at }: ExpressionOfKind<'binary'>,
): Promise<Value> {
  const isOrdering = ORDERINGS.includes(operator);
  const isOpen = (await inTurn([left, right], (side) => scope.lower(side))).map(
    (value) => isText(value) && value.isUntyped,
  );
  if (isOrdering && isOpen.every(Boolean)) {
    throw new StatementError(
      `Both sides of ${operator} are untyped, and ${TEXT_ORDER_ADVICE}. Cast one, as in INT($a) or VARCHAR($a).`,
      at,
    );
  }
  const sides = [left, right].map((side, index) => (isOpen[1 - index] ? meaningOf(side, isOrdering) : side));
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
  if (!isExactNumber || isShortNumber(sides[1 - textSide]))
    return derive([read, other], BOOLEAN, { value: compare(read.sql, other.sql) });

  // Rounding to doubles keeps every order but can make a tie. Exact types break it, where the text has the digits to matter.
  const text = values[textSide];
  const rounded = converted(other, DOUBLE, scope.rules).sql;
  const exactly = [decimalType(38, 18), HUGEINT].map((exact) =>
    compare(convert(text.sql, TEXT, exact, scope.rules).value, `TRY_CAST(${other.sql} AS ${exact.sql})`),
  );
  const mayDiffer = `${read.sql} = ${rounded} AND (length(${text.sql}) > 15 OR abs(${rounded}) >= 1e15)`;
  const roughly = compare(read.sql, rounded);
  return derive([read, text, other], BOOLEAN, {
    value: `CASE WHEN ${mayDiffer} THEN coalesce(${exactly}, ${roughly}) ELSE ${roughly} END`,
  });
}

export async function lowerIn(scope: Scope, { operand, items, at }: ExpressionOfKind<'in'>): Promise<Value> {
  if (items.length === 0) throw new StatementError('The list after IN is empty.', at);
  const natural = await scope.lower(operand);
  const values = await inTurn(items, (item) => scope.lower(natural.isUntyped ? meaningOf(item, false) : item));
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
