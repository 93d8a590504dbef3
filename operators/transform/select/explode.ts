import { Verdict } from '../../../src/core/format.ts';
import { firstFault } from '../convert/sql.ts';
import { faultName, type IntoPlan, inputsOf, THROWN, valueName } from './plan.ts';
import { type StagedInputs, VERDICT } from './stage.ts';

/** The rows that a block's expressions see: one for each record, or for each element of its longest exploded list. */
export function relationOf(block: IntoPlan, staged: StagedInputs): string {
  const items = inputsOf(block).flatMap((input) => {
    if (!('exploded' in input)) return [];
    const list = input.exploded;
    const guarded = (sql: string): string =>
      `CASE WHEN ${VERDICT} = ${Verdict.load} THEN ${list.mayThrow ? `TRY(${sql})` : sql} END`;
    const known = list.fault(staged.hasDeclined);
    const thrown = `CASE WHEN ${VERDICT} = ${Verdict.load} AND TRY(${list.sql} IS NULL) IS NULL THEN '${THROWN}' END`;
    const fault = firstFault([known && guarded(known), list.mayThrow ? thrown : undefined]);
    return [{ input, list: guarded(list.sql), fault: fault ?? 'CAST(NULL AS VARCHAR)' }];
  });
  if (items.length === 0) return staged.relation;
  const lists = items.map(
    ({ input, list, fault }, index) => `${list} AS list${index}, ${fault} AS ${faultName(input)}`,
  );
  // Several UNNESTs in one SELECT are zipped, and the shorter are padded with NULL.
  const elements = items.map(
    ({ input }, index) =>
      `unnest(CASE WHEN len(list${index}) > 0 THEN list${index} ELSE [NULL] END) AS ${valueName(input)}`,
  );
  return `(SELECT *, ${elements.join(', ')} FROM (SELECT *, ${lists.join(', ')} FROM ${staged.relation}))`;
}
