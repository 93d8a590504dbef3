import type { Join, Value } from '../../../operators/transform/select/plan.ts';
import { UnknownName } from '../../core/errors.ts';
import { conjunctsOf, type Expression, finding, type JoinClause } from '../../core/expression.ts';
import { foldName } from '../../core/names.ts';
import { columnNamed, keyOf, tableNamed } from './lookup.ts';
import { Lowering } from './lowering.ts';
import { type Environment, inTurn } from './scope.ts';

/** Gives the joins, and what each `alias.column` means. */
export async function lowerJoins(
  clauses: readonly JoinClause[],
  environment: Environment,
): Promise<{ joins: Join[]; names: Map<string, Value> }> {
  const names = new Map<string, Value>();
  const joins = await inTurn(clauses, async ({ table: name, alias, on }, index) => {
    if (clauses.slice(0, index).some((earlier) => foldName(earlier.alias.name) === foldName(alias.name)))
      throw new UnknownName(`Two joins are called ${alias.name}. Name one with AS.`, alias.at);
    const table = await tableNamed(environment, name, alias.at);
    const isAlias = (each: Expression): boolean => each.kind === 'name' && foldName(each.name) === foldName(alias.name);
    const lowering = new Lowering(environment, new Map(names));
    const keys = await inTurn(conjunctsOf(on), (test) => {
      const sides = test.kind === 'binary' && test.operator === '=' ? [test.left, test.right] : [];
      for (const [own, other] of [sides, sides.toReversed()]) {
        if (
          own?.kind === 'form' &&
          own.member !== undefined &&
          isAlias(own.operands[0]) &&
          finding(other, isAlias).length === 0
        )
          return keyOf(lowering, columnNamed(table, { name: own.member, at: own.at }), other);
      }
      throw new UnknownName(`ON takes tests of the form ${alias.name}.column = value, with AND between them.`, test.at);
    });
    const join = environment.inputs.join({ table, keys, isSingle: false });
    for (const column of table.columns)
      names.set(`${alias.name}.${column.name}`.toLowerCase(), environment.inputs.columnOf(join, column));
    return join;
  });
  return { joins, names };
}
