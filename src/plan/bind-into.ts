import type { IntoPlan, Value } from '../../operators/transform/select/plan.ts';
import { type ColumnType, TEXT } from '../core/column-type.ts';
import type { TableColumn } from '../core/target.ts';
import { Lowering } from './lower/lowering.ts';
import type { Environment } from './lower/scope.ts';
import type { MatchedBlock } from './match-columns.ts';

export interface BoundBlock {
  readonly plan: IntoPlan;
  /** The names that its values may use: its joins' columns. */
  readonly joined: ReadonlyMap<string, Value>;
  /** Lowers its clauses, which may also name its own columns. */
  readonly clauses: Lowering;
}

export async function lowerJoinsOf(
  { joins }: MatchedBlock,
  environment: Environment,
): Promise<Pick<IntoPlan, 'joins'> & { names: ReadonlyMap<string, Value> }> {
  return joins ? (await import('./lower/joins.ts')).lowerJoins(joins, environment) : { names: new Map() };
}

/** Lowers a block's values to the types of their columns. */
export async function bindInto(block: MatchedBlock, environment: Environment): Promise<BoundBlock> {
  const { joins, names: joined } = await lowerJoinsOf(block, environment);
  const lowering = new Lowering(environment, joined);
  const columns: IntoPlan['columns'][number][] = [];
  const names = new Map(joined);
  for (const { name, column, dropped, expression } of block.assignments) {
    if (!column && !block.where && !block.keyed) continue;
    const { type: stated } = (column ?? dropped) as TableColumn;
    const type = stated.kind === 'null' ? ownType(await lowering.lower(expression)) : stated;
    const value = await lowering.lowerAs(expression, { type });
    names.set(name.toLowerCase(), value);
    if (column) columns.push({ column: { ...column, type }, ...(await lowering.outputOf(value)) });
  }
  const table = block.table.takesAnyColumn
    ? { ...block.table, columns: columns.map(({ column }) => column) }
    : block.table;
  const clauses = new Lowering(environment, names);
  const where = block.where && { value: await clauses.lowerSteady('WHERE', block.where), canTry: true };
  return { plan: { table, columns, joins, where, onDuplicate: block.onDuplicate }, joined, clauses };
}

function ownType({ type }: Value): ColumnType {
  return type.kind === 'null' ? TEXT : type;
}
