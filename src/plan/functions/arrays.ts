import { freshVariable } from '../../../operators/transform/convert/sql.ts';
import type { Value } from '../../../operators/transform/select/plan.ts';
import { BIGINT, listType, TEXT } from '../../core/column-type.ts';
import type { Expression } from '../../core/expression.ts';
import type { Scope } from '../lower/scope.ts';
import { derive, isText } from '../lower/value.ts';
import { below, NEVER_IN_QUERY, type Rewrite, type Rewrites } from './rewrite.ts';

/** An untyped field is read as a list, whose elements stay untyped. */
async function listIn(scope: Scope, operand: Expression): Promise<Value> {
  const natural = await scope.lower(operand);
  return isText(natural) ? { ...(await scope.lowerAs(operand, { type: listType(TEXT) })), isUntyped: true } : natural;
}

const arrayCompact: Rewrite = {
  arity: [1, 1],
  async lower(scope, [operand]) {
    const list = await listIn(scope, operand);
    const item = freshVariable();
    const kept = await scope.compute(`list_filter(${list.sql}, lambda ${item}: ${item} IS NOT NULL)`, [list]);
    return { ...kept, isUntyped: list.isUntyped };
  },
};

const arrayCap: Rewrite = {
  arity: [2, 2],
  async lower(scope, [operand, most]) {
    const list = await listIn(scope, operand);
    const size = await scope.lowerAs(most, { type: BIGINT });
    const first = await scope.compute(`list_slice(${list.sql}, 1, ${size.sql})`, [list, size]);
    const fault = below(size.sql, 0, 'the size in ARRAY_CAP');
    return { ...derive([first], first.type, { value: first.sql, fault }), isUntyped: list.isUntyped };
  },
};

/** DuckDB's takes only a map, and a query does not show which of the two it has. */
const elementAt: Rewrite = {
  arity: [2, 2],
  isOverload: true,
  leastInQuery: NEVER_IN_QUERY,
  async lower(scope, [operand, position], { at }) {
    const list = await listIn(scope, operand);
    if (list.type.kind === 'map')
      return scope.lower({ kind: 'form', pieces: ['element_at(', ', ', ')'], operands: [operand, position], at });
    const index = await scope.lowerAs(position, { type: BIGINT });
    const element = await scope.compute(`list_extract(${list.sql}, ${index.sql})`, [list, index]);
    return { ...element, isUntyped: list.isUntyped };
  },
};

export const arrays: Rewrites = { array_compact: arrayCompact, array_cap: arrayCap, element_at: elementAt };
