import type { Rejection } from '../../src/core/format.ts';
import { ROW_NUMBER } from '../../src/core/sql-engine.ts';
import { orderOrphans } from './orphans.ts';
import type { Session } from './session.ts';
import type { Shipment } from './shipment.ts';
import { findSuspects } from './suspects.ts';
import { type Candidate, prepareTrial, type Range, type Refused, tryRows, tryTogether } from './trial.ts';

const NO_PARENT = '23503';

const singly = (rows: readonly number[]): Range[] => rows.map((row) => [row, row]);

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

/** A commit checks foreign keys after its last row, so a row that only came before its parent is not refused. */
async function retryOrphans(
  session: Session,
  candidates: readonly Candidate[],
  refused: Map<number, Refused>,
): Promise<void> {
  const rows = [...refused].filter(([, { state }]) => state === NO_PARENT).map(([row]) => row);
  if (rows.length === 0) return;
  const { ordered, circular } = await orderOrphans(
    session,
    candidates,
    rows.sort((left, right) => left - right),
  );
  for (const row of ordered) refused.delete(row);
  for (const [row, refusal] of await tryRows(session, singly(ordered))) refused.set(row, refusal);
  if (circular.length > 0 && (await tryTogether(session, candidates, circular)))
    for (const row of circular) refused.delete(row);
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
  const triesSuspects = !triesAll && !areEntangled;
  if (triesSuspects && rows.length === 0) return new Map();
  await prepareTrial(session, candidates);
  if (triesSuspects) return tryRows(session, singly(rows));
  // Rows may be sound only together, as under a deferred trigger that sums them.
  if (rows.length === 0 && (await tryTogether(session, candidates))) return new Map();
  const lasts = candidates.map(({ staged }) => `(SELECT max(${ROW_NUMBER}) FROM ${staged.table})`);
  const [{ last }] = await session.query<{ last: string | null }>(`SELECT greatest(${lasts}) AS last`);
  const refused = await tryRows(session, cutAt(rows, Number(last)));
  await retryOrphans(session, candidates, refused);
  return refused;
}
