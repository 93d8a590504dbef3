import type { ColumnType } from './column-type.ts';
import type { Json } from './json.ts';
import type { Vector } from './vector.ts';

/** The column of a staged relation, and of a target's query, that numbers the batch's rows. */
export const ROW_NUMBER = '"#row"';

/** What a staged Parquet file calls its columns. */
export const fileColumnName = (index: number): string => `file${index}`;

/** A vector, or one value for every row: text for a text column, a number for an INTEGER. */
export type StagedValues = Vector | string | number | null;

export interface StagedColumn {
  readonly name: string;
  readonly storage: ColumnType;
  /** The column's values in one run, and the index there of the run's first row. */
  values(run: number): readonly [StagedValues, number];
}

export interface Staged {
  /** A parenthesised query that gives the columns and `ROW_NUMBER`, in order. */
  readonly relation: string;
  release(): void;
}

/** The engine that transforms run on. Its errors are `Failure`s. */
export interface SqlEngine {
  /** Binds a query without running it. */
  describe(query: string): Promise<ColumnType[]>;
  query(query: string): Promise<Json[][]>;
  /** Gives a query's rows in order, a chunk at a time, and waits for `take`. It resolves only if it has given all. */
  readVectors(query: string, take: (vectors: readonly Vector[], count: number) => unknown): Promise<void>;
  /** Work that reads users' tables goes through this, or it could see part of a commit. */
  reading<Result>(work: () => Promise<Result>): Promise<Result>;
  functionNames(): Promise<string[]>;
  /**
   * Makes vectors readable from SQL, on every connection, until they are released.
   * `firstRows` has the number of each run's first row, then the row count. `file` is the pieces of
   * a Parquet file with as many rows, whose columns the relation then has too.
   */
  stage(columns: readonly StagedColumn[], firstRows: readonly number[], file?: readonly Uint8Array[]): Promise<Staged>;
}
