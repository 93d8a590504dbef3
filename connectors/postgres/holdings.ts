import { type Holdings, type Tally, type TallyGroup, tallyQuery } from '../../src/core/holdings.ts';
import { afterReplays } from '../../src/core/replay.ts';
import { Ledger } from './ledger.ts';
import { hasLedger } from './own-schema.ts';
import type { Session } from './session.ts';
import { describeTable } from './tables.ts';

/** The caller holds a snapshot. No lock of the pipeline is taken, so its writer goes on. */
export async function holdingsOf(session: Session, pipeline: string, wanted: readonly Tally[]): Promise<Holdings> {
  const ledger = (await hasLedger(session)) ? new Ledger(session, pipeline) : undefined;
  const horizons = ledger ? afterReplays(await ledger.horizons(), await ledger.replayCounts()) : new Map();
  const rejects = (await ledger?.rejectCounts()) ?? new Map();
  const tallies: (TallyGroup[] | string)[] = [];
  for (const tally of wanted) tallies.push(await count(session, tally));
  return { horizons, rejects, tallies };
}

async function count(session: Session, tally: Tally): Promise<TallyGroup[] | string> {
  const { sql, oid, hasRowSecurity } = await describeTable(session, [tally.table.schema, tally.table.name]);
  if (hasRowSecurity) return 'row-level security may hide rows from this role';
  const [{ mayRead }] = await session.query<{ mayRead: boolean }>(
    `SELECT has_table_privilege($1::oid, 'SELECT') AS "mayRead"`,
    [oid],
  );
  if (!mayRead) return 'this role lacks the SELECT privilege on the table';
  const groups = await session.query<{ key: string | null; rows: string; repeats: string }>(tallyQuery(sql, tally));
  return groups.map(({ key, rows, repeats }) => [key, Number(rows), Number(repeats)]);
}
