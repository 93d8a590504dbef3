import type { IntoPlan, Output, Value } from '../../operators/transform/select/plan.ts';
import { BOOLEAN } from '../core/column-type.ts';
import { StatementError } from '../core/errors.ts';
import type { IntoBlock, Named } from '../core/expression.ts';
import { matchName, plural, suggest } from '../core/names.ts';
import { type Table, type TableColumn, type Target, tableLabel } from '../core/target.ts';
import { Lowering, located } from './lower/lowering.ts';
import { type Environment, inTurn } from './lower/scope.ts';

/** Matches a block's SELECT to its table's columns, and lowers it. */
export async function bindInto(block: IntoBlock, target: Target, environment: Environment): Promise<IntoPlan> {
  const table = await located(block.at, () => target.describeTable(block.table));
  const columns = columnsOf(block, table);
  const missing = table.columns.find(
    (column) => !column.nullable && !column.hasDefault && !column.generated && !columns.includes(column),
  );
  if (missing)
    throw new StatementError(
      `Column ${missing.name} of ${tableLabel(table)} is NOT NULL and has no default, so the SELECT must give it.`,
      block.at,
    );

  const lowering = new Lowering(environment);
  const outputOf = async (value: Value): Promise<Output> => ({ value, canTry: await lowering.canTry(value) });
  const outputs = await inTurn(block.items, async ({ expression }, index) => {
    const column = columns[index];
    return { column, ...(await outputOf(await lowering.lowerAs(expression, { type: column.type }))) };
  });
  if (!block.where) return { table, columns: outputs };

  const names = new Map(outputs.map(({ column, value }) => [column.name.toLowerCase(), value]));
  const where = await outputOf(await new Lowering(environment, names).lowerAs(block.where, { type: BOOLEAN }));
  if (!where.canTry) {
    throw new StatementError(
      'WHERE must give one answer for a record, so it cannot use a function such as random(). To sample, use hash($id) % 10 = 0.',
      block.where.at,
    );
  }
  return { table, columns: outputs, where };
}

function columnsOf(block: IntoBlock, table: Table): TableColumn[] {
  const writable = table.columns.filter(({ generated }) => !generated);
  const known = writable.map(({ name }) => name);
  const taken = new Set<TableColumn>();
  return namesOf(block, known).map(({ name, at }) => {
    const column = writable[matchName(known, name)[0]] as TableColumn | undefined;
    if (!column)
      throw new StatementError(`${tableLabel(table)} has no column ${name} to load.${suggest(name, known)}`, at);
    if (taken.has(column)) throw new StatementError(`Column ${column.name} is given twice.`, at);
    taken.add(column);
    return column;
  });
}

/** A column list decides first. Then position, if there is a value for each column and no name says otherwise. Then names. */
function namesOf({ columns, items, at }: IntoBlock, known: readonly string[]): readonly Named[] {
  const named = items.map(({ alias, expression }): Named | undefined => {
    const step = expression.kind === 'selector' ? expression.path.findLast(({ kind }) => kind !== 'each') : undefined;
    return alias ?? (step?.kind === 'name' ? { name: step.name, at: expression.at } : undefined);
  });
  const isInPlace = (name: Named | undefined, index: number): boolean =>
    !name || matchName(known, name.name).every((other) => other === index);
  const fillsTable = items.length === known.length && items.every(({ alias }) => !alias) && named.every(isInPlace);
  const listed =
    columns ?? (fillsTable || named.every((name) => !name) ? known.map((name) => ({ name, at })) : undefined);
  if (listed && listed.length !== items.length) {
    throw new StatementError(
      `The SELECT gives ${plural(items.length, 'value')} for ${plural(listed.length, 'column')}. Name each one's column with AS.`,
      at,
    );
  }
  return (
    listed ??
    named.map((name, index) => {
      if (!name) throw new StatementError('Name the column for this value with AS.', items[index].expression.at);
      return name;
    })
  );
}
