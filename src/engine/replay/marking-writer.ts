import type { ReplayCounts } from '../../core/replay.ts';
import { NO_RECORDS, recordCount } from '../../core/stream.ts';
import type { Advance, Commit, RejectedRecord, TargetWriter } from '../../core/target.ts';

/** What one transaction made of some kept records. */
export interface Settlement {
  readonly replayed: readonly RejectedRecord[];
  readonly counts: readonly ReplayCounts[];
  /** Each kept record that failed again, with its new rejection. */
  readonly failed: ReadonlyMap<RejectedRecord, RejectedRecord>;
}

/** By the id of the stream that they are read again as, the kept records in their order there. */
export type Streams = ReadonlyMap<string, readonly RejectedRecord[]>;

/** Takes a run's commits of `streams`, and marks the kept records where a run would move horizons and keep its rejects. */
export function markingWriter(
  writer: TargetWriter,
  streams: Streams,
  onSettled: (settlement: Settlement) => void,
): TargetWriter {
  const keptIn = (streamId: string): readonly RejectedRecord[] => streams.get(streamId) as RejectedRecord[];
  const countsOf = (advances: readonly Advance[]): ReplayCounts[] => {
    const totals = new Map<string, ReplayCounts>();
    for (const { streamId, from = NO_RECORDS, to } of advances) {
      const [{ streamId: original }] = keptIn(streamId);
      const [, loaded, filtered] = totals.get(original) ?? [original, 0, 0];
      totals.set(original, [original, loaded + to.loaded - from.loaded, filtered + to.filtered - from.filtered]);
    }
    return [...totals.values()].filter(([, loaded, filtered]) => loaded + filtered > 0);
  };

  const commit = async ({ rows, rejected, advances, advancesSkipping }: Commit): Promise<void> => {
    const rejections = new Map(rejected.map((record) => [`${record.streamId} ${record.recordNumber}`, record]));
    const failed = new Map<RejectedRecord, RejectedRecord>();
    const replayed: RejectedRecord[] = [];
    for (const { streamId, from = NO_RECORDS, to } of advances) {
      for (const record of keptIn(streamId).slice(recordCount(from), recordCount(to))) {
        const rejection = rejections.get(`${streamId} ${record.recordNumber}`);
        if (rejection) failed.set(record, rejection);
        else replayed.push(record);
      }
    }
    let counts: ReplayCounts[] = [];
    const countsSkipping = (skipped: readonly number[]): ReplayCounts[] => {
      counts = countsOf(advancesSkipping?.(skipped) ?? advances);
      return counts;
    };
    if (replayed.length > 0)
      await writer.commit({ rows, rejected: [], advances: [], replayed: { records: replayed, countsSkipping } });
    onSettled({ replayed, counts, failed });
  };

  const { pipelineId, epoch, connectionName, invalidated } = writer;
  const findRefused = writer.findRefused?.bind(writer);
  return { pipelineId, epoch, connectionName, invalidated, horizons: new Map(), commit, findRefused, close() {} };
}
