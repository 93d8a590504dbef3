import type { Decoded } from './container.ts';
import type { Records } from './format.ts';
import type { ReadOutcome, StreamRead } from './source.ts';
import type { Place } from './stream.ts';
import type { RejectedRecord } from './target.ts';
import type { Vector } from './vector.ts';

/** Consecutive records of one stream, extracted. */
export interface Part extends Pick<Decoded, 'columns' | 'encoded'> {
  readonly kind: 'part';
  readonly read: StreamRead;
  readonly records: Pick<Records, 'count' | 'verdicts' | 'rejections' | 'fields' | 'unselected'>;
  /** How many of its first records are loaded already. */
  readonly skipped?: number;
  /** In a typed format: equal for parts that can be in one batch. */
  readonly schema?: string;
  /** The memory that it holds, in bytes. */
  readonly weight: number;
  /** Set on the last part of a read. */
  readonly outcome?: ReadOutcome;
  /** Its place is worth storing even while its stream has given no record. */
  readonly isAnchored?: boolean;
  /** Where to resume so that `row` is read next. The row count gives the part's end. */
  placeBefore(row: number): Place;
  /** The position of that place, at less cost. */
  positionOf(row: number): number;
  /** The line in a file, or the offset in a partition. */
  recordNumber(row: number): number;
  /** A record as it is kept when it is rejected. */
  original(row: number): Pick<RejectedRecord, 'raw' | 'context'>;
  metadata(key: string): Vector | string | number | null;
  /** Gives up its memory. Nothing may be read from it afterwards. */
  free(): void;
}

/** The rows of a part from `from` up to, not including, `to`. */
export interface Span {
  readonly part: Part;
  readonly from: number;
  readonly to: number;
}

/** How many of the first spans can be in one batch. */
export function countAlike(spans: readonly Span[]): number {
  const first = spans.find(({ part }) => part.schema !== undefined)?.part.schema;
  const other = first === undefined ? -1 : spans.findIndex(({ part }) => (part.schema ?? first) !== first);
  return other < 0 ? spans.length : other;
}
