import { firstFault } from '../../../operators/transform/convert/sql.ts';
import type { Value } from '../../../operators/transform/select/plan.ts';
import { BOOLEAN } from '../../core/column-type.ts';
import type { Expression, ExpressionOfKind } from '../../core/expression.ts';
import { inTurn, type Scope } from './scope.ts';
import { derive } from './value.ts';

/** A side with a fault rejects the row only if no other side settles the answer. */
export async function lowerLogic(scope: Scope, expression: ExpressionOfKind<'binary'>): Promise<Value> {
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

export async function lowerNot(scope: Scope, operand: Expression): Promise<Value> {
  const test = await scope.lowerAs(operand, { type: BOOLEAN });
  return derive([test], BOOLEAN, { value: `(NOT ${test.sql})` });
}
