import { recycle } from '../core/buffers.ts';
import type { Json } from '../core/json.ts';
import type { Part } from '../core/part.ts';
import { recordNumbers } from '../core/record-numbers.ts';
import type { ReadOutcome, StreamRead } from '../core/source.ts';
import type { Place } from '../core/stream.ts';
import type { Vector } from '../core/vector.ts';
import { buffersOf, type Scanned, weightOf } from './worker-messages.ts';

/** The records scanned from a run of a stream's bytes. */
export class TextPart implements Part {
  readonly kind = 'part';
  readonly read: StreamRead;
  readonly records: Scanned['records'];
  readonly weight: number;
  readonly outcome: ReadOutcome | undefined;
  readonly end: Place;
  private readonly start: Place;
  private readonly bytes: Uint8Array;
  private readonly buffers: readonly ArrayBuffer[];
  private readonly recordsBefore: number;
  private lineNumbers: Vector | undefined;
  private ordinals: Vector | undefined;

  constructor(
    read: StreamRead,
    start: Place,
    recordsBefore: number,
    scanned: Scanned,
    outcome: ReadOutcome | undefined,
  ) {
    this.read = read;
    this.start = start;
    this.recordsBefore = recordsBefore;
    this.records = scanned.records;
    this.bytes = scanned.bytes;
    this.outcome = outcome;
    this.buffers = buffersOf(scanned);
    this.weight = weightOf(scanned);
    this.end = this.placeAt(scanned.consumed, scanned.lines, scanned.state);
  }

  placeBefore(row: number): Place {
    const { count, starts, lines } = this.records;
    return row === count ? this.end : this.placeAt(starts[row], lines[row], this.stateBefore(row));
  }

  positionOf(row: number): number {
    return row === this.records.count ? this.end.position : this.start.position + this.records.starts[row];
  }

  recordNumber(row: number): number {
    return this.start.line + this.records.lines[row];
  }

  original(row: number): ReturnType<Part['original']> {
    const { starts, ends } = this.records;
    return {
      raw: this.bytes.subarray(starts[row], ends[row]),
      context: this.stateBefore(row),
    };
  }

  metadata(key: string): Vector | string | number | null {
    const { count } = this.records;
    if (key === 'record_number') {
      this.ordinals ??= recordNumbers(count, (row) => this.recordsBefore + row + 1);
      return this.ordinals;
    }
    if (key !== 'line_number') return this.read.metadata(key);
    this.lineNumbers ??= recordNumbers(count, (row) => this.recordNumber(row));
    return this.lineNumbers;
  }

  free(): void {
    recycle(this.buffers);
  }

  private stateBefore(row: number): Json | undefined {
    return this.records.states.findLast((each) => each.row <= row)?.state;
  }

  private placeAt(offset: number, lines: number, format: Json | undefined): Place {
    const { position, line, source } = this.start;
    return {
      position: position + offset,
      line: line + lines,
      format,
      source: this.read.mark(source, this.bytes.subarray(0, offset)),
    };
  }
}
