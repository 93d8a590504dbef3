import { recycle } from '../core/buffers.ts';
import type { Part } from '../core/part.ts';
import type { ReadOutcome, StreamRead } from '../core/source.ts';
import type { Place } from '../core/stream.ts';
import type { Vector } from '../core/vector.ts';
import { buffersOf, type ScannedMessages, weightOf } from './worker-messages.ts';

/** The records made from a run of a partition's messages, one from each. */
export class MessagePart implements Part {
  readonly kind = 'part';
  readonly isAnchored = true;
  readonly read: StreamRead;
  readonly records: ScannedMessages['records'];
  readonly weight: number;
  readonly outcome: ReadOutcome | undefined;
  private readonly scanned: ScannedMessages;

  constructor(read: StreamRead, scanned: ScannedMessages, outcome?: ReadOutcome) {
    this.read = read;
    this.scanned = scanned;
    this.records = scanned.records;
    this.outcome = outcome;
    this.weight = weightOf(scanned);
  }

  /** A part with no records, whose commit stores the place that a read starts from. */
  static anchor(read: StreamRead, fieldCount: number): MessagePart {
    const bytes = new Uint8Array(0);
    const words = new Uint32Array(0);
    const fields = Array.from({ length: fieldCount }, () => ({ values: { data: bytes } }));
    const places = { starts: words, ends: words, lines: words };
    const records = { ...places, count: 0, verdicts: bytes, rejections: new Map(), states: [], fields };
    const scanned = { bytes, records, offsets: new Float64Array(0), metadata: new Map(), end: read.from.position };
    return new MessagePart(read, scanned, { pending: false });
  }

  placeBefore(row: number): Place {
    return { ...this.read.from, position: this.positionOf(row) };
  }

  positionOf(row: number): number {
    return row === this.records.count ? this.scanned.end : this.recordNumber(row);
  }

  recordNumber(row: number): number {
    return this.scanned.offsets[row];
  }

  original(row: number): ReturnType<Part['original']> {
    const { starts, ends } = this.records;
    return { raw: this.scanned.bytes.subarray(starts[row], ends[row]) };
  }

  metadata(key: string): Vector | string | number | null {
    return this.scanned.metadata.get(key) ?? this.read.metadata(key);
  }

  free(): void {
    recycle(buffersOf(this.scanned));
  }
}
