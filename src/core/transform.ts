import type { Batch } from './batch.ts';
import type { Field } from './field.ts';
import type { TableRows } from './target.ts';

/** A batch that the `SqlEngine` can read. Its queries leave out the rows that are rejected by then. */
export interface StagedBatch {
  readonly rows: readonly TableRows[];
  /**
   * Rejects the batch's bad records and counts its unwanted ones. A quick screen misses records
   * that make an expression throw; then it, or the commit, fails with a `row` failure.
   */
  screen(thorough: boolean): Promise<void>;
  release(): void;
}

export interface Transform {
  /** What the extractor must give, in the order of `Records.fields`. */
  readonly fields: readonly Field[];
  stage(batch: Batch): Promise<StagedBatch>;
}
