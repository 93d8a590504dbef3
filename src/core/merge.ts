import { Failure } from './errors.ts';
import type { Rejection } from './format.ts';
import { quoteName } from './sql-text.ts';

/** Columns whose values no two rows of a table share. */
export interface UniqueKey {
  readonly columns: readonly string[];
  readonly isPrimary?: boolean;
  /** NULL is a value like any other. Otherwise a key with a NULL in it equals no other. */
  readonly matchesNulls?: boolean;
}

/** In the query of a block that deletes: true where the row is a delete, and has only its key and version. */
export const DELETES = '"#deletes"';

/** In the query of a rollup: the last row of the group, whose first is `ROW_NUMBER`. */
export const LAST_ROW = '"#last row"';

/** What an `Assignment` calls a column of the stored row. */
export const storedName = (column: string): string => quoteName(`#stored ${column}`);

/** Whether a column has the name of one that a rollup adds, for what it must remember. */
export const isStateColumn = (name: string): boolean => /__(count|sum|min|max|value|time)\d*$/.test(name);

/** A column's new value, in the `SqlEngine`'s SQL, over the block's query and the stored columns. */
export interface Assignment {
  readonly column: string;
  readonly sql: string;
  /** Why there is no such value, or NULL. */
  readonly fault?: string;
  /** Set where a key's updates come to one, which has the last of the column's incoming values or their exact sum. */
  readonly combines?: 'last' | 'sum';
}

/** How a block's rows meet those that its table has. A table's blocks agree on the key, the version and the columns. */
export interface Merge {
  readonly key: UniqueKey;
  /** A rollup's query gives one row for a key, and its assignments also make the new rows, from stored NULLs. */
  readonly action: 'skip' | 'replace' | 'update' | 'roll-up';
  readonly assignments: readonly Assignment[];
  /** The stored columns that the assignments read. */
  readonly reads: readonly string[];
  /** The column that must rise for a row to count. */
  readonly version?: string;
  readonly deletes?: boolean;
}

/** A commit has written nothing, because of these rows of its batch. */
export class RefusedRows extends Failure {
  readonly rejections: ReadonlyMap<number, Rejection>;

  constructor(rejections: ReadonlyMap<number, Rejection>) {
    super('row', [...rejections.values()][0].message);
    this.rejections = rejections;
  }
}
