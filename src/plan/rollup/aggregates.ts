import { StatementError } from '../../core/errors.ts';
import type { Expression, ExpressionOfKind } from '../../core/expression.ts';

const KINDS = ['count', 'sum', 'avg', 'min', 'max', 'first', 'last'] as const;

export interface Aggregate {
  readonly kind: (typeof KINDS)[number];
  readonly call: Expression;
  /** NULL for a record that FILTER leaves out. */
  readonly value: Expression;
  /** What `first` and `last` go by. */
  readonly time?: Expression;
  readonly isFiltered: boolean;
}

export function isAggregate(expression: Expression): boolean {
  return expression.kind === 'call' && KINDS.some((kind) => kind === expression.name);
}

export function aggregateOf(expression: Expression): Aggregate {
  const call = expression as ExpressionOfKind<'call'> & { readonly name: Aggregate['kind'] };
  const { name, at, aggregation: { isDistinct, orderBy, isDescending, filter } = {} } = call;
  if (isDistinct)
    throw new StatementError(
      `${name}(DISTINCT …) cannot be merged batch by batch. Add the value to GROUP BY, and aggregate in a query.`,
      at,
    );
  const isByTime = name === 'first' || name === 'last';
  const args = [...call.args.map(({ value }) => value), ...(orderBy ? [orderBy] : [])];
  if (name === 'count' && args.length === 0) args.push({ kind: 'constant', sql: 'TRUE', at });
  if (args.length !== (isByTime ? 2 : 1) || (orderBy && !isByTime))
    throw new StatementError(
      isByTime ? `${name} needs a time to go by, as in ${name}($price ORDER BY $ts).` : `${name} takes one value.`,
      at,
    );
  const [value, time] = args.map(
    (result): Expression => (filter ? { kind: 'case', branches: [{ when: filter, result }], at } : result),
  );
  const kind = isDescending ? (name === 'first' ? 'last' : 'first') : name;
  return { kind, call, value, time, isFiltered: filter !== undefined };
}
