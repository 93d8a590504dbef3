import type { Scratch } from '../../src/core/scratch.ts';
import { type Table, type TableRows, tableLabel } from '../../src/core/target.ts';
import { streakOf } from './append.ts';
import { type CountedList, noteCounted, type Reading } from './counted.ts';
import { mergeKeyed } from './keyed.ts';
import { type Outcome, skippedIn } from './outcome.ts';
import { rollUp } from './roll-up.ts';
import type { MergeTable } from './store.ts';

/** What a target does inside a commit's transaction. */
export interface MergeTarget {
  readonly scratch: Scratch;
  append(block: TableRows): Promise<void>;
  open(table: Table): Promise<MergeTable>;
  /** Opens, or else creates, the list of what a rollup's table has counted. */
  counted(table: Table): Promise<CountedList>;
}

/** Writes a commit's blocks in their order, and gives the rows of the batch that changed nothing. */
export async function writeMerging(
  target: MergeTarget,
  blocks: readonly TableRows[],
  reading: Reading,
): Promise<number[]> {
  const { scratch } = target;
  const rollups = blocks.filter(({ merge }) => merge?.action === 'roll-up');
  for (const table of new Map(rollups.map(({ table }) => [tableLabel(table), table])).values())
    await noteCounted(table, await target.counted(table), reading);
  const outcomes: Outcome[] = [];
  for (const block of blocks) {
    const { table, merge, query, records = query } = block;
    if (merge && merge.action !== 'roll-up') {
      const together = blocks.filter((other) => tableLabel(other.table) === tableLabel(table));
      if (together[0] !== block) continue;
      const site = { scratch, table: await target.open(table) };
      outcomes.push(await mergeKeyed(site, together, together.length === blocks.length));
    } else {
      await (merge ? rollUp({ scratch, table: await target.open(table) }, block, merge) : target.append(block));
      outcomes.push({ made: records, onlyInserts: !merge });
    }
  }
  const skipped = await skippedIn(scratch, outcomes);
  streakOf(blocks).note(skipped.length === 0 && outcomes.every(({ onlyInserts }) => onlyInserts));
  return skipped;
}
