import type { Value } from '../../../operators/transform/select/plan.ts';
import { BOOLEAN, type ColumnType, isNumeric } from '../../core/column-type.ts';
import { StatementError } from '../../core/errors.ts';
import type { Expression, ExpressionOfKind } from '../../core/expression.ts';
import { inTurn, numberFor, type Scope, type Wanted } from './scope.ts';
import { derive } from './value.ts';

/** Expressions that give one of several values. A wanted type is applied to each of those. */
export type Choice =
  | ExpressionOfKind<'case'>
  | { readonly kind: 'first-of'; readonly name: string; readonly items: readonly Expression[] };

export function asChoice(expression: Expression): Choice | undefined {
  if (expression.kind === 'case') return expression;
  if (expression.kind !== 'call') return undefined;
  const { name, at } = expression;
  const items = expression.args.map(({ value }) => value);
  const expect = (count: number): void => {
    if (items.length !== count) throw new StatementError(`${name.toUpperCase()} takes ${count} arguments.`, at);
  };
  const [first, second, third] = items;
  switch (name) {
    case 'if':
      expect(3);
      return { kind: 'case', branches: [{ when: first, result: second }], otherwise: third, at };
    case 'nullif': {
      expect(2);
      const when: Expression = { kind: 'binary', operator: '=', left: first, right: second, at };
      return {
        kind: 'case',
        branches: [{ when, result: { kind: 'constant', sql: 'NULL', at } }],
        otherwise: first,
        at,
      };
    }
    case 'coalesce':
    case 'ifnull':
      if (items.length === 0) throw new StatementError(`${name.toUpperCase()} takes 1 or more arguments.`, at);
      return { kind: 'first-of', name: 'coalesce', items };
    default:
      return undefined;
  }
}

/** Lowers values that must share a type. Text among typed values is read as their type. */
export async function lowerAlike(
  scope: Scope,
  items: readonly Expression[],
  hint: ColumnType | undefined,
): Promise<Value[]> {
  const values = await inTurn(items, (item) => scope.lower(item, hint));
  const types = values.map(({ type }) => type).filter(({ kind }) => kind !== 'text' && kind !== 'null');
  if (types.length === 0) return values;
  const wanted = isNumeric(types[0]) ? numberFor(hint, ...types) : { type: types[0] };
  return inTurn(items, async (item, index) =>
    values[index].type.kind === 'text' ? scope.lowerAs(item, wanted) : values[index],
  );
}

export async function lowerChoice(
  scope: Scope,
  choice: Choice,
  wanted: Wanted | undefined,
  hint?: ColumnType,
): Promise<Value> {
  const items =
    choice.kind === 'first-of'
      ? choice.items
      : [...choice.branches.map(({ result }) => result), ...(choice.otherwise ? [choice.otherwise] : [])];
  const results = wanted
    ? await inTurn(items, (item) => scope.lowerAs(item, wanted))
    : await lowerAlike(scope, items, hint);
  const tests =
    choice.kind === 'case'
      ? await inTurn(choice.branches, ({ when }) => scope.lowerAs(when, { type: BOOLEAN }))
      : results.slice(0, -1).map((result) => derive([result], BOOLEAN, { value: `${result.sql} IS NOT NULL` }));
  // In a typed file, whether a field is present is known by now.
  if (wanted && tests[0]?.sql === 'true') return results[0];
  const otherwise = results[tests.length] as Value | undefined;
  const branches = tests.map((test, index) => `WHEN ${test.sql} THEN ${results[index].sql}`);
  const sql =
    choice.kind === 'case' ? `CASE ${branches.join(' ')} ELSE ${otherwise?.sql ?? 'NULL'} END` : firstOf(results);
  const operands = [...tests, ...results];
  const { type } = wanted ?? (await scope.compute(sql, operands));
  const isOnPresence = choice.kind === 'case' && choice.branches[0]?.when.kind === 'present';
  const flag = isOnPresence ? tests[0].inputs.find((input) => 'field' in input && input.field.isPresence) : undefined;

  return {
    ...derive(operands, type, { value: sql }),
    isUntyped:
      !wanted &&
      (type.kind === 'decimal' ? type.scale > 8 : type.kind === 'text' && results.some((result) => result.isUntyped)),
    ifPresent: flag && wanted ? { flag, value: results[0] } : undefined,
    // Only the tests that are reached, and the branch that is taken, can reject the row.
    fault(hasDeclined) {
      if (!operands.some((operand) => operand.fault(hasDeclined))) return undefined;
      const steps = tests.map((test, index) => {
        const fault = test.fault(hasDeclined);
        return `${fault ? `WHEN ${fault} IS NOT NULL THEN ${fault} ` : ''}WHEN ${test.sql} THEN ${results[index].fault(hasDeclined) ?? 'NULL'}`;
      });
      const last = otherwise?.fault(hasDeclined);
      return steps.length > 0 ? `CASE ${steps.join(' ')} ELSE ${last ?? 'NULL'} END` : last;
    },
  };
}

/** A bare NULL is left out, so that a field which must be present is still just that field. */
function firstOf([first, ...others]: readonly Value[]): string {
  const more = others.filter(({ sql }) => sql !== 'NULL');
  return more.length === 0 ? first.sql : `coalesce(${[first, ...more].map(({ sql }) => sql).join(', ')})`;
}
