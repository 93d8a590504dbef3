import type { Join, Value } from '../../../operators/transform/select/plan.ts';
import { TEXT } from '../../core/column-type.ts';
import { isTransient, type Location, messageOf, UnknownName } from '../../core/errors.ts';
import type { Expression, ExpressionOfKind, Named } from '../../core/expression.ts';
import { matchName, suggest } from '../../core/names.ts';
import { type Table, type TableColumn, tableLabel } from '../../core/target.ts';
import { textArgument } from '../functions/rewrite.ts';
import type { Environment, Scope } from './scope.ts';

export async function tableNamed(
  { describeTable }: Environment,
  name: readonly string[],
  at: Location,
): Promise<Table> {
  if (!describeTable) throw new UnknownName('Only a pipeline can use LOOKUP.', at);
  const table = await describeTable(name).catch((error: unknown) => {
    throw isTransient(error) ? error : new UnknownName(messageOf(error).replace(' to load.', ' to look in.'), at);
  });
  if (table.connection === undefined) return table;
  throw new UnknownName(`Only tables of the warehouse can be looked in, and ${tableLabel(table)} is not one.`, at);
}

export function columnNamed(table: Table, { name, at }: Named): TableColumn {
  const names = table.columns.map((column) => column.name);
  const column = table.columns[matchName(names, name)[0]];
  if (!column) throw new UnknownName(`${tableLabel(table)} has no column ${name}.${suggest(name, names)}`, at);
  return column;
}

export async function keyOf(scope: Scope, column: TableColumn, sought: Expression): Promise<Join['keys'][number]> {
  // Text that is too long for the column only matches nothing.
  const value = await scope.lowerAs(sought, {
    type: column.type.kind === 'text' ? TEXT : column.type,
    rules: { exact: true },
  });
  const isSteady = await scope.compute(`TRY(${value.sql})`, [value]).then(
    () => true,
    () => false,
  );
  if (isSteady) return { column, value };
  throw new UnknownName(
    'A key must be the same whenever it is computed, so it cannot use a function such as random().',
    sought.at,
  );
}

/** LOOKUP('table', value, 'column to match', 'column to give') */
export async function lowerLookup(scope: Scope, { args, at }: ExpressionOfKind<'call'>): Promise<Value> {
  if (args.length !== 4)
    throw new UnknownName('LOOKUP takes a table, a value, the column to find it in, and the column to give.', at);
  if (scope.isInLambda)
    throw new UnknownName('LOOKUP cannot be used in a lambda, or in UPDATE. Give its value a column.', at);
  const [source, sought, matched, wanted] = args.map(({ value }) => value);
  const table = await tableNamed(scope, textArgument(source, "LOOKUP's table").split('.'), source.at);
  const columnIn = (name: Expression): TableColumn =>
    columnNamed(table, { name: textArgument(name, "LOOKUP's column"), at: name.at });
  const keys = [await keyOf(scope, columnIn(matched), sought)];
  return scope.inputs.columnOf(scope.inputs.join({ table, keys, isSingle: true }), columnIn(wanted));
}
