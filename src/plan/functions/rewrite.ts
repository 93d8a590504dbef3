import type { Conversion } from '../../../operators/transform/convert/sql.ts';
import type { Value } from '../../../operators/transform/select/plan.ts';
import type { ColumnType } from '../../core/column-type.ts';
import { UnknownName } from '../../core/errors.ts';
import type { Expression, ExpressionOfKind } from '../../core/expression.ts';
import { inTurn, type Scope } from '../lower/scope.ts';
import { derive } from '../lower/value.ts';

/** A function that is ours, and not DuckDB's. One definition serves pipelines and queries. */
export interface Rewrite {
  readonly arity: readonly [least: number, most: number];
  lower(
    scope: Scope,
    args: readonly Expression[],
    call: ExpressionOfKind<'call'>,
    hint: ColumnType | undefined,
  ): Promise<Value>;
  /** A query has the function from this many arguments. With fewer, the name keeps the meaning that DuckDB gives it. */
  readonly leastInQuery?: number;
  /** DuckDB has a function of this name, for other arguments. */
  readonly isOverload?: boolean;
  /** In a pipeline it wins over a user's macro of the same name. The others give way. */
  readonly isReserved?: boolean;
  /** `lower` gives a list, and each element makes a row. */
  readonly givesRows?: boolean;
}

export type Rewrites = Readonly<Record<string, Rewrite>>;

export const NEVER_IN_QUERY = Number.POSITIVE_INFINITY;

export function textArgument(argument: Expression, what: string): string {
  if (argument.kind !== 'text') throw new UnknownName(`${what} must be a string in single quotes.`, argument.at);
  return argument.value;
}

export function fits({ arity: [least, most] }: Rewrite, args: readonly unknown[]): boolean {
  return args.length >= least && args.length <= most;
}

export function wrongArity({ name, at }: Pick<ExpressionOfKind<'call'>, 'name' | 'at'>, { arity }: Rewrite): Error {
  const [least, most] = arity;
  const count = least === most ? least : Number.isFinite(most) ? `${least} to ${most}` : `${least} or more`;
  return new UnknownName(`${name.toUpperCase()} takes ${count} argument${most > 1 ? 's' : ''}.`, at);
}

/** A function whose arguments have these types. Those after the first `least` may be left out. */
export function typed(
  parameters: readonly ColumnType[],
  least: number,
  result: ColumnType,
  build: (...args: string[]) => Conversion,
): Rewrite {
  return {
    arity: [least, parameters.length],
    async lower(scope, args) {
      const values = await inTurn(args, (argument, index) => scope.lowerAs(argument, { type: parameters[index] }));
      const { value, fault } = build(...values.map(({ sql }) => sql));
      // Binding it is what refuses a bad regular expression before any record is read.
      return derive([await scope.compute(value, values)], result, { value, fault });
    },
  };
}

/** The fault of a count or a position that is too small. */
export function below(value: string, least: number, what: string): string {
  return `CASE WHEN ${value} < ${least} THEN '${what} is ' || ${value} || ', and must be ${least} or more' END`;
}
