import { Failure } from './errors.ts';
import { plural } from './names.ts';
import type { Place } from './stream.ts';
import type { Table } from './target.ts';

/** What a pipeline has loaded of one file. */
export interface FileLoad {
  readonly streamIds: readonly string[];
  /** The full names that the file had while its rows loaded. */
  readonly names: readonly string[];
  readonly loaded: number;
}

/** Where an INTO block keeps the name of each row's file. */
export interface FileColumn {
  readonly table: Table;
  readonly column: string;
  /** What is cut from the front of a full name. */
  readonly root: string;
}

/** What a commit takes out before it writes: a file's rows, and its streams' rejected records. */
export interface Removal extends FileLoad {
  readonly columns: readonly FileColumn[];
  /** The streams' horizons go too. The commit is fenced unless all are there. */
  readonly forgets: boolean;
}

/** `remove` deletes the rows that have one of these values in a column, and counts them. */
export async function removeRows(
  { columns, names, loaded }: Removal,
  remove: (column: FileColumn, values: string[]) => Promise<number>,
): Promise<void> {
  let removed = 0;
  for (const column of columns) {
    const { root } = column;
    const values = names.map((name) => (name.startsWith(root) ? name.slice(root.length) : name));
    removed += await remove(column, values);
  }
  // They may be there under no name, as when the column was added later.
  if (removed === 0 && loaded > 0)
    throw new Failure(
      'row',
      `it loaded ${plural(loaded, 'record')}, but no row has its name in column ${columns[0].column}. Delete any that are left, and forget the file with DROP FILE`,
    );
}

export const RETRACTED = {
  status: 'RETRACTED',
  message: 'its rows were taken out. It loads again if it changes, or after DROP FILE',
} as const;

export function retracted(place: Place, size: number): Place {
  return { ...place, source: { ...(place.source as object), retracted: size } };
}

export function retractedSize({ source }: Place): number | undefined {
  return (source as { retracted?: number } | undefined)?.retracted;
}
