import type { Need } from './needs.ts';
import type { Stage } from './stage.ts';

/** A number that the table shows, with its goal if it has one. */
export interface Figure {
  readonly name: string;
  readonly value: number;
  readonly unit: '×' | 's' | 'ms' | 'MB' | '%';
  readonly atLeast?: number;
  readonly under?: number;
}

export interface Measure {
  readonly seconds: number;
  readonly cpuSeconds: number;
  readonly peakMegabytes: number;
  /** What else was read during the run. */
  readonly figures?: readonly Figure[];
}

/** Counts and checksums of what a side made. A side that stores nothing gives only those that it can. */
export type Output = Readonly<Record<string, bigint>>;

/** One way to do a job. */
export interface Side {
  /** Does the job from nothing. */
  run(): Promise<Measure>;
  /** Of the run that has just ended. Only a program that does nothing has none. */
  output?(): Promise<Output>;
  /** What the output must agree with. For a peer, unless it is stated, that is our output. */
  expected?(): Promise<Output>;
}

export interface Peer extends Side {
  readonly name: string;
  readonly needs?: readonly Need[];
  compare(ours: Measure, theirs: Measure): Figure[];
}

export interface Trial {
  readonly rows: number;
  readonly ours: Side & { readonly script?: string };
  readonly peers: readonly Peer[];
}

export interface Case {
  readonly name: string;
  readonly needs?: readonly Need[];
  /** The warehouse holds an index of all its keys, which the goal for memory leaves out. */
  readonly hasKeyIndex?: boolean;
  /** Makes the inputs and starts the servers. */
  setUp(stage: Stage): Promise<Trial>;
}

export const SPEED = 'speed';
const MEMORY_GOAL_MB = 512;
/** Memory counts as flat if it grows by less than this factor. */
export const FLAT = 1.1;

/** The peer's time over ours. */
export function speed(atLeast?: number, clock: 'seconds' | 'cpuSeconds' = 'seconds'): Peer['compare'] {
  return (ours, theirs) => [{ name: SPEED, value: theirs[clock] / ours[clock], unit: '×', atLeast }];
}

export function peakOf({ peakMegabytes }: Measure, name = 'peak memory'): Figure {
  return { name, value: peakMegabytes, unit: 'MB', under: MEMORY_GOAL_MB };
}
