import { MAX_RECORD_BYTES, SAMPLE_BYTES } from '../../../src/core/format.ts';
import type { Input } from '../columns/input.ts';
import { type FieldCursor, UNCLOSED } from './field-cursor.ts';

export interface SampleRow {
  /** Empty for a comment, and for a line whose quotes are wrong. */
  readonly fields: readonly string[];
  readonly isEmpty: boolean;
  /** Where the next row starts, and on which line. */
  readonly next: number;
  readonly nextLine: number;
}

/** The complete rows at the top of a file, split on demand. */
export class Sample {
  private readonly rows: SampleRow[] = [];
  private readonly input: Input;
  private readonly cursor: FieldCursor;
  private readonly start: number;
  private readonly final: boolean;

  constructor(input: Input, cursor: FieldCursor, start: number, final: boolean) {
    this.input = input;
    this.cursor = cursor;
    this.start = start;
    this.final = final || input.length > MAX_RECORD_BYTES;
  }

  row(index: number): SampleRow | undefined {
    while (this.rows.length <= index) {
      const previous = this.rows.at(-1);
      const row = this.split(previous?.next ?? this.start, previous?.nextLine ?? 0);
      if (!row) return undefined;
      this.rows.push(row);
    }
    return this.rows[index];
  }

  /** Up to `limit` rows with content, from row `first` on. Only the first may end past the sample's size. */
  content(first: number, limit: number): SampleRow[] {
    const rows: SampleRow[] = [];
    for (let index = first; rows.length < limit; index++) {
      const row = this.row(index);
      if (!row || (rows.length > 0 && row.next > SAMPLE_BYTES)) break;
      if (!row.isEmpty) rows.push(row);
    }
    return rows;
  }

  indexOf(row: SampleRow): number {
    return this.rows.indexOf(row);
  }

  private split(start: number, line: number): SampleRow | undefined {
    const { cursor, input, final } = this;
    if (start >= input.length) return undefined;
    let fields: string[] = [];
    cursor.innerLines = 0;
    const first = cursor.fieldsStart(start);
    let at = first < 0 ? cursor.lineEnd(start) : cursor.next(first);
    for (; first >= 0 && at >= 0; at = cursor.next(at + cursor.delimiter.length)) {
      fields.push(cursor.end - cursor.start > SAMPLE_BYTES ? '…' : cursor.text());
      if (!cursor.isDelimiter(at) || fields.length > SAMPLE_BYTES) break;
    }
    if (at === UNCLOSED && !final) return undefined;
    if (at < 0 || fields.length > SAMPLE_BYTES) {
      fields = [];
      cursor.innerLines = 0;
      at = cursor.lineEnd(start);
    }
    if (!final && (at >= input.length || cursor.isCutLineEnd(at))) return undefined;
    return {
      fields,
      isEmpty: first < 0 || (fields.length > 0 && fields.every((field) => field.trim() === '')),
      next: at + cursor.terminatorAt(at),
      nextLine: line + cursor.innerLines + (at < input.length ? 1 : 0),
    };
  }
}
