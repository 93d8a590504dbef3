import { addCounts, type Counts, type Horizon } from './stream.ts';
import type { RejectedRecord, TargetWriter } from './target.ts';

/** What tells a kept record from the others of its pipeline and target. */
export type RecordKey = Pick<RejectedRecord, 'streamId' | 'position' | 'recordNumber'>;

/** What a stream's replayed records came to. */
export type ReplayCounts = readonly [streamId: string, loaded: number, filtered: number];

/** The kept records that a commit loads. It moves no horizon, and fails as `fenced` unless each is still waiting. */
export interface Replayed {
  readonly records: readonly RecordKey[];
  /** Asked once, when it is known which rows changed nothing. */
  countsSkipping(rows: readonly number[]): readonly ReplayCounts[];
}

/** `gone`: the target does not keep it. `rewound`: the pipeline was moved back over it since. */
export type Standing = 'waiting' | 'replayed' | 'gone' | 'rewound';

/** A writer that takes `replayed` commits, and does not disturb a run of its pipeline. */
export interface ReplayWriter extends TargetWriter {
  standingsOf(records: readonly RecordKey[]): Promise<Standing[]>;
}

/** The horizons, with their replayed records counted as what they came to, and no longer as rejected. */
export function afterReplays(
  horizons: ReadonlyMap<string, Horizon>,
  replays: readonly ReplayCounts[],
): Map<string, Horizon> {
  const after = new Map(horizons);
  for (const [streamId, loaded, filtered] of replays) {
    const horizon = after.get(streamId);
    const change: Counts = { loaded, filtered, rejected: -loaded - filtered };
    if (horizon) after.set(streamId, { ...horizon, ...addCounts(horizon, change) });
  }
  return after;
}
