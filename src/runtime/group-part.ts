import { recycle } from '../core/buffers.ts';
import type { Decoded } from '../core/container.ts';
import type { Json } from '../core/json.ts';
import type { Part } from '../core/part.ts';
import { recordNumbers } from '../core/record-numbers.ts';
import type { ReadOutcome, StreamRead } from '../core/source.ts';
import type { Place } from '../core/stream.ts';
import type { Vector } from '../core/vector.ts';
import { buffersOf, weightOf } from './worker-messages.ts';

const NOTHING: Decoded = { records: { count: 0, verdicts: new Uint8Array(0), rejections: new Map(), fields: [] } };

/** Consecutive rows of a container file. */
export class GroupPart implements Part {
  readonly kind = 'part';
  readonly read: StreamRead;
  readonly records: Decoded['records'];
  readonly columns: Decoded['columns'];
  readonly encoded: Decoded['encoded'];
  readonly schema: string | undefined;
  readonly skipped: number;
  readonly weight: number;
  readonly outcome: ReadOutcome | undefined;
  private readonly decoded: Decoded;
  private readonly firstRow: number;
  private readonly mark: Json | undefined;
  private numbers: Vector | undefined;

  /** `firstRow` is the count of the file's rows before these. */
  constructor(read: StreamRead, decoded: Decoded, firstRow: number, mark: Json | undefined, outcome?: ReadOutcome) {
    const { records, columns, encoded } = decoded;
    this.read = read;
    this.decoded = decoded;
    this.records = records;
    this.columns = columns;
    this.encoded = encoded;
    this.schema =
      encoded?.schema ??
      (columns && JSON.stringify(columns.map(({ name, position, type }) => [name, position, type.sql])));
    this.firstRow = firstRow;
    this.skipped = Math.max(0, read.from.position - firstRow);
    this.mark = mark;
    this.outcome = outcome;
    this.weight = weightOf({ decoded });
  }

  /** A part with no records, which ends a read at `place`. */
  static ending(read: StreamRead, place: Place, outcome: ReadOutcome): GroupPart {
    return new GroupPart(read, NOTHING, place.position, place.source, outcome);
  }

  placeBefore(row: number): Place {
    return { position: this.positionOf(row), line: this.recordNumber(row), source: this.mark };
  }

  positionOf(row: number): number {
    return this.firstRow + row;
  }

  recordNumber(row: number): number {
    return this.firstRow + row + 1;
  }

  original(row: number): ReturnType<Part['original']> {
    const { originals } = this.decoded;
    return {
      raw: originals?.bytes.subarray(originals.starts[row], originals.ends[row]) ?? new Uint8Array(0),
      context: originals?.context,
    };
  }

  metadata(key: string): Vector | string | number | null {
    if (key !== 'line_number' && key !== 'record_number') return this.read.metadata(key);
    this.numbers ??= recordNumbers(this.records.count, (row) => this.recordNumber(row));
    return this.numbers;
  }

  free(): void {
    recycle(buffersOf({ decoded: this.decoded }));
  }
}
