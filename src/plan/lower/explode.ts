import type { Value } from '../../../operators/transform/select/plan.ts';
import { type ColumnType, isNested, listType, NULL_TYPE, TEXT } from '../../core/column-type.ts';
import { PenstockError, UnknownName } from '../../core/errors.ts';
import type { ExpressionOfKind } from '../../core/expression.ts';
import type { Scope } from './scope.ts';
import { constant } from './value.ts';

/** Each element of a list in turn, in a row of its own. An empty or NULL list gives one row, with NULL. */
export function exploded(scope: Scope, list: Value): Value {
  if (scope.isInLambda) throw new PenstockError('A lambda cannot make more rows. Explode the list that it gives.');
  if (list.inputs.some((input) => 'exploded' in input))
    throw new PenstockError(
      'One value cannot be exploded twice. To open two dimensions, write EXPLODE_OUTER(flatten(…)).',
    );
  if (list.type.kind === 'null') return { ...constant('NULL', NULL_TYPE), isUntyped: true };
  if (list.type.kind !== 'list') throw new PenstockError(`EXPLODE_OUTER takes an array, and this is ${list.type.sql}.`);
  return scope.inputs.elementOf(list, list.type.element);
}

export async function lowerExplode(
  scope: Scope,
  { args, at }: ExpressionOfKind<'call'>,
  hint: ColumnType | undefined,
): Promise<Value> {
  if (args.length !== 1) throw new UnknownName('EXPLODE_OUTER takes 1 argument.', at);
  const operand = args[0].value;
  const natural = await scope.lower(operand);
  if (operand.kind !== 'selector' || !natural.isUntyped) return exploded(scope, natural);
  // Text has no structure left, so such elements are extracted as what they will be. Others convert one by one, after WHERE.
  if (hint && (isNested(hint) || hint.kind === 'json'))
    return exploded(scope, await scope.lowerAs(operand, { type: listType(hint) }));
  if (natural.type.kind === 'list') return exploded(scope, natural);
  return exploded(scope, { ...(await scope.lowerAs(operand, { type: listType(TEXT) })), isUntyped: true });
}
