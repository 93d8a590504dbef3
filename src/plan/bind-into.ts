import type { IntoPlan, Output, Value } from '../../operators/transform/select/plan.ts';
import { BOOLEAN, type ColumnType, TEXT } from '../core/column-type.ts';
import { StatementError } from '../core/errors.ts';
import type { TableColumn } from '../core/target.ts';
import { Lowering } from './lower/lowering.ts';
import type { Environment } from './lower/scope.ts';
import type { MatchedBlock } from './match-columns.ts';

/** Lowers a block's values to the types of their columns. */
export async function bindInto(block: MatchedBlock, environment: Environment): Promise<IntoPlan> {
  const { onDuplicate } = block;
  const lowering = new Lowering(environment);
  const outputOf = async (value: Value): Promise<Output> => ({ value, canTry: await lowering.canTry(value) });
  const columns: IntoPlan['columns'][number][] = [];
  const names = new Map<string, Value>();
  for (const { name, column, dropped, expression } of block.assignments) {
    if (!column && !block.where) continue;
    const { type: stated } = (column ?? dropped) as TableColumn;
    const type = stated.kind === 'null' ? ownType(await lowering.lower(expression)) : stated;
    const value = await lowering.lowerAs(expression, { type });
    names.set(name.toLowerCase(), value);
    if (column) columns.push({ column: { ...column, type }, ...(await outputOf(value)) });
  }
  const table = block.table.takesAnyColumn
    ? { ...block.table, columns: columns.map(({ column }) => column) }
    : block.table;
  if (!block.where) return { table, columns, onDuplicate };

  const where = await outputOf(await new Lowering(environment, names).lowerAs(block.where, { type: BOOLEAN }));
  if (!where.canTry) {
    throw new StatementError(
      'WHERE must give one answer for a record, so it cannot use a function such as random(). To sample, use hash($id) % 10 = 0.',
      block.where.at,
    );
  }
  return { table, columns, where, onDuplicate };
}

function ownType({ type }: Value): ColumnType {
  return type.kind === 'null' ? TEXT : type;
}
