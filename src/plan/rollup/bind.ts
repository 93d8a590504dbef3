import type { Extra, Value } from '../../../operators/transform/select/plan.ts';
import { type Expression, replacing } from '../../core/expression.ts';
import { type Assignment, storedName } from '../../core/merge.ts';
import { quoteName } from '../../core/sql-text.ts';
import type { TableColumn } from '../../core/target.ts';
import { type BoundBlock, bindInto } from '../bind-into.ts';
import { assignmentOf, variable } from '../keyed/assignment.ts';
import { Lowering } from '../lower/lowering.ts';
import type { Environment } from '../lower/scope.ts';
import { converted, faultless, required } from '../lower/value.ts';
import type { MatchedBlock } from '../match-columns.ts';
import type { Kept, Layout, Measure } from './layout.ts';
import { stepOf } from './steps.ts';

/** Gathers what a rollup computes for each record, for each batch, and for each stored row. */
class RollupBinder {
  readonly extras: Extra[] = [];
  /** The name of each, by its SQL. */
  readonly partials = new Map<string, string>();
  readonly assignments: Assignment[] = [];
  readonly reads: string[] = [];
  private readonly records: Lowering;
  /** What the assignments are computed over, by their SQL. */
  private readonly variables = new Map<string, Value>();
  private readonly names = new Map<string, Value>();

  constructor(records: Lowering, groups: readonly TableColumn[]) {
    this.records = records;
    for (const column of groups)
      this.names.set(column.name.toLowerCase(), this.declare(quoteName(column.name), column));
  }

  async bind({ column, expression, aggregates }: Measure): Promise<void> {
    const results = new Map<Expression, Expression>();
    for (const aggregate of aggregates) {
      const isRequired = !column.nullable && aggregate.call === expression && aggregate.kind !== 'count';
      results.set(aggregate.call, await this.bindAggregate(aggregate, column, isRequired));
    }
    if (this.reads.includes(column.name)) return;
    const groups = this.groups();
    const value = await groups.lowerAs(
      replacing(expression, (each) => results.get(each)),
      { type: column.type },
    );
    this.assignments.push(await assignmentOf(groups, column, value));
  }

  /** Gives an expression for the aggregate's new value. */
  private async bindAggregate(aggregate: Kept, result: TableColumn, isRequired: boolean): Promise<Expression> {
    const {
      kind,
      states,
      call: { at },
    } = aggregate;
    const operands: string[] = [];
    for (const [index, operand] of [aggregate.value, aggregate.time].entries()) {
      if (!operand) continue;
      const { role, column } = states[index];
      const wanted = {
        type: column.type,
        rules: role === 'sum' && column.type.kind === 'decimal' ? { exact: true } : undefined,
      };
      const value = await (kind === 'count' ? this.records.lower(operand) : this.records.lowerAs(operand, wanted));
      operands.push(await this.extra(isRequired ? required(value) : value, result));
    }
    for (const { column } of states) this.declare(storedName(column.name), column);
    for (const [index, { role, column }] of states.entries()) {
      const step = stepOf(aggregate, index, operands);
      const name = this.partials.get(step.partial) ?? `"#partial${this.partials.size}"`;
      this.partials.set(step.partial, name);
      this.declare(name, step);
      const groups = this.groups();
      const merged = await groups.compute(step.merged(name), []);
      // Only a sum can overflow, as to infinity. The rest are quicker to plan without a guard.
      const value = converted(
        role === 'sum' ? merged : { ...faultless(merged), mayThrow: false },
        column.type,
        groups.rules,
      );
      this.names.set(`#${column.name}`.toLowerCase(), value);
      this.assignments.push(await assignmentOf(groups, column, value));
      this.reads.push(column.name);
    }
    const [left, right] = states.map(({ column }): Expression => ({ kind: 'name', name: `#${column.name}`, at }));
    return kind === 'avg' ? { kind: 'binary', operator: '/', left, right, at } : left;
  }

  private async extra(value: Value, { name: column }: TableColumn): Promise<string> {
    const name = `"#operand${this.extras.length}"`;
    this.extras.push({ name, blamed: { column }, ...(await this.records.outputOf(value)) });
    return name;
  }

  private declare(sql: string, typed: Pick<TableColumn, 'type'>): Value {
    const value = variable(sql, typed);
    this.variables.set(sql, value);
    return value;
  }

  private groups(): Lowering {
    return new Lowering(this.records, this.names, [...this.variables.values()]);
  }
}

export async function bindRollup(
  block: MatchedBlock,
  { groups, measures, additions }: Layout,
  environment: Environment,
): Promise<BoundBlock> {
  const bound = await bindInto({ ...block, assignments: groups }, environment);
  const keys = bound.plan.columns.map(({ column }) => column);
  const binder = new RollupBinder(new Lowering(environment, bound.joined), keys);
  for (const measure of measures) await binder.bind(measure);
  const { extras, assignments, reads } = binder;
  const { table } = block;
  const plan = {
    ...bound.plan,
    // A preview has no need for them to be added.
    table: additions.length > 0 ? { ...table, columns: [...table.columns, ...additions] } : table,
    extras,
    partials: Array.from(binder.partials, ([sql, name]) => `${sql} AS ${name}`),
    merge: {
      action: 'roll-up',
      key: { columns: keys.map(({ name }) => name), matchesNulls: true },
      assignments,
      reads,
    } as const,
  };
  return { ...bound, plan };
}
