import { freshVariable, thrown } from '../../../operators/transform/convert/sql.ts';
import type { Value } from '../../../operators/transform/select/plan.ts';
import {
  BIGINT,
  BOOLEAN,
  type ColumnType,
  DOUBLE,
  decimalType,
  INTEGER,
  isNumeric,
  listType,
  TEXT,
  TIMESTAMP,
  timestampType,
} from '../../core/column-type.ts';
import { Failure, messageOf, StatementError, UnknownName } from '../../core/errors.ts';
import type { Expression, ExpressionOfKind } from '../../core/expression.ts';
import { suggest } from '../../core/names.ts';
import { quoteName } from '../../core/sql-text.ts';
import { lowerOnBytes } from '../functions/bytes.ts';
import { fits, type Rewrite, wrongArity } from '../functions/rewrite.ts';
import { REWRITES } from '../functions/rewrites.ts';
import { lowerAlike } from './choices.ts';
import { TEXT_ORDER_ADVICE } from './comparisons.ts';
import { exploded } from './explode.ts';
import { inTurn, type Scope, type Wanted } from './scope.ts';
import { constant, derive, isText, keepingDigits } from './value.ts';

type Call = ExpressionOfKind<'call'>;

/** Functions whose arguments all have the type of their result, or of its elements. */
const OF_ONE_TYPE = ['greatest', 'least', 'list_value'];
const ORDERS_LIST = /^(list|array)_(min|max|median|sort|reverse_sort|grade_up)$/;
const SUMS_LIST = /^list_(sum|avg|product)$/;
const SEARCHES_LIST = /^(list|array)_(contains|has|position|indexof)$/;
const JOINS_TEXT = /^(concat|concat_ws|format)$/;
const READS_JSON = /^json_(extract|value)/;

function numberArgument(hint: ColumnType | undefined): Wanted {
  return hint?.kind === 'float' ? { type: DOUBLE } : { type: decimalType(38, 18), rules: { exact: true } };
}

function isMissing(error: unknown, name = '.*'): boolean {
  return new RegExp(`Function with name "?${name}"? (does not exist|is not in the catalog)`, 'i').test(
    messageOf(error),
  );
}

/** Whether the name is ours to lower, and not a user's macro or an extension's function. */
async function isOurs(
  scope: Scope,
  name: string,
  { isReserved, isOverload = false }: Partial<Rewrite>,
): Promise<boolean> {
  if (isReserved) return true;
  return scope.engine.describe(`SELECT ${quoteName(name)}()`).then(
    () => false,
    (error: unknown) => isMissing(error, name) || (isOverload && messageOf(error).startsWith('No function matches')),
  );
}

export async function lowerCall(scope: Scope, call: Call, hint: ColumnType | undefined): Promise<Value> {
  const { name, at } = call;
  const args = call.args.map(({ value }) => value);
  if (name === 'lookup' && (await isOurs(scope, name, {})))
    return (await import('./lookup.ts')).lowerLookup(scope, call);
  const rewrite = REWRITES.get(name);
  if (rewrite && fits(rewrite, args) && (await isOurs(scope, name, rewrite))) {
    const value = await rewrite.lower(scope, args, call, hint);
    return rewrite.givesRows ? exploded(scope, value) : value;
  }
  const onBytes = await lowerOnBytes(scope, call);
  if (onBytes) return onBytes;
  const labels = call.args.map((argument) => (argument.name ? `${quoteName(argument.name)} := ` : ''));
  const callee = /^\w+$/.test(name) && !rewrite ? name : quoteName(name);
  const pieces =
    args.length === 0
      ? [`${callee}()`]
      : [...labels.map((label, index) => (index === 0 ? `${callee}(` : ', ') + label), ')'];
  try {
    if (OF_ONE_TYPE.includes(name)) return await lowerOfOneType(scope, call, pieces, hint);
    const result = await lowerForm(scope, pieces, args, hint, await typesFor(scope, call, hint));
    return READS_JSON.test(name) ? keepingDigits(result, await scope.lower(args[0])) : result;
  } catch (error) {
    if (rewrite && !fits(rewrite, args) && (rewrite.isReserved || isMissing(error, name)))
      throw wrongArity(call, rewrite);
    if (!(error instanceof Failure) || !isMissing(error)) throw error;
    const ours = [...REWRITES.keys(), 'if', 'coalesce', 'nullif', 'explode_outer', 'lookup'].map((each) =>
      each.toUpperCase(),
    );
    throw new UnknownName(
      `There is no function ${name}.${suggest(name, [...ours, ...(await scope.engine.functionNames())])}`,
      at,
    );
  }
}

async function lowerOfOneType(
  scope: Scope,
  { name, args, at }: Call,
  pieces: readonly string[],
  hint: ColumnType | undefined,
): Promise<Value> {
  const items = args.map(({ value }) => value);
  const type = name === 'list_value' ? (hint?.kind === 'list' ? hint.element : undefined) : hint;
  const values =
    type && type.kind !== 'text'
      ? await inTurn(items, (item) => scope.lowerAs(item, { type }))
      : await lowerAlike(scope, items, type);
  const isUntyped = values.every((value) => isText(value) && value.isUntyped);
  if (isUntyped && name !== 'list_value')
    throw new StatementError(`The arguments of ${name} are untyped, and ${TEXT_ORDER_ADVICE}. Cast one.`, at);
  return { ...(await scope.compute(weave(pieces, values), values)), isUntyped };
}

/** The types of untyped arguments that DuckDB would take as they are, with a result that nobody means. */
async function typesFor(
  scope: Scope,
  { name, args, at }: Call,
  hint: ColumnType | undefined,
): Promise<(Wanted | undefined)[]> {
  if (![ORDERS_LIST, SUMS_LIST, SEARCHES_LIST, JOINS_TEXT].some((names) => names.test(name))) return [];
  const values = await inTurn(args, ({ value }) => scope.lower(value));
  if (JOINS_TEXT.test(name))
    return values.map(({ type, isUntyped }) => (isUntyped && type.kind === 'decimal' ? { type: TEXT } : undefined));
  const [list, sought] = values as (Value | undefined)[];
  if (!list?.isUntyped)
    return list?.type.kind === 'list' && sought?.isUntyped ? [undefined, { type: list.type.element }] : [];
  const listOf = ({ type, rules }: Wanted): Wanted[] => [{ type: listType(type), rules }];
  if (SUMS_LIST.test(name)) return listOf(numberArgument(hint));
  if (SEARCHES_LIST.test(name))
    return listOf(sought && isNumeric(sought.type) ? numberArgument(sought.type) : { type: sought?.type ?? TEXT });
  const element = hint?.kind === 'list' ? hint.element : hint;
  if (element && element.kind !== 'text') return listOf({ type: element });
  throw new StatementError(
    `The list for ${name} is untyped, and ${TEXT_ORDER_ADVICE}. Cast it, as in $a::INT[] or $a::VARCHAR[].`,
    at,
  );
}

function weave(pieces: readonly string[], values: readonly Value[]): string {
  return pieces.map((piece, index) => piece + (values[index]?.sql ?? '')).join('');
}

/** Lowers SQL with operands in it. Where DuckDB does not take an untyped operand, that is read as what it does take. */
export async function lowerForm(
  scope: Scope,
  pieces: readonly string[],
  operands: readonly Expression[],
  hint: ColumnType | undefined,
  given: readonly (Wanted | undefined)[] = [],
): Promise<Value> {
  const attempt = async (types: readonly (Wanted | undefined)[]): Promise<Value> => {
    const values: Value[] = [];
    for (const [index, operand] of operands.entries()) {
      const wanted = types[index] ?? given[index];
      if (operand.kind === 'lambda')
        values.push(await lowerLambda(scope, operand, values[0], /reduce/.test(pieces[0])));
      else if (!wanted) values.push(await scope.lower(operand, hint && isNumeric(hint) ? hint : undefined));
      else
        values.push({
          ...(await scope.lowerAs(operand, wanted)),
          isUntyped: wanted.rules?.exact === true || wanted.type.sql === listType(TEXT).sql,
        });
    }
    const result = await scope.compute(weave(pieces, values), values);
    // What comes out of an untyped list, and a decimal whose scale is ours, is untyped still.
    const [first] = values as (Value | undefined)[];
    const staysUntyped =
      result.type.kind === 'decimal'
        ? result.type.scale > 8
        : first?.type.kind === 'list' && result.type.sql.startsWith(TEXT.sql);
    return { ...result, isUntyped: first?.isUntyped && staysUntyped };
  };

  const [first] = operands;
  const takesList =
    operands.some(({ kind }) => kind === 'lambda') &&
    first.kind === 'selector' &&
    first.path.every(({ kind }) => kind !== 'each');
  try {
    return await attempt(takesList ? [{ type: listType(TEXT) }] : []);
  } catch (error) {
    if (!(error instanceof Failure) || !/No function matches|Could not choose/.test(error.message)) throw error;
    const naturals = await inTurn(operands, async (operand) =>
      operand.kind === 'text' || operand.kind === 'lambda' ? undefined : scope.lower(operand),
    );
    const decoded = naturals.map((value) => (value?.type.kind === 'blob' ? { type: TEXT } : undefined));
    const onText = decoded.some(Boolean) ? await attempt(decoded).catch(() => undefined) : undefined;
    if (onText) return onText;
    const isOpen = naturals.map((value) => value !== undefined && (isText(value) || value.isUntyped === true));
    let fallback: Value | undefined;
    for (const types of candidatesFor(isOpen, hint)) {
      const value = await attempt(types).catch(() => undefined);
      if (!value) continue;
      // A function of doubles should not be handed a decimal's limits.
      if (value.type.kind === 'float')
        return attempt(types.map((wanted) => (wanted?.type.kind === 'decimal' ? { type: DOUBLE } : wanted)));
      if (!hint || hint.kind === 'text' || isNumeric(hint) === isNumeric(value.type)) return value;
      fallback ??= value;
    }
    if (fallback) return fallback;
    throw error;
  }
}

/** Ways to type the open operands: one of them, all alike, all but the first, or a number and then counts. */
function candidatesFor(isOpen: readonly boolean[], hint: ColumnType | undefined): (Wanted | undefined)[][] {
  const open = isOpen.flatMap((flag, index) => (flag ? [index] : []));
  const choices = open.length > 1 ? [...open.map((index) => [index]), open.slice(1), open] : [open];
  const number = numberArgument(hint);
  const waysFor = (wanted: Wanted): (Wanted | undefined)[][] =>
    choices.map((chosen) => isOpen.map((_, index) => (chosen.includes(index) ? wanted : undefined)));
  return [
    ...waysFor(number),
    isOpen.map((flag, index) => (!flag ? undefined : index === open[0] ? number : { type: INTEGER })),
    ...[BIGINT, INTEGER, TIMESTAMP, BOOLEAN, listType(TEXT), timestampType(6, true)].flatMap((type) =>
      waysFor({ type }),
    ),
  ];
}

async function lowerLambda(
  scope: Scope,
  lambda: ExpressionOfKind<'lambda'>,
  list: Value | undefined,
  reduces: boolean,
): Promise<Value> {
  if (list?.type.kind !== 'list')
    throw new StatementError('A lambda must follow the list that it works on.', lambda.at);
  const { element } = list.type;
  const parameters = lambda.parameters.map((_, index) =>
    index < (reduces ? 2 : 1)
      ? { ...constant(freshVariable(), element), isUntyped: list.isUntyped }
      : constant(freshVariable(), BIGINT),
  );
  const inner = scope.withParameters(
    new Map(lambda.parameters.map((name, index) => [name.toLowerCase(), parameters[index]])),
  );
  const body = await inner.lower(lambda.body);
  // A fault cannot leave the lambda as a value.
  const fault = body.fault(() => true);
  const checked = fault ? `CASE WHEN ${thrown(fault)} THEN NULL ELSE ${body.sql} END` : body.sql;
  const sql = `lambda ${parameters.map((parameter) => parameter.sql).join(', ')}: ${checked}`;
  return { ...derive([body], { kind: 'other', sql: 'LAMBDA' }, { value: sql }, true), fault: () => undefined };
}
