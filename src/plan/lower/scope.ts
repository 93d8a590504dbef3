import type { ConversionRules } from '../../../operators/transform/convert/convert.ts';
import type { Value } from '../../../operators/transform/select/plan.ts';
import { type ColumnType, DOUBLE, decimalType } from '../../core/column-type.ts';
import type { Expression } from '../../core/expression.ts';
import type { PathStep } from '../../core/field.ts';
import type { SqlEngine } from '../../core/sql-engine.ts';
import type { Table } from '../../core/target.ts';
import type { Inputs } from './inputs.ts';

/** A type to convert to, and how. */
export interface Wanted {
  readonly type: ColumnType;
  readonly rules?: Partial<ConversionRules>;
}

/** What one pipeline's expressions are lowered against. */
export interface Environment {
  readonly engine: SqlEngine;
  readonly inputs: Inputs;
  readonly rules: ConversionRules;
  readonly pipelineName: string;
  readonly metadata: Readonly<Record<string, ColumnType>>;
  /** The fields that the block's columns take whole, which `METADATA('rescued')` leaves out. */
  readonly taken?: readonly PathStep[];
  /** Finds a table to look values up in, where that is allowed. */
  readonly describeTable?: (name: readonly string[]) => Promise<Table>;
}

/** What the lowering of one kind of expression uses to lower the rest. */
export interface Scope extends Environment {
  readonly isInLambda: boolean;
  /** Lowers to the expression's own type. `hint` is the type that the result will be converted to. */
  lower(expression: Expression, hint?: ColumnType): Promise<Value>;
  lowerAs(expression: Expression, wanted: Wanted): Promise<Value>;
  /** Has DuckDB bind `sql`, which is made of `operands`, and so learns its type. */
  compute(sql: string, operands: readonly Value[]): Promise<Value>;
  /** A scope in which these names are a lambda's parameters. */
  withParameters(parameters: ReadonlyMap<string, Value>): Scope;
}

/** What text is read as where a number is needed: exact, unless the result is a float anyway. */
export function numberFor(...types: readonly (ColumnType | undefined)[]): Wanted {
  return types.some((type) => type?.kind === 'float')
    ? { type: DOUBLE }
    : { type: decimalType(38, 9), rules: { exact: true } };
}

export async function inTurn<Item, Result>(
  items: readonly Item[],
  work: (item: Item, index: number) => Promise<Result>,
): Promise<Result[]> {
  const results: Result[] = [];
  for (const [index, item] of items.entries()) results.push(await work(item, index));
  return results;
}
