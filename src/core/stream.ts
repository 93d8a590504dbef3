import type { Json } from './json.ts';

/** A record boundary in a stream, with all that is needed to go on reading from it. */
export type Place = {
  /** A byte, row or offset. It never falls within an epoch. */
  readonly position: number;
  /** The line that `position` is on, from 1. */
  readonly line: number;
  /** What the format had detected by then: delimiter, header, date order. */
  readonly format?: Json;
  /** What the source recognises the stream by: a file's inode and hashes. */
  readonly source?: Json;
};

export const START: Place = { position: 0, line: 1 };

/** Every record read is in exactly one of these. */
export type Counts = {
  readonly loaded: number;
  readonly filtered: number;
  readonly rejected: number;
};

export const NO_RECORDS: Counts = { loaded: 0, filtered: 0, rejected: 0 };

export function addCounts(left: Counts, right: Counts): Counts {
  return {
    loaded: left.loaded + right.loaded,
    filtered: left.filtered + right.filtered,
    rejected: left.rejected + right.rejected,
  };
}

export function recordCount(counts: Counts): number {
  return counts.loaded + counts.filtered + counts.rejected;
}

/** How much of a stream a target holds. */
export type Horizon = Counts & {
  readonly epoch: number;
  /** The stream's name for users, when it was last committed. */
  readonly name: string;
  readonly place: Place;
};

export type StreamStatus =
  'PENDING' | 'LOADING' | 'LOADED' | 'WAITING' | 'CHANGED' | 'FAILED' | 'VANISHED' | 'RETRACTED';

/** What a source remembers about a stream besides its horizon. Losing it never costs a row. */
export type StreamNote = {
  readonly name: string;
  readonly status: StreamStatus;
  readonly message?: string;
  readonly size?: number;
  /** Milliseconds since 1970. */
  readonly modified?: number;
  /** The source's own. */
  readonly detail?: Json;
};

export type Checkpoint = {
  readonly horizon?: Horizon;
  readonly note?: StreamNote;
};

/**
 * Where a stream must be read from so that every target gets all of it: the lowest horizon, or its
 * start if a target has none. A horizon with no records is where a partition was resolved to start, and holds for all.
 */
export function lowestOf(horizons: readonly (Horizon | undefined)[]): Horizon | undefined {
  const held = horizons.filter((horizon) => horizon !== undefined);
  const candidates = held.length < horizons.length ? held.filter((horizon) => recordCount(horizon) === 0) : held;
  return candidates.reduce<Horizon | undefined>(
    (lowest, horizon) => (!lowest || horizon.place.position < lowest.place.position ? horizon : lowest),
    undefined,
  );
}

export function lowestHorizons(targets: readonly ReadonlyMap<string, Horizon>[]): ReadonlyMap<string, Horizon> {
  if (targets.length === 1) return targets[0];
  const lowest = new Map<string, Horizon>();
  for (const streamId of new Set(targets.flatMap((horizons) => [...horizons.keys()]))) {
    const horizon = lowestOf(targets.map((horizons) => horizons.get(streamId)));
    if (horizon) lowest.set(streamId, horizon);
  }
  return lowest;
}
