import { TEXT } from '../core/column-type.ts';
import { PenstockError } from '../core/errors.ts';
import { foldName } from '../core/names.ts';
import type { Part } from '../core/part.ts';
import { tableLabel } from '../core/target.ts';
import type { Graph } from '../plan/graph.ts';

/** A record's keys may be data, and have no end. */
const MOST_COLUMNS = 1000;
/** PostgreSQL would cut a longer name short. */
const LONGEST_NAME_BYTES = 63;

/** Ends an attempt before a part whose fields its table lacks. */
export class NewFields extends Error {
  readonly source: string;
  readonly names: readonly string[];

  constructor(source: string, names: readonly string[]) {
    super(`${source} has new fields`);
    this.source = source;
    this.names = names;
  }
}

function lacking({ tables: [{ columns }] }: Graph, names: readonly string[]): string[] {
  const known = new Set(['', ...columns.map(({ name }) => foldName(name))]);
  return names.filter((name) => !known.has(foldName(name)) && known.add(foldName(name))).map((name) => name.trim());
}

export function newFieldsIn({ read, records: { count, unselected = [] } }: Part, graph: Graph): NewFields | undefined {
  const names = count > 0 && unselected.length > 0 ? lacking(graph, unselected) : [];
  return names.length > 0 ? new NewFields(read.name, names) : undefined;
}

/** Gives the graph that loads them. Their columns are text, which alters no value. */
export async function addFields(
  { source, names: found }: NewFields,
  plan: () => Promise<Graph>,
  warn: (message: string) => void,
): Promise<Graph> {
  // Someone else may have added them.
  const graph = await plan();
  const [table] = graph.tables;
  const names = lacking(graph, found);
  if (names.length === 0) return graph;
  const unfit = names.find(
    (name) => Buffer.byteLength(name) > LONGEST_NAME_BYTES || /^(#|rowid$)|[\p{Cc}\p{Cs}]/iu.test(name),
  );
  const problem =
    (unfit && `${JSON.stringify(unfit.slice(0, 100))} cannot be a column's name`) ||
    (table.columns.length + names.length > MOST_COLUMNS && `that would make more than ${MOST_COLUMNS} columns`);
  if (problem)
    throw new PenstockError(
      `${source} has new fields for ${tableLabel(table)}, but ${problem}. Keep them with METADATA('rescued') in place of ON NEW FIELD ADD COLUMN.`,
    );
  const columns = names.map((name) => ({ name, type: TEXT, nullable: true, hasDefault: false, generated: false }));
  await graph.target.addColumns(table, columns);
  const grown = await plan();
  const [missing] = lacking(grown, names);
  if (missing) throw new PenstockError(`${tableLabel(table)} did not take a column ${JSON.stringify(missing)}.`);
  warn(
    `added ${names.map((name) => JSON.stringify(name)).join(', ')} to ${tableLabel(table)} as VARCHAR, for ${source}`,
  );
  return grown;
}
