import type { Rejection } from '../../src/core/format.ts';
import type { UniqueKey } from '../../src/core/merge.ts';
import type { Scratch } from '../../src/core/scratch.ts';

/** Tells a batch's keys apart. */
export const KEY = '"#key"';
/** Rises in source order. */
export const ORDER = '"#order"';
/** The table has a row with the key. */
export const EXISTS = '"#exists"';
/** Where that row is stored, in a table that is quicker to update in that order. */
export const ADDRESS = '"#address"';
/** What a change does to the row that it meets: an `Effect`. */
export const EFFECT = '"#effect"';
/** What a key's last change does to the row that is stored, in place of them all. NULL for the others. */
export const NET = '"#net"';
/** On a key's last change: the stored row goes first. */
export const CLEARS = '"#clears"';

/** `replace` also gives the columns that are not written their defaults. */
export type Effect = 'insert' | 'replace' | 'update' | 'delete';

/** Each state that a batch takes some rows through. */
export interface Changes {
  /** A query for the `SqlEngine` that gives `ROW_NUMBER`, `columns`, and all of the above but `EXISTS`. */
  readonly query: string;
  readonly key: UniqueKey;
  /** What `insert` and `replace` write. */
  readonly columns: readonly string[];
  /** What `update` writes. */
  readonly updated: readonly string[];
  /** The values that `NET` has, and `delete` if `CLEARS` is ever true. */
  readonly netEffects: readonly Effect[];
  /** No key has more changes than this. */
  readonly depth: number;
  readonly isOneRecord: boolean;
  /** Some cannot be computed, and so none will be written. */
  readonly hasFaults: boolean;
}

/** A change that breaks a constraint, if all before it are made. */
export interface Violation {
  readonly order: number;
  readonly rejection: Rejection;
}

/** A table in a commit's open transaction. No other merge changes it meanwhile. */
export interface MergeTable {
  /** Columns that `check` needs of a row that is updated. */
  readonly checked?: readonly string[];
  isEmpty(): Promise<boolean>;
  /** Whether an index refuses a second row with the key. It may have been dropped since the load was planned. */
  enforces(key: UniqueKey): Promise<boolean>;
  /** Whether it is sure to take any of these rows, in any order, but for their one key. `rows` is a query with `columns`. */
  takesAll(rows: string, columns: readonly string[]): Promise<boolean>;
  /**
   * Gives a query for the `SqlEngine` that adds to each of `rows` `EXISTS`, `ADDRESS`, and the stored `columns` by their
   * `storedName`. `rows` is a query with `KEY` and the key's columns, which has no key twice.
   * Unless the key matches NULLs, it is run only once.
   */
  withStored(rows: string, key: UniqueKey, columns: readonly string[]): Promise<string>;
  /** Finds what `write` would miss by writing only net changes. It throws a `row` failure where it cannot tell. */
  check(changes: Changes): Promise<Violation[]>;
  /** Gives nothing if it has written them. Otherwise the transaction must not commit. */
  write(changes: Changes): Promise<Violation[]>;
  /** Opens, or else creates, a table of Penstock's own with these columns of this one. It keeps the versions of deletes. */
  graves(key: UniqueKey, version: string): Promise<MergeTable>;
}

/** Where a merge works. */
export interface Site {
  readonly table: MergeTable;
  readonly scratch: Scratch;
}
