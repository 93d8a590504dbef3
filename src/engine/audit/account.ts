import { bytesBefore } from '../../core/files.ts';
import { type Counts, type Horizon, NO_RECORDS, recordCount } from '../../core/stream.ts';
import type { Sighting } from '../../core/survey.ts';

/** What became of one file or partition in one target. The counts are of records, and the rest in bytes or offsets. */
export interface Account extends Counts, Pick<Sighting, 'name' | 'status' | 'message' | 'risk'> {
  readonly streamId: string;
  /** Its name when it was last committed. */
  readonly loadedAs: string | undefined;
  readonly position: number;
  /** What gave no record, and will give none as things stand. Null where that is not known. */
  readonly skipped: number | null;
  /** Null where the source was not seen. */
  readonly pending: number | null;
}

interface Setting {
  readonly hasPartitions: boolean;
  /** The sighting is fresh, and not the last run's note. */
  readonly isSeen: boolean;
  /** How many offsets were read a second time, if that is known. */
  readonly rewound: number | undefined;
}

const AWAITED: readonly Sighting['status'][] = ['PENDING', 'LOADING', 'WAITING'];

export function accountOf(
  streamId: string,
  horizon: Horizon | undefined,
  sighting: Sighting | undefined,
  { hasPartitions, isSeen, rewound }: Setting,
): Account {
  const { loaded, filtered, rejected } = horizon ?? NO_RECORDS;
  const { name = horizon?.name ?? streamId, status = 'LOADED', message, risk, size = 0, first = 0 } = sighting ?? {};
  const position = horizon ? bytesBefore(horizon.place) : 0;
  const common = {
    streamId,
    name,
    status,
    message,
    risk,
    loaded,
    filtered,
    rejected,
    position,
    loadedAs: horizon?.name,
  };
  if (hasPartitions) {
    const next = Math.max(position, first);
    const skipped = rewound === undefined ? null : Math.max(0, next + rewound - recordCount(common));
    return { ...common, skipped, pending: isSeen ? Math.max(0, size - next) : null };
  }
  // No byte of a rewritten file is known to be among those that were loaded.
  const unread = status === 'LOADED' ? 0 : status === 'CHANGED' ? size : Math.max(0, size - position);
  const isAwaited = AWAITED.includes(status);
  return { ...common, skipped: isAwaited ? 0 : unread, pending: isSeen ? (isAwaited ? unread : 0) : null };
}
