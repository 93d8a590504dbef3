import { PenstockError } from '../../../src/core/errors.ts';
import type { Field } from '../../../src/core/field.ts';
import { MAX_RECORD_BYTES } from '../../../src/core/format.ts';
import { CARRIAGE_RETURN, LINE_FEED, SPACE } from '../columns/bytes.ts';
import { failed, overrun, type ScanEnd, TextScanner } from '../columns/text-scanner.ts';
import { detect } from './detect.ts';
import { createCursor } from './escaping-cursor.ts';
import { type FieldCursor, UNCLOSED } from './field-cursor.ts';
import { byPosition, type Layout, takesBytes } from './layout.ts';
import type { DelimitedOptions } from './options.ts';
import { IS_COMMENT, LACKS_PREFIX, RecordReader } from './record-reader.ts';

type State = {
  readonly layout: Layout;
  /** The last record had no end of line. It began this many lines back. */
  readonly sealed?: number;
  /** The rest of an oversized record is being passed over. */
  readonly skipping?: true;
};

const KEPT_READERS = 32;
const UNCLOSED_MESSAGE = 'a quote is opened and never closed';
const STRAY_MESSAGE =
  "a quoted field does not end at its closing quote: a quote is unclosed, or is not doubled. If quotes are plain text here, state FIELD_OPTIONALLY_ENCLOSED_BY ''";

export class DelimitedScanner extends TextScanner<State> {
  private readonly options: DelimitedOptions;
  private readonly fields: readonly Field[];
  private readonly takesBytes: boolean;
  private readonly cursors = new Map<string, FieldCursor>();
  private readonly readers = new Map<string, RecordReader>();
  private messageReader: RecordReader | undefined;
  private latestReader: RecordReader | undefined;

  constructor(options: DelimitedOptions, fields: readonly Field[]) {
    super(fields);
    this.options = options;
    this.fields = options.headers ? byPosition(fields, options.headers) : fields;
    this.takesBytes = takesBytes(fields);
  }

  protected scanFrom(start: number, state: State | undefined, final: boolean): ScanEnd {
    try {
      return state ? this.resume(state, final) : this.begin(start, final);
    } catch (error) {
      if (error instanceof PenstockError) return { ...failed(error.message), state };
      throw error;
    }
  }

  /** Nothing is detected in messages, so that none depends on the others that it came with. */
  protected readMessage(start: number, end: number): void {
    const { input, table } = this;
    this.messageReader ??= this.readerFor({ delimiter: ',' });
    const reader = this.messageReader;
    const { cursor } = reader;
    const row = table.count;
    // The fast readers look for a line's end.
    if (!cursor.terminator && input.bytes[end - 1] !== CARRIAGE_RETURN) input.bytes[end] = LINE_FEED;
    reader.refusal = undefined;
    const result = reader.read(input, start, row);
    if (result < 0) this.reject(start, end, 0, result === UNCLOSED ? UNCLOSED_MESSAGE : STRAY_MESSAGE);
    else if (result + cursor.terminatorAt(result) < end)
      this.reject(start, end, 0, 'a message holds one record, and this one has more lines');
    else if (reader.refusal === IS_COMMENT) table.addFiltered(start, end, 0);
    else if (!cursor.isDelimiter(start) || !this.skipEmpty(cursor, start, result, 0))
      this.settle(reader.refusal, start, end, 0);
  }

  protected override takeUnselected(): readonly string[] | undefined {
    return (this.latestReader ?? this.messageReader)?.unselected;
  }

  private settle(refusal: string | undefined, start: number, end: number, line: number): void {
    if (refusal === IS_COMMENT) this.table.clearRow();
    else if (refusal === LACKS_PREFIX) this.table.addFiltered(start, end, line);
    else if (refusal !== undefined) this.reject(start, end, line, refusal);
    else if (this.takesBytes && end - start <= MAX_RECORD_BYTES) this.table.add(start, end, line);
    else this.accept(start, end, line);
  }

  private begin(start: number, final: boolean): ScanEnd {
    const { input, options, fields } = this;
    const found = detect({ input, start, final, options, fields, cursorFor: this.cursorFor.bind(this) });
    if (found) return { ...this.scanRecords(found.start, found.line, found.layout, final), warnings: found.warnings };
    if (input.length > MAX_RECORD_BYTES) return failed('no record is in the first 64 MiB of the file');
    return { consumed: 0, lines: 0, state: undefined, stop: final || input.length === start ? 'end' : 'pending' };
  }

  private resume(state: State, final: boolean): ScanEnd {
    const { layout, sealed, skipping } = state;
    if (!layout) throw new PenstockError('the file was begun in another format');
    const { cursor } = this.readerFor(layout);
    const { length } = this.input;
    if (sealed !== undefined && cursor.terminatorAt(0) === 0) {
      return cursor.couldBeTerminator(0) ? { consumed: 0, lines: 0, state, stop: 'end' } : overrun(state, sealed);
    }
    const start = skipping ? cursor.lineEnd(0) : 0;
    if (skipping && start === length) return this.skipTo(0, 0, layout, final);
    if (sealed === undefined && !skipping) return this.scanRecords(0, 0, layout, final);
    // The end of the last record is not a blank line.
    if (!final && cursor.isCutLineEnd(start)) return { consumed: start, lines: 0, state, stop: 'pending' };
    return this.scanRecords(start + cursor.terminatorAt(start), 1, layout, final);
  }

  private scanRecords(from: number, firstLine: number, layout: Layout, final: boolean): ScanEnd {
    const { input, table } = this;
    const { bytes, length } = input;
    const reader = this.readerFor(layout);
    this.latestReader = reader;
    const { cursor, read } = reader;
    const delimiter = cursor.delimiter[0];
    const usualEnd = cursor.terminator || this.takesBytes ? -1 : LINE_FEED;
    let state: State = { layout };
    let start = from;
    let line = firstLine;
    table.setState(state);

    while (start < length) {
      if (table.count === table.capacity) return { consumed: start, lines: line, state, stop: 'full' };
      cursor.innerLines = 0;
      reader.refusal = undefined;
      const result = read(input, start, table.count);
      const first = bytes[start];
      const mayBeEmpty =
        first <= SPACE ||
        first === delimiter ||
        (first === cursor.quote && bytes[start + 1] === first) ||
        start === result;
      // The usual case first, in few steps.
      const lineEnd = result >= 0 && bytes[result] === CARRIAGE_RETURN ? result + 1 : result;
      if (result >= 0 && bytes[lineEnd] === usualEnd && !mayBeEmpty && reader.refusal === undefined) {
        this.accept(start, result, line);
        line += cursor.innerLines + 1;
        start = lineEnd + 1;
        continue;
      }
      const isOversized = length - start > MAX_RECORD_BYTES;
      if (result === UNCLOSED && !final && !isOversized) break;
      // Bad quotes cost the line that the record starts on. The lines below are records of their own.
      const end = result < 0 ? cursor.lineEnd(start) : result;
      const innerLines = result < 0 ? 0 : cursor.innerLines;
      if (!final && (end === length ? !isOversized : cursor.isCutLineEnd(end))) break;

      if (result < 0) this.reject(start, end, line, result === UNCLOSED ? UNCLOSED_MESSAGE : STRAY_MESSAGE);
      else if (!mayBeEmpty || !this.skipEmpty(cursor, start, end, line)) this.settle(reader.refusal, start, end, line);

      if (end === length) {
        if (!final) return this.skipTo(start, line + innerLines, layout, final);
        state = { layout, sealed: innerLines };
      }
      line += innerLines + (end < length ? 1 : 0);
      start = end + cursor.terminatorAt(end);
    }
    return { consumed: start, lines: line, state, stop: start < length ? 'pending' : 'end' };
  }

  /** A blank line is no record. A row of empty fields, as spreadsheets save them, is filtered. */
  private skipEmpty(cursor: FieldCursor, start: number, end: number, line: number): boolean {
    const { bytes } = this.input;
    let fields = 1;
    let quoted = 0;
    for (let at = start; at < end; ) {
      if (cursor.isDelimiter(at)) {
        fields++;
        at += cursor.delimiter.length;
      } else if (bytes[at] === SPACE) at++;
      else if (bytes[at] === cursor.quote && bytes[at + 1] === cursor.quote && cursor.isFieldEnd(at + 2)) {
        quoted++;
        at += 2;
      } else return false;
    }
    const isBlank = fields === 1 && quoted === 0 && this.options.skip_empty_lines;
    if (isBlank) this.table.clearRow();
    if (fields === 1) return isBlank;
    if (quoted > 0 && quoted < fields) return false;
    if (this.options.skip_empty_rows) this.table.addFiltered(start, end, line);
    return this.options.skip_empty_rows;
  }

  /** Passes over the input from `start`, but for bytes that may begin a record delimiter. */
  private skipTo(start: number, lines: number, layout: Layout, final: boolean): ScanEnd {
    const kept = final ? 0 : (this.cursorFor(layout.delimiter).terminator?.length ?? 2) - 1;
    const consumed = Math.max(start, this.input.length - kept);
    return { consumed, lines, state: { layout, skipping: true }, stop: final ? 'end' : 'pending' };
  }

  /** In a `padded` file, spaces around fields are dropped unless the pipeline says to keep them. */
  private cursorFor(delimiter: string, padded = false): FieldCursor {
    const { input, options } = this;
    const key = `${padded} ${delimiter}`;
    const cursor =
      this.cursors.get(key) ??
      createCursor(input, delimiter, { ...options, trim_whitespace: options.trim_whitespace ?? padded });
    this.cursors.set(key, cursor);
    return cursor;
  }

  private readerFor(stored: Layout): RecordReader {
    const key = JSON.stringify(stored);
    const known = this.readers.get(key);
    if (known) return known;
    if (this.readers.size >= KEPT_READERS) this.readers.clear();
    // A replaced definition may state a delimiter for a file that was begun with another.
    const delimiter = this.options.field_delimiter ?? stored.delimiter;
    const reader = new RecordReader(
      this.cursorFor(delimiter, stored.padded),
      { ...stored, delimiter },
      this.options,
      this.fields,
      this.table.columns,
    );
    this.readers.set(key, reader);
    return reader;
  }
}
