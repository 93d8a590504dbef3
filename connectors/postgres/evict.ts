import { setTimeout as sleep } from 'node:timers/promises';
import { LOCK_CLASS } from './own-schema.ts';
import type { Session } from './session.ts';

const SILENCE_MS = 500;
/** The first that reports a COPY's progress. */
const COPY_PROGRESS_VERSION = 140_000;

/**
 * Ends each transaction that has a pipeline's lock and has stood still, waiting for a client that may be gone without the
 * server knowing. Another node's long commit waits for its client too, between statements and inside a COPY, but it moves.
 */
export async function evictSilent(session: Session, lockKey: number): Promise<void> {
  const [{ version }] = await session.query<{ version: number }>(
    `SELECT current_setting('server_version_num')::int AS version`,
  );
  const copied =
    version >= COPY_PROGRESS_VERSION
      ? '(SELECT bytes_processed FROM pg_stat_progress_copy AS copying WHERE copying.pid = pg_locks.pid)'
      : 'NULL';
  const waiting = `SELECT pid, concat_ws(' ', pid, state_change, ${copied}) AS progress FROM pg_locks JOIN pg_stat_activity USING (pid)
    WHERE locktype = 'advisory' AND granted AND classid = ${LOCK_CLASS} AND objid = ${lockKey} AND objsubid = 2
      AND datname = current_database() AND wait_event_type = 'Client'`;
  const before = await session.query<{ progress: string }>(waiting);
  if (before.length === 0) return;
  await sleep(SILENCE_MS);
  await session.query('SELECT pg_stat_clear_snapshot()');
  await session.query(
    `SELECT pg_terminate_backend(pid) FROM (${waiting} OFFSET 0) AS waiting WHERE progress = ANY($1)`,
    [before.map(({ progress }) => progress)],
  );
}
