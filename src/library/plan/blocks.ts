import { ROW_INDEX } from '../../../operators/transform/user/row-writer.ts';
import { type Location, PenstockError } from '../../core/errors.ts';
import type { Expression, IntoBlock } from '../../core/expression.ts';
import type { Path } from '../../core/field.ts';
import { matchName } from '../../core/names.ts';
import { type Table, type TableColumn, type Target, tableLabel } from '../../core/target.ts';
import { located } from '../../plan/lower/lowering.ts';
import type { Exit } from './nodes.ts';
import { after, both, itemsOf, type Query } from './query.ts';
import type { Texts } from './texts.ts';

export const NOWHERE: Location = { line: 1, column: 1 };

/** What follows a query into a table. Unless it has chosen columns, each of the table's takes the field of its name. */
export async function tableBlock(
  { table: name, options }: Exit & { readonly kind: 'into' },
  query: Query,
  texts: Texts,
  target: Target,
): Promise<IntoBlock> {
  const block = after(query, texts.block(`INTO ${name} SELECT NULL ${options.clauses ?? ''}`, `into('${name}')`));
  const { at } = block;
  const where = both(query.where, block.where);
  if (query.columns) {
    const field = (name: string): Expression => after(query, { kind: 'selector', path: pathTo(name), at });
    const columns = options.columns?.map((name) => [name, field(name)] as const) ?? query.columns;
    return { ...block, where, items: itemsOf(columns) };
  }
  const table = await located(at, () => target.describeTable(block.table));
  if (table.takesAnyColumn)
    throw new PenstockError(`${tableLabel(table)} has no columns of its own, so a select() must give their types.`);
  const writable = table.columns.filter(({ generated }) => !generated);
  const known = writable.map((column) => column.name);
  const columns = (options.columns ?? known).map(
    (name) => [name, fieldFor(name, writable[matchName(known, name)[0]], table, options.columns, at)] as const,
  );
  return { ...block, where, items: itemsOf(columns) };
}

const pathTo = (name: string): Path => [{ kind: 'name', name }];

function fieldFor(
  name: string,
  column: TableColumn | undefined,
  table: Table,
  chosen: readonly string[] | undefined,
  at: Location,
): Expression {
  const path = pathTo(name);
  const result: Expression = { kind: 'selector', path, at };
  if (!column?.hasDefault || (chosen && column.defaultSql === undefined)) return result;
  if (column.defaultSql === undefined)
    throw new PenstockError(
      `Only its own system can compute the default of ${tableLabel(table)}.${name}. List the columns to load in into()'s options.`,
    );
  const branches = [{ when: { kind: 'present', path, at }, result }] as const;
  return { kind: 'case', branches, otherwise: { kind: 'default', at }, at };
}

/** What reads a query's rows for a function. A query that only filters objects gives their indexes. */
export function readingBlock(tag: string, { columns, where }: Query): IntoBlock {
  const at = NOWHERE;
  const operand: Expression = { kind: 'selector', path: pathTo(ROW_INDEX), at };
  const index: Expression = { kind: 'cast', operand, type: { sql: 'INTEGER' }, lenient: false, at };
  return { table: [tag], at, where, items: itemsOf(columns ?? [[ROW_INDEX, index]]) };
}

/** Each function reads its rows from a table of its own, which has a connection that no writer has. */
export function withReaders(target: Target, tags: readonly string[]): Target {
  const describeTable = async (name: readonly string[]): Promise<Table> =>
    tags.includes(name[0])
      ? { connection: name[0], database: '', schema: '', name: 'rows', takesAnyColumn: true, columns: [] }
      : target.describeTable(name);
  return Object.assign(Object.create(target), { describeTable });
}
