import { type Location, StatementError } from '../core/errors.ts';
import type { FileColumn } from '../core/removal.ts';
import { tableLabel } from '../core/target.ts';
import type { PipelineSpec } from '../sql/statement.ts';
import type { Graph } from './graph.ts';
import type { MatchedBlock } from './match-columns.ts';

export interface NameColumn {
  readonly column: string;
  readonly isRelative: boolean;
}

/** The text column that a block gives its file's name to, unaltered. A full name is preferred. */
export function nameColumnOf({ assignments }: MatchedBlock): NameColumn | undefined {
  const [full, relative] = ['filename', 'relative_filename'].map(
    (key) =>
      assignments.find(({ column, expression }) => {
        const [first] = expression.kind === 'call' && expression.name === 'metadata' ? expression.args : [];
        return first?.value.kind === 'text' && first.value.value === key && column?.type.kind === 'text';
      })?.column?.name,
  );
  const column = full ?? relative;
  return column === undefined ? undefined : { column, isRelative: full === undefined };
}

/** The columns by which a file's rows are taken out, or why that cannot be done. */
export function fileColumnsIn({ into }: PipelineSpec, { source, tables, nameColumns }: Graph): FileColumn[] | string {
  const { files } = source;
  if (!files || !nameColumns) return 'this pipeline reads no directory or bucket';
  const columns: FileColumn[] = [];
  for (const [index, table] of tables.entries()) {
    const { groupBy, keyed, onDuplicate } = into[index];
    const [label, named] = [tableLabel(table), nameColumns[index]];
    if (groupBy) return `a row of the rollup ${label} stands for records of many files`;
    if (keyed || onDuplicate) return `the keyed load of ${label} cannot bring back the rows that a file overwrote`;
    if (table.connection && !table.keys)
      return `rows can only be added to ${label}. It needs a table in the warehouse or PostgreSQL`;
    if (table.connection !== tables[0].connection)
      return `${tableLabel(tables[0])} and ${label} cannot change in one transaction`;
    if (!named)
      return `no column of ${label} holds the file's name. Select METADATA('filename') or METADATA('relative_filename') into a text column`;
    columns.push({ table, column: named.column, root: named.isRelative ? files.root : '' });
  }
  return columns;
}

/** The same columns, for a `feature` that is refused without them. */
export function fileColumnsOf(spec: PipelineSpec, graph: Graph, feature: string, at: Location): FileColumn[] {
  const columns = fileColumnsIn(spec, graph);
  if (typeof columns === 'string') throw new StatementError(`${feature} takes a file's rows out, but ${columns}.`, at);
  return columns;
}
