import { type Output, TOMBSTONE, type Value } from '../../../operators/transform/select/plan.ts';
import { BIGINT, BOOLEAN } from '../../core/column-type.ts';
import { conjunctsOf } from '../../core/expression.ts';
import type { BoundBlock } from '../bind-into.ts';
import { inTurn, type Scope } from '../lower/scope.ts';
import { constant, derive, either } from '../lower/value.ts';
import type { MatchedBlock } from '../match-columns.ts';

export function isTombstone({ inputs }: Scope): Value {
  const mark = inputs.metadata(TOMBSTONE, BIGINT);
  return derive([mark], BOOLEAN, { value: `(${mark.sql} IS NOT NULL)` });
}

/**
 * A block's WHERE, where tombstones come as records. Only a block that deletes on them wants any.
 * They have no fields, so they need pass only those of its tests that read none.
 */
export async function withTombstones(
  { keyed, where }: MatchedBlock,
  { plan, clauses }: BoundBlock,
): Promise<Output | undefined> {
  if (keyed?.deletesOnTombstone && !where) return undefined;
  const tests =
    keyed?.deletesOnTombstone && where
      ? await inTurn(conjunctsOf(where), (test) => clauses.lowerAs(test, { type: BOOLEAN }))
      : undefined;
  const passed = tests?.filter(({ inputs }) => !inputs.some((input) => 'field' in input)) ?? [
    constant('false', BOOLEAN),
  ];
  const wanted = derive(passed, BOOLEAN, { value: `(${['true', ...passed.map(({ sql }) => sql)].join(' AND ')})` });
  return { value: either(isTombstone(clauses), wanted, plan.where?.value ?? constant('true', BOOLEAN)), canTry: true };
}
