import type { Input, Value } from '../../../operators/transform/select/plan.ts';
import { UnknownName } from '../../core/errors.ts';
import { type Expression, type KeyedClauses, replacing } from '../../core/expression.ts';
import { type Assignment, type Merge, storedName, type UniqueKey } from '../../core/merge.ts';
import { quoteName } from '../../core/sql-text.ts';
import type { TableColumn } from '../../core/target.ts';
import type { BoundBlock } from '../bind-into.ts';
import { Lowering } from '../lower/lowering.ts';
import { withDefault } from '../match-columns.ts';
import { assignmentOf, variable } from './assignment.ts';
import { columnFor } from './prepare.ts';

const incoming = (name: string): string => `VALUES(${name})`;

/** Turns each VALUES(c) into a name. */
function withIncoming(expression: Expression): Expression {
  return replacing(expression, (each) => {
    if (each.kind !== 'call' || each.name !== 'values') return undefined;
    const named = each.args.length === 1 ? each.args[0].value : undefined;
    if (named?.kind !== 'name') throw new UnknownName('VALUES takes the name of a column.', each.at);
    return { ...named, name: incoming(named.name) };
  });
}

function combinationOf(expression: Expression, { name, type }: TableColumn): Assignment['combines'] {
  const is = (wanted: string) => (each: Expression) =>
    each.kind === 'name' && each.name.toLowerCase() === wanted.toLowerCase();
  if (is(incoming(name))(expression)) return 'last';
  // A sum of floats depends on its order, and one of wider numbers could overflow by itself.
  const sumsExactly = (type.kind === 'integer' && type.bits <= 64) || (type.kind === 'decimal' && type.precision <= 28);
  const terms = expression.kind === 'binary' && expression.operator === '+' ? [expression.left, expression.right] : [];
  return sumsExactly && terms.some(is(name)) && terms.some(is(incoming(name))) ? 'sum' : undefined;
}

/** Lowers the assignments of ON DUPLICATE KEY UPDATE. The version is assigned too. */
export async function bindUpdates(
  { plan, joined, clauses }: BoundBlock,
  key: UniqueKey,
  version: string | undefined,
  { action, updates }: KeyedClauses,
): Promise<Pick<Merge, 'assignments' | 'reads'> & { readonly carried: readonly Input[] }> {
  const columns = plan.columns.map(({ column }) => column);
  const variables = new Map(
    columns.flatMap((column): [string, Value][] => [
      [
        column.name.toLowerCase(),
        variable((key.columns.includes(column.name) ? quoteName : storedName)(column.name), column),
      ],
      [incoming(column.name).toLowerCase(), variable(quoteName(column.name), column)],
    ]),
  );
  const parameters = [...new Map(Array.from(variables.values(), (each) => [each.sql, each])).values()];
  const lowering = new Lowering(clauses, new Map([...joined, ...variables]), parameters);
  const assignments: Assignment[] =
    action === 'update' && version ? [{ column: version, sql: quoteName(version) }] : [];
  const carried = new Set<Input>();
  for (const { column: name, expression } of updates) {
    const column = columnFor(plan.table, name);
    const written = withIncoming(withDefault(expression, column));
    const value = await lowering.lowerAs(written, { type: column.type });
    if (key.columns.includes(column.name) || column.name === version) {
      if (value.sql === quoteName(column.name)) continue;
      const what =
        column.name === version
          ? 'is the version, which takes the incoming value'
          : 'is part of the key, which cannot change';
      throw new UnknownName(`${column.name} ${what}.`, name.at);
    }
    if (assignments.some((each) => each.column === column.name))
      throw new UnknownName(`${column.name} is assigned twice.`, name.at);
    assignments.push({ ...(await assignmentOf(lowering, column, value)), combines: combinationOf(written, column) });
    for (const input of value.inputs) carried.add(input);
  }
  const isRead = (name: string): boolean =>
    assignments.some(({ sql, fault }) => `${sql} ${fault}`.includes(storedName(name)));
  return { assignments, reads: columns.map(({ name }) => name).filter(isRead), carried: [...carried] };
}
