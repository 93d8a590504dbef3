import { DELETES } from '../../src/core/merge.ts';
import { type Table, type TableRows, tableLabel } from '../../src/core/target.ts';
import type { MergeTarget } from './write.ts';

// While every key is new, a keyed load is an append, and the key's index proves it by refusing nothing.
// That reads no stored row, so it takes no longer as the table grows.

/** A wrong guess costs about a batch, which this many right ones have paid for. */
const PAYING_GUESSES = 8;
const MOST_PATIENCE = 256;

/** Guesses whether the next batch has only new keys. A guess that soon fails doubles the evidence that it waits for. */
class Streak {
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

const streaks = new WeakMap<Table, Streak>();

/** The first table that a commit merges into. Such commits take turns, so what is kept by it has one user at a time. */
export function firstMerged(blocks: readonly TableRows[]): Table {
  return (blocks.find(({ merge }) => merge) as TableRows).table;
}

export function streakOf(blocks: readonly TableRows[]): Streak {
  const table = firstMerged(blocks);
  const streak = streaks.get(table) ?? new Streak();
  streaks.set(table, streak);
  return streak;
}

/** A wrong guess would leave a gap in a sequence. */
const usesSequence = ({ table, columns }: TableRows): boolean =>
  table.columns.some(
    ({ name, hasDefault, defaultSql }) =>
      hasDefault && !columns.includes(name) && (defaultSql?.includes('nextval') ?? true),
  );

/** The blocks as appends, which fail unless a merge would have done the same. Undefined unless that is worth a try. */
export async function asAppends(target: MergeTarget, blocks: readonly TableRows[]): Promise<TableRows[] | undefined> {
  if (!streakOf(blocks).holds || blocks.some(usesSequence)) return undefined;
  if (new Set(blocks.map(({ table }) => tableLabel(table))).size < blocks.length) return undefined;
  for (const { table, merge } of blocks) {
    if (!merge) continue;
    if (merge.action === 'roll-up') return undefined;
    const opened = await target.open(table);
    if (!(await opened.enforces(merge.key))) return undefined;
    // The index does not know the keys that were deleted.
    const graves = merge.version && (await opened.graves(merge.key, merge.version));
    if (graves && !(await graves.isEmpty())) return undefined;
  }
  return blocks.map((block) =>
    block.merge?.deletes
      ? { ...block, query: `FROM (${block.query}) WHERE CASE WHEN ${DELETES} THEN error('a delete') ELSE true END` }
      : block,
  );
}
