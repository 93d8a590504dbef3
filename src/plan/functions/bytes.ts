import { firstFault } from '../../../operators/transform/convert/sql.ts';
import type { Value } from '../../../operators/transform/select/plan.ts';
import { BIGINT, BLOB, INTEGER } from '../../core/column-type.ts';
import type { ExpressionOfKind } from '../../core/expression.ts';
import type { Scope } from '../lower/scope.ts';
import { below, fits, type Rewrite, typed } from './rewrite.ts';

const substring = typed([BLOB, INTEGER, INTEGER], 2, BLOB, (bytes, start, length?: string) => ({
  value: `array_slice(${bytes}, ${start}, ${length ? `CAST(${start} AS BIGINT) + ${length} - 1` : '-1'})`,
  fault: firstFault([below(start, 1, 'the start of SUBSTRING'), length && below(length, 0, 'the length of SUBSTRING')]),
}));

const ON_BYTES: ReadonlyMap<string, Rewrite> = new Map([
  ['substring', substring],
  ['substr', substring],
  ['length', typed([BLOB], 1, BIGINT, (bytes) => ({ value: `octet_length(${bytes})` }))],
]);

/** DuckDB has these functions for text alone. On a BLOB they count bytes. */
export async function lowerOnBytes(scope: Scope, call: ExpressionOfKind<'call'>): Promise<Value | undefined> {
  const rewrite = ON_BYTES.get(call.name);
  const args = call.args.map(({ value }) => value);
  if (!rewrite || !fits(rewrite, args) || (await scope.lower(args[0])).type.kind !== 'blob') return undefined;
  return rewrite.lower(scope, args, call, undefined);
}
