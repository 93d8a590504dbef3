import type { IntoPlan } from '../../operators/transform/select/plan.ts';
import { StatementError } from '../core/errors.ts';
import type { UniqueKey } from '../core/merge.ts';
import { tableLabel } from '../core/target.ts';
import { bindInto } from './bind-into.ts';
import { bindKeyed } from './keyed/bind.ts';
import { prepareKeyed } from './keyed/prepare.ts';
import { withTombstones } from './keyed/tombstones.ts';
import type { Environment } from './lower/scope.ts';
import type { MatchedBlock } from './match-columns.ts';
import { bindRollup } from './rollup/bind.ts';
import { type Layout, layoutOf, type Rollup } from './rollup/layout.ts';

/** A block of a pipeline that has keyed loads or rollups, with all that does not depend on the types of a file. */
export interface PreparedBlock extends MatchedBlock {
  readonly key?: UniqueKey;
  readonly layout?: Layout;
  /** Some block of its pipeline deletes on them. */
  readonly meetsTombstones?: boolean;
}

/** SingleStore's REPLACE, outside the warehouse, is a keyed load. */
function withoutReplace(block: MatchedBlock): MatchedBlock {
  const { table, at, onDuplicate } = block;
  if (!onDuplicate || table.connection === undefined) return block;
  if (table.keys && table.keys.length > 1)
    throw new StatementError(
      `${tableLabel(table)} has several keys, and outside the warehouse REPLACE can follow only one.`,
      at,
    );
  const keyed = table.keys?.length === 0 ? undefined : ({ at, action: 'replace', updates: [] } as const);
  return { ...block, onDuplicate: undefined, keyed };
}

export async function prepare(
  written: readonly MatchedBlock[],
  environment: Environment,
): Promise<{ blocks: readonly PreparedBlock[]; rollup?: Rollup }> {
  const all = written.map(withoutReplace);
  const meetsTombstones = all.some(({ keyed }) => keyed?.deletesOnTombstone);
  const blocks: PreparedBlock[] = [];
  for (const block of all) {
    const { table, keyed, groupBy, at } = block;
    const together = all.filter((other) => tableLabel(other.table) === tableLabel(table));
    if (keyed && groupBy)
      throw new StatementError('A rollup is merged by its groups, so it takes no clause about keys.', keyed.at);
    if ((keyed || groupBy) && !table.keys)
      throw new StatementError(
        `${tableLabel(table)} can only be appended to, and ${keyed ? 'a keyed load' : 'a rollup'} changes rows. Load the warehouse or PostgreSQL.`,
        at,
      );
    if (together.some((other) => !other.keyed !== !keyed || !other.groupBy !== !groupBy))
      throw new StatementError(
        `The blocks that load ${tableLabel(table)} must all be keyed, all be rollups, or all append.`,
        at,
      );
    const own = keyed
      ? prepareKeyed(block, together)
      : groupBy
        ? { ...block, layout: await layoutOf(block, environment) }
        : block;
    blocks.push({ ...own, meetsTombstones });
  }
  const additions = blocks.flatMap(({ table, layout }) =>
    layout?.additions.length ? [{ table, columns: layout.additions }] : [],
  );
  return { blocks, rollup: all.some(({ groupBy }) => groupBy) ? { additions } : undefined };
}

export async function bindMerging(block: PreparedBlock, environment: Environment): Promise<IntoPlan> {
  const { key, keyed, layout } = block;
  const bound = await (layout ? bindRollup(block, layout, environment) : bindInto(block, environment));
  const plan = key && keyed ? await bindKeyed(bound, key, keyed) : bound.plan;
  return block.meetsTombstones ? { ...plan, where: await withTombstones(block, bound) } : plan;
}
