import type { Batch } from './batch.ts';
import type { FileColumn } from './container.ts';
import type { Field } from './field.ts';
import type { Part } from './part.ts';
import type { Table, TableRows } from './target.ts';

/** A batch that the `SqlEngine` can read. Its queries leave out the rows that are rejected by then. */
export interface StagedBatch {
  readonly rows: readonly TableRows[];
  /**
   * Rejects the batch's bad records and counts its unwanted ones. A quick screen misses records
   * that make an expression throw; then it, or the commit, fails with a `row` failure.
   */
  screen(thorough: boolean): Promise<void>;
  /** Selectors that the batch's files have nothing for. */
  readonly missing?: readonly string[];
  /** The rejected records as JSON, by row, where a format has no bytes for a single record. */
  originals?(): Promise<ReadonlyMap<number, string>>;
  /** How long those are together. A small file may hold rows of any length. */
  originalsLength?(): Promise<number>;
  release(): void;
}

/** Why a part, and so the rest of its file, cannot be loaded. */
export interface Damage {
  readonly part: Part;
  readonly message: string;
}

export interface Transform {
  /** What the extractor must give, in the order of `Records.fields`. */
  readonly fields: readonly Field[];
  /** It loads some records that the extractor has filtered. */
  readonly takesTombstones?: boolean;
  /** The batch has at least one row, and its parts have one schema. `takes` chooses INTO blocks by their tables. */
  stage(batch: Batch, takes?: (table: Table) => boolean): Promise<StagedBatch>;
  /** A typed format's transform has this: the selected columns of a part's file. */
  columnsOf?(part: Part): Promise<readonly FileColumn[]>;
  /** It has this too. After a failure, it looks for a file that is to blame. */
  findDamage?(batch: Batch): Promise<Damage | undefined>;
}
