import { NEVER } from 'rxjs';
import { Failure } from '../core/errors.ts';
import type { ReplayWriter } from '../core/replay.ts';
import { recordCount } from '../core/stream.ts';
import type { Commit, RejectLog, TargetWriter } from '../core/target.ts';
import type { Registered } from './remote-pipeline.ts';

/**
 * A destination's writer, whose rejected records are also in the warehouse, for `sys.pipeline_errors`.
 * They are copied ahead of their commit, and the copies that no horizon covers are taken back.
 */
export async function remoteWriter(
  registered: Registered,
  connection: string,
  pipelineId: string,
  log: RejectLog,
): Promise<TargetWriter> {
  const { hold } = registered;
  // A retracted file has a horizon, but no records.
  await log.keepBefore(connection, new Map([...hold.horizons].filter(([, horizon]) => recordCount(horizon) > 0)));
  const commit = async (whole: Commit): Promise<void> => {
    const { rejected, advances, blocker, removal } = whole;
    if (blocker) return log.add(connection, [blocker], true);
    if (rejected.length > 0) await log.add(connection, rejected, false);
    await hold.commit(whole).catch(async (error: unknown) => {
      // Another node may load these records before this one starts over, and its horizons would then cover the copies.
      if (error instanceof Failure && error.kind !== 'unknown' && rejected.length > 0)
        await log.keepBefore(connection, new Map(advances.map(({ streamId, from }) => [streamId, from])), true);
      throw error;
    });
    if (removal) await log.keepBefore(connection, new Map(removal.streamIds.map((id) => [id, undefined])), true);
  };
  return { ...writerOf(registered, connection, pipelineId), commit };
}

/** The destination is one that `replays`. */
export function remoteReplayWriter(registered: Registered, connection: string, pipelineId: string): ReplayWriter {
  const { hold } = registered;
  const standingsOf = hold.standingsOf?.bind(hold) as ReplayWriter['standingsOf'];
  return { ...writerOf(registered, connection, pipelineId), standingsOf };
}

function writerOf({ hold, epoch }: Registered, connection: string, pipelineId: string): TargetWriter {
  return {
    pipelineId,
    connectionName: connection,
    epoch,
    commit: (commit) => hold.commit(commit),
    horizons: hold.horizons,
    groupRows: hold.groupRows,
    paceMs: hold.paceMs,
    invalidated: NEVER,
    findRefused: hold.findRefused?.bind(hold),
    close: () => hold.close(),
  };
}
