import { freshVariable } from '../../../operators/transform/convert/sql.ts';
import type { Value } from '../../../operators/transform/select/plan.ts';
import { BIGINT, BOOLEAN, type ColumnType, isNumeric, listType, TEXT, TIMESTAMP } from '../../core/column-type.ts';
import { Failure, StatementError } from '../../core/errors.ts';
import type { Expression, ExpressionOfKind } from '../../core/expression.ts';
import { suggest } from '../../core/names.ts';
import { quoteName } from '../../core/sql-text.ts';
import { lowerAlike } from './choices.ts';
import { REWRITES } from './functions.ts';
import { inTurn, numberFor, type Scope, type Wanted } from './scope.ts';
import { constant, derive } from './value.ts';

type Call = ExpressionOfKind<'call'>;

/** Functions whose arguments all have the type of their result, or of its elements. */
const OF_ONE_TYPE = ['greatest', 'least', 'list_value'];

export async function lowerCall(scope: Scope, call: Call, hint: ColumnType | undefined): Promise<Value> {
  const { name, at } = call;
  const args = call.args.map(({ value }) => value);
  const rewrite = REWRITES.get(name);
  if (rewrite) {
    const [least, most] = rewrite.arity;
    if (args.length >= least && args.length <= most) return rewrite.lower(scope, args, call, hint);
    throw new StatementError(
      `${name.toUpperCase()} takes ${least === most ? least : `${least} to ${most}`} argument${most > 1 ? 's' : ''}.`,
      at,
    );
  }
  const labels = call.args.map((argument) => (argument.name ? `${quoteName(argument.name)} := ` : ''));
  const callee = /^\w+$/.test(name) ? name : quoteName(name);
  const pieces =
    args.length === 0
      ? [`${callee}()`]
      : [...labels.map((label, index) => (index === 0 ? `${callee}(` : ', ') + label), ')'];
  try {
    if (!OF_ONE_TYPE.includes(name)) return await lowerForm(scope, pieces, args, hint);
    const type = name === 'list_value' ? (hint?.kind === 'list' ? hint.element : undefined) : hint;
    const values =
      type && type.kind !== 'text'
        ? await inTurn(args, (item) => scope.lowerAs(item, { type }))
        : await lowerAlike(scope, args, type);
    return await scope.compute(weave(pieces, values), values);
  } catch (error) {
    if (!(error instanceof Failure) || !/Function with name .* does not exist/.test(error.message)) throw error;
    const known = [
      ...[...REWRITES.keys(), 'if', 'coalesce', 'nullif'].map((ours) => ours.toUpperCase()),
      ...(await scope.engine.functionNames()),
    ];
    throw new StatementError(`There is no function ${name}.${suggest(name, known)}`, at);
  }
}

function weave(pieces: readonly string[], values: readonly Value[]): string {
  return pieces.map((piece, index) => piece + (values[index]?.sql ?? '')).join('');
}

/** Lowers SQL with operands in it. Where DuckDB does not take text, an untyped operand is read as what it does take. */
export async function lowerForm(
  scope: Scope,
  pieces: readonly string[],
  operands: readonly Expression[],
  hint: ColumnType | undefined,
): Promise<Value> {
  const attempt = async (retyped: readonly Expression[], wanted?: Wanted): Promise<Value> => {
    const values: Value[] = [];
    for (const operand of operands) {
      if (operand.kind === 'lambda')
        values.push(await lowerLambda(scope, operand, values[0]?.type, /reduce/.test(pieces[0])));
      else if (wanted && retyped.includes(operand)) values.push(await scope.lowerAs(operand, wanted));
      else values.push(await scope.lower(operand, hint && isNumeric(hint) ? hint : undefined));
    }
    return scope.compute(weave(pieces, values), values);
  };

  const takesList =
    operands.some(({ kind }) => kind === 'lambda') &&
    operands[0].kind === 'selector' &&
    operands[0].path.every(({ kind }) => kind !== 'each');
  try {
    return await (takesList ? attempt([operands[0]], { type: listType(TEXT) }) : attempt([]));
  } catch (error) {
    if (!(error instanceof Failure) || !/No function matches|Could not choose/.test(error.message)) throw error;
    const isUntyped = await inTurn(
      operands,
      async (each) => each.kind !== 'text' && each.kind !== 'lambda' && (await scope.lower(each)).type.kind === 'text',
    );
    const untyped = operands.filter((_, index) => isUntyped[index]);
    const choices =
      untyped.length > 1 ? [untyped, ...untyped.map((operand) => [operand])] : untyped.map((operand) => [operand]);
    for (const wanted of [numberFor(hint), ...[BIGINT, TIMESTAMP, BOOLEAN, listType(TEXT)].map((type) => ({ type }))]) {
      for (const retyped of choices) {
        const value = await attempt(retyped, wanted).catch(() => undefined);
        if (value) return value;
      }
    }
    throw error;
  }
}

async function lowerLambda(
  scope: Scope,
  lambda: ExpressionOfKind<'lambda'>,
  list: ColumnType | undefined,
  reduces: boolean,
): Promise<Value> {
  if (list?.kind !== 'list') throw new StatementError('A lambda must follow the list that it works on.', lambda.at);
  const parameters = lambda.parameters.map((_, index) =>
    constant(freshVariable(), index < (reduces ? 2 : 1) ? list.element : BIGINT),
  );
  const body = await scope
    .withParameters(new Map(lambda.parameters.map((name, index) => [name.toLowerCase(), parameters[index]])))
    .lower(lambda.body);
  // A fault cannot leave the lambda as a value, so it is thrown, by a cast that TRY accepts.
  const fault = body.fault(() => true);
  const checked = fault ? `CASE WHEN CAST(${fault} AS BOOLEAN) THEN NULL ELSE ${body.sql} END` : body.sql;
  const sql = `lambda ${parameters.map((parameter) => parameter.sql).join(', ')}: ${checked}`;
  return { ...derive([body], { kind: 'other', sql: 'LAMBDA' }, { value: sql }, true), fault: () => undefined };
}
