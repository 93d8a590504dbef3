import type { IntoPlan, Output, Value } from '../../operators/transform/select/plan.ts';
import { BOOLEAN } from '../core/column-type.ts';
import { StatementError } from '../core/errors.ts';
import type { TableColumn } from '../core/target.ts';
import { Lowering } from './lower/lowering.ts';
import type { Environment } from './lower/scope.ts';
import type { MatchedBlock } from './match-columns.ts';

/** Lowers a block's values to the types of their columns. */
export async function bindInto(block: MatchedBlock, environment: Environment): Promise<IntoPlan> {
  const { table, onDuplicate } = block;
  const lowering = new Lowering(environment);
  const outputOf = async (value: Value): Promise<Output> => ({ value, canTry: await lowering.canTry(value) });
  const columns: IntoPlan['columns'][number][] = [];
  const names = new Map<string, Value>();
  for (const { name, column, dropped, expression } of block.assignments) {
    if (!column && !block.where) continue;
    const value = await lowering.lowerAs(expression, { type: ((column ?? dropped) as TableColumn).type });
    names.set(name.toLowerCase(), value);
    if (column) columns.push({ column, ...(await outputOf(value)) });
  }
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
