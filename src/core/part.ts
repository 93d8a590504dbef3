import type { Records } from './format.ts';
import type { ReadOutcome, StreamRead } from './source.ts';
import type { Place } from './stream.ts';
import type { RejectedRecord } from './target.ts';
import type { Vector } from './vector.ts';

/** Consecutive records of one stream, extracted. */
export interface Part {
  readonly kind: 'part';
  readonly read: StreamRead;
  readonly records: Pick<Records, 'count' | 'verdicts' | 'rejections' | 'fields'>;
  /** The memory that it holds, in bytes. */
  readonly weight: number;
  /** Set on the last part of a read. */
  readonly outcome?: ReadOutcome;
  /** Its place is worth storing even while its stream has given no record. */
  readonly isAnchored?: boolean;
  /** Where to resume so that `row` is read next. The row count gives the part's end. */
  placeBefore(row: number): Place;
  /** The line in a file, or the offset in a partition. */
  recordNumber(row: number): number;
  /** A record as it is kept when it is rejected. */
  original(row: number): Pick<RejectedRecord, 'raw' | 'position' | 'context'>;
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
