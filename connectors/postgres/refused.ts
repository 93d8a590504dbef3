import type { Rejection } from '../../src/core/format.ts';
import { ROW_NUMBER } from '../../src/core/sql-engine.ts';
import type { Session } from './session.ts';
import type { Shipment } from './shipment.ts';
import { findSuspects } from './suspects.ts';
import { type Candidate, type Range, tryRows } from './trial.ts';

/** All rows up to `last`, with each suspect in a range of its own. */
function cutAt(suspects: readonly number[], last: number): Range[] {
  const ranges: Range[] = [];
  let from = 0;
  for (const row of suspects) {
    ranges.push([from, row - 1], [row, row]);
    from = row + 1;
  }
  return [...ranges, [from, last]];
}

/**
 * Stages the rows, and has the server try them: all, or else just those that a query for each constraint suspects.
 * The caller rolls the transaction back.
 */
export async function refusedByServer(
  session: Session,
  shipments: readonly Shipment[],
  triesAll: boolean,
): Promise<Map<number, Rejection>> {
  const candidates: Candidate[] = [];
  for (const [slot, shipment] of shipments.entries()) candidates.push({ shipment, staged: await shipment.stage(slot) });
  const { rows, areEntangled } = await findSuspects(session, candidates);
  if (!triesAll && !areEntangled)
    return rows.length === 0
      ? new Map()
      : tryRows(
          session,
          candidates,
          rows.map((row) => [row, row]),
        );
  const lasts = candidates.map(({ staged }) => `(SELECT max(${ROW_NUMBER}) FROM ${staged.table})`);
  const [{ last }] = await session.query<{ last: string | null }>(`SELECT greatest(${lasts}) AS last`);
  return tryRows(session, candidates, cutAt(rows, Number(last)));
}
