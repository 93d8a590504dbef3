import type { ColumnType } from '../../core/column-type.ts';
import { isTransient, StatementError, UnknownName } from '../../core/errors.ts';
import { type Expression, finding } from '../../core/expression.ts';
import { type Table, type TableColumn, tableLabel } from '../../core/target.ts';
import { lowerJoinsOf } from '../bind-into.ts';
import { Lowering } from '../lower/lowering.ts';
import { type Environment, inTurn } from '../lower/scope.ts';
import type { Assignment, MatchedBlock } from '../match-columns.ts';
import { type Aggregate, aggregateOf, isAggregate } from './aggregates.ts';
import { byGroups, groupsOf } from './groups.ts';
import { canHold, type Role, stateType } from './state-types.ts';

export interface Rollup {
  /** The columns that each block's table still lacks. */
  readonly additions: readonly { readonly table: Table; readonly columns: readonly TableColumn[] }[];
}

/** An aggregate, and the columns that hold what it is computed from. The first takes its values. */
export interface Kept extends Aggregate {
  readonly states: readonly { readonly role: Role; readonly column: TableColumn }[];
}

/** A column that is computed from aggregates. */
export interface Measure {
  readonly column: TableColumn;
  readonly expression: Expression;
  readonly aggregates: readonly Kept[];
}

/** What a rollup stores. */
export interface Layout {
  readonly groups: readonly Assignment[];
  readonly measures: readonly Measure[];
  readonly additions: readonly TableColumn[];
}

const ROLES: Readonly<Record<Aggregate['kind'], readonly Role[]>> = {
  count: ['count'],
  sum: ['sum'],
  avg: ['sum', 'count'],
  min: ['min'],
  max: ['max'],
  first: ['value', 'time'],
  last: ['value', 'time'],
};

/** The columns of a file with its own types are not known yet, so they count as untyped. */
async function statedType(lowering: Lowering, expression: Expression): Promise<ColumnType | undefined> {
  const value = await lowering.lower(expression).catch((error: unknown) => {
    if (error instanceof UnknownName || isTransient(error)) throw error;
    return undefined;
  });
  return !value || value.isUntyped || value.type.kind === 'null' ? undefined : value.type;
}

function checkBare(
  { kind, isFiltered, call }: Aggregate,
  { name, type, nullable }: TableColumn,
  given: ColumnType | undefined,
): void {
  const hasFractions = given?.kind === 'float' || (given?.kind === 'decimal' && given.scale > 0);
  // Whether it is whole would depend on where batches end.
  if (kind === 'sum' && type.kind === 'integer' && hasFractions)
    throw new StatementError(
      `A sum of ${given.sql} may not be a whole number. Make ${name} a DECIMAL or a DOUBLE, or use round().`,
      call.at,
    );
  if (kind === 'avg' && type.kind === 'integer')
    throw new StatementError(
      `An average is not a whole number. Make ${name} a DECIMAL or a DOUBLE, or use round().`,
      call.at,
    );
  if (kind !== 'count' && isFiltered && !nullable)
    throw new StatementError(`With FILTER this can be NULL, and ${name} is NOT NULL. Use coalesce().`, call.at);
}

export async function layoutOf(block: MatchedBlock, environment: Environment): Promise<Layout> {
  const { table, assignments, isBound, at } = block;
  const lost = (name: string): StatementError =>
    new StatementError(`${tableLabel(table)} has lost ${name}, which the rollup needs.`, at);
  const dropped = assignments.find(({ column }) => !column);
  if (dropped) throw lost(dropped.name);
  const lowering = new Lowering(environment, (await lowerJoinsOf(block, environment)).names);
  const groups = await groupsOf(block, lowering);
  const additions: TableColumn[] = [];

  const keep = async (aggregate: Aggregate, result: TableColumn, isBare: boolean, suffix: string): Promise<Kept> => {
    const { kind, value, time, call } = aggregate;
    if (isBare) checkBare(aggregate, result, await statedType(lowering, value));
    const states = await inTurn(ROLES[kind], async (role) => {
      const given = await statedType(lowering, role === 'time' ? (time as Expression) : value);
      const name = `${result.name}__${role}${suffix}`;
      const known = table.columns.find((column) => column.name === name);
      if (known) return { role, column: known };
      if (isBare && kind !== 'avg' && canHold(result.type, role, given)) return { role, column: result };
      if (isBound) throw lost(name);
      const type = stateType(role, given, result.type);
      if (!type)
        throw new StatementError(`The argument of ${kind} is untyped. Cast it, as in ${kind}($a::TIMESTAMP).`, call.at);
      const column = { name, type, nullable: true, hasDefault: false, generated: false };
      additions.push({ ...column, isRollupState: true });
      return { role, column };
    });
    return { ...aggregate, states };
  };
  const measures = await inTurn(
    assignments.filter((each) => !groups.includes(each)),
    async (assignment): Promise<Measure> => {
      const column = assignment.column as TableColumn;
      const expression = byGroups(assignment.expression, groups);
      const aggregates = await inTurn(finding(expression, isAggregate), (call, index) =>
        keep(aggregateOf(call), column, call === expression, index === 0 ? '' : String(index + 1)),
      );
      return { column, expression, aggregates };
    },
  );
  return { groups, measures, additions };
}
