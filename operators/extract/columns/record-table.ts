import { allocate } from '../../../src/core/buffers.ts';
import { type Field, storageOf } from '../../../src/core/field.ts';
import { MAX_RECORD_BYTES, type Records, type Rejection, TOO_LONG, Verdict } from '../../../src/core/format.ts';
import type { Json } from '../../../src/core/json.ts';
import { TEXT_SLOT_BYTES } from '../../../src/core/text-slot.ts';
import { bytesOf, widthOf } from '../../../src/core/vector.ts';
import { ARENA_BYTES, arenaBytes } from './arena.ts';
import type { Column, Packer } from './column.ts';
import { createColumn } from './create-column.ts';
import { TypedColumn } from './typed-column.ts';

/** How much of an oversized record is kept as its raw text. */
const KEPT_BYTES = 64 * 1024;
const MAX_ROWS = 128 * 1024;
/** A record's start, end, line and verdict. */
const BOOKKEEPING_BYTES = 13;
const ALIGNMENT = 8;

/** Hands out consecutive aligned pieces of a buffer. */
function carver(buffer: ArrayBuffer): (length: number) => Uint8Array<ArrayBuffer> {
  let offset = 0;
  return (length) => {
    const piece = new Uint8Array(buffer, offset, length);
    offset += Math.ceil(length / ALIGNMENT) * ALIGNMENT;
    return piece;
  };
}

function wordsOf(bytes: Uint8Array<ArrayBuffer>): Uint32Array<ArrayBuffer> {
  return new Uint32Array(bytes.buffer, bytes.byteOffset, bytes.length / 4);
}

/** The rows of the scan in progress. A scanner fills the columns at row `count`, then adds it. */
export class RecordTable {
  readonly columns: readonly Column[];
  readonly capacity: number;
  count = 0;
  private readonly rowBytes: number;
  private readonly starts: Uint32Array<ArrayBuffer>;
  private readonly ends: Uint32Array<ArrayBuffer>;
  private readonly lines: Uint32Array<ArrayBuffer>;
  private readonly verdicts: Uint8Array<ArrayBuffer>;
  private rejections = new Map<number, Rejection>();
  private states: { row: number; state: Json }[] = [];

  constructor(fields: readonly Field[]) {
    const widths = fields.map(({ type }) => widthOf(storageOf(type)));
    this.rowBytes = widths.reduce((sum, width) => sum + width + 1, BOOKKEEPING_BYTES);
    const fitting = Math.floor(ARENA_BYTES / this.rowBytes / ALIGNMENT) * ALIGNMENT;
    const capacity = Math.min(MAX_ROWS, fitting);
    const carve = carver(arenaBytes.buffer);
    this.capacity = capacity;
    this.starts = wordsOf(carve(capacity * 4));
    this.ends = wordsOf(carve(capacity * 4));
    this.lines = wordsOf(carve(capacity * 4));
    this.verdicts = carve(capacity);
    this.columns = fields.map((field, index) =>
      createColumn(field, { values: carve(capacity * widths[index]), states: carve(capacity) }),
    );
  }

  /** Notes the state that a scan starting at the next row needs. */
  setState(state: Json): void {
    this.states.push({ row: this.count, state });
  }

  add(start: number, end: number, line: number): void {
    const row = this.count++;
    this.starts[row] = start;
    this.ends[row] = end;
    this.lines[row] = line;
    this.verdicts[row] = Verdict.load;
  }

  addFiltered(start: number, end: number, line: number): void {
    this.clearRow();
    this.add(start, end, line);
    this.verdicts[this.count - 1] = Verdict.filtered;
  }

  addRejected(start: number, end: number, line: number, message: string): void {
    const isTooLong = end - start > MAX_RECORD_BYTES;
    this.addFiltered(start, isTooLong ? start + KEPT_BYTES : end, line);
    this.verdicts[this.count - 1] = Verdict.rejected;
    this.rejections.set(this.count - 1, { message: isTooLong ? TOO_LONG : message });
  }

  /** Makes every column of the row in progress NULL. */
  clearRow(): void {
    for (const column of this.columns) column.setNull(this.count);
  }

  /** Copies the rows out into one buffer, and starts afresh. */
  pack(): Records {
    const { count, columns, rejections, states } = this;
    if (count < this.capacity) this.clearRow();
    const declining = columns.filter((column) => column instanceof TypedColumn && column.mayHaveDeclined);
    const size = count * (this.rowBytes + declining.length * (TEXT_SLOT_BYTES + 1));
    const carve = carver(allocate(size + (columns.length + 1) * 4 * ALIGNMENT).buffer);
    const packer: Packer = (bytes) => {
      const copy = carve(bytes.length);
      copy.set(bytes);
      return copy;
    };
    const packWords = (words: Uint32Array<ArrayBuffer>) => wordsOf(packer(bytesOf(words.subarray(0, count))));
    this.count = 0;
    this.rejections = new Map();
    this.states = [];
    return {
      count,
      starts: packWords(this.starts),
      ends: packWords(this.ends),
      lines: packWords(this.lines),
      verdicts: packer(this.verdicts.subarray(0, count)),
      rejections,
      states,
      fields: columns.map((column) => column.pack(count, packer)),
    };
  }
}
