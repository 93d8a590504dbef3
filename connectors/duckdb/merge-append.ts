import { DELETES } from '../../src/core/merge.ts';
import type { TableRows } from '../../src/core/target.ts';
import { qualified } from './marks.ts';
import type { MergeParts } from './merge-table.ts';

// While every key is new, a keyed load is an append, and the key's index proves it by refusing nothing.
// That reads no stored row, so it takes no longer as the table grows.

/** A wrong guess costs about a batch, which this many right ones have paid for. */
const PAYING_GUESSES = 8;
const MOST_PATIENCE = 256;

/** Guesses whether the next batch has only new keys. A guess that soon fails doubles the evidence that it waits for. */
export class Streak {
  private length = 0;
  private needed = 1;

  get holds(): boolean {
    return this.length >= this.needed;
  }

  note(wasAppend: boolean): void {
    this.length = wasAppend ? this.length + 1 : 0;
  }

  refute(): void {
    this.needed = this.length >= this.needed + PAYING_GUESSES ? 1 : Math.min(this.needed * 2, MOST_PATIENCE);
    this.length = 0;
  }
}

/** The blocks as appends, which fail unless a merge would have done the same. Undefined where that cannot be had. */
export async function asAppends(
  { connection, catalog }: MergeParts,
  blocks: readonly TableRows[],
): Promise<TableRows[] | undefined> {
  if (new Set(blocks.map(({ table }) => qualified(table))).size < blocks.length) return undefined;
  for (const { table, merge } of blocks) {
    // A wrong guess would leave a gap in a sequence.
    if (merge?.action === 'roll-up' || table.columns.some(({ defaultSql }) => defaultSql?.includes('nextval')))
      return undefined;
    // The index does not know the keys that were deleted.
    const graves = merge?.version && (await catalog.gravesOf(table, merge.key, merge.version));
    if (graves && (await connection.rows(`SELECT 1 FROM ${qualified(graves)} LIMIT 1`)).length > 0) return undefined;
  }
  return blocks.map((block) =>
    block.merge?.deletes
      ? { ...block, query: `FROM (${block.query}) WHERE CASE WHEN ${DELETES} THEN error('a delete') ELSE true END` }
      : block,
  );
}
