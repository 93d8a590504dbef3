import { StatementError } from '../../core/errors.ts';
import { type Expression, finding, replacing } from '../../core/expression.ts';
import { foldName } from '../../core/names.ts';
import { isSameSyntax } from '../../sql/statement.ts';
import type { Lowering } from '../lower/lowering.ts';
import type { Assignment, MatchedBlock } from '../match-columns.ts';
import { isAggregate } from './aggregates.ts';

const isFromRecord = (each: Expression): boolean =>
  'path' in each ||
  (each.kind === 'call' && /^(metadata|lookup)$/.test(each.name)) ||
  (each.kind === 'form' && each.member !== undefined && each.operands[0].kind === 'name');

/** Puts the name of a group's column in the place of its expression, outside aggregates. */
export function byGroups(expression: Expression, groups: readonly Assignment[]): Expression {
  return replacing(expression, (each) => {
    if (isAggregate(each) || finding(each, isFromRecord).length === 0) return each;
    const group = groups.find((other) => isSameSyntax(other.expression, each));
    return group && { kind: 'name', name: group.name, at: each.at };
  });
}

function meantBy(group: Expression, assignments: readonly Assignment[]): Assignment {
  const isOrdinal = group.kind === 'constant' && /^\d+$/.test(group.sql);
  const meant = isOrdinal
    ? assignments[Number(group.sql) - 1]
    : assignments.find(
        ({ name, expression }) =>
          (group.kind === 'name' && foldName(group.name) === foldName(name)) || isSameSyntax(expression, group),
      );
  if (!meant)
    throw new StatementError(
      'Each item of GROUP BY must be a value of the SELECT, since its column tells the stored groups apart.',
      group.at,
    );
  if (finding(meant.expression, isAggregate).length > 0)
    throw new StatementError('GROUP BY cannot have an aggregate.', group.at);
  return meant;
}

/** The values with no aggregate, which together are the key of a stored row. The others must follow from aggregates and those. */
export async function groupsOf({ assignments, groupBy }: MatchedBlock, lowering: Lowering): Promise<Assignment[]> {
  const groups = assignments.filter(({ expression }) => finding(expression, isAggregate).length === 0);
  const listed = groupBy === 'all' ? groups : (groupBy ?? []).map((group) => meantBy(group, assignments));
  for (const { expression } of assignments.filter((each) => !listed.includes(each))) {
    const loose = finding(byGroups(expression, listed), (each) => isAggregate(each) || isFromRecord(each)).find(
      isFromRecord,
    );
    if (!loose) continue;
    // An aggregate that cannot be merged has a message of its own.
    if (groups.some((group) => group.expression === expression)) await lowering.lower(expression);
    throw new StatementError(
      'A rollup keeps no records, so this must be in GROUP BY, or inside count, sum, min, max, avg, first or last.',
      loose.at,
    );
  }
  return groups;
}
