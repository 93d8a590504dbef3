import { isAscii } from 'node:buffer';
import type { Field } from '../../../src/core/field.ts';
import { MAX_RECORD_BYTES } from '../../../src/core/format.ts';
import { CARRIAGE_RETURN, firstFlaggedByte, HIGH_BITS, LINE_END_LIMITS, LINE_FEED, SPACE } from '../columns/bytes.ts';
import type { Input } from '../columns/input.ts';
import { overrun, type ScanEnd, TextScanner } from '../columns/text-scanner.ts';
import { LineReader } from './line-reader.ts';
import type { FixedOptions } from './options.ts';

type State = {
  /** The lines still to be skipped at the top. */
  readonly headerLines?: number;
  /** The line under way has been dealt with: it was too long, or it was taken as complete when the file fell quiet. */
  readonly taken?: 'oversized' | 'complete';
};

/** DOS programs end a file with it. */
const END_OF_FILE_MARK = 0x1a;

/** Reads `FORMAT fixed`: a record a line. */
export class LineScanner extends TextScanner<State> {
  private readonly headerLines: number;
  private readonly reader: LineReader;

  constructor(options: FixedOptions, fields: readonly Field[]) {
    super(fields);
    this.headerLines = options.num_header_lines;
    this.reader = new LineReader(options, fields, this.table.columns);
  }

  protected readMessage(start: number, end: number): void {
    const { input } = this;
    const lineEnd = endOfLine(input, start);
    if (afterLineEnd(input.bytes, lineEnd) < end)
      this.reject(start, end, 0, 'a message holds one record, and this one has more lines');
    else this.readLine(start, lineEnd, 0, false);
  }

  protected scanFrom(from: number, state: State | undefined, final: boolean): ScanEnd {
    const { input, table } = this;
    const { bytes, length } = input;
    const isAllAscii = isAscii(bytes.subarray(from, length));
    let { headerLines = 0, taken }: State = state ?? { headerLines: this.headerLines };
    let start = from;
    let line = 0;
    const ending = (stop: ScanEnd['stop']): ScanEnd => {
      const next = { ...(headerLines > 0 && { headerLines }), ...(taken && { taken }) };
      return { consumed: start, lines: line, state: start === 0 ? state : next, stop };
    };
    if (state?.taken === 'complete' && endOfLine(input, 0) > 0) return overrun(state, 0);
    table.setState({});

    while (start < length) {
      if (table.count === table.capacity) return ending('full');
      const end = endOfLine(input, start);
      // A CR may be half of a line's end.
      const isOpen = end === length || (!final && end === length - 1 && bytes[end] === CARRIAGE_RETURN);
      if (isOpen && !final && !taken && end - start <= MAX_RECORD_BYTES) return ending('pending');
      if (!taken && headerLines > 0) headerLines--;
      else if (!taken && !isBlank(bytes, start, end)) this.readLine(start, end, line, isAllAscii);
      if (isOpen) {
        taken ??= end - start > MAX_RECORD_BYTES ? 'oversized' : 'complete';
        start = end;
        return ending(final ? 'end' : 'pending');
      }
      taken = undefined;
      start = afterLineEnd(bytes, end);
      line++;
    }
    return ending('end');
  }

  private readLine(start: number, end: number, line: number, isAllAscii: boolean): void {
    const { reader } = this;
    if (reader.read(this.input, start, end, this.table.count, isAllAscii)) this.accept(start, end, line);
    else this.reject(start, end, line, reader.refusal);
  }
}

/** Looks at four bytes at a time for one that is low enough to end a line. */
function endOfLine({ bytes, view, length }: Input, start: number): number {
  for (let at = start; at < length; ) {
    const word = view.getInt32(at, true);
    const flags = (word - LINE_END_LIMITS) & ~word & HIGH_BITS;
    if (flags === 0) at += 4;
    else {
      at += firstFlaggedByte(flags);
      if (bytes[at] === LINE_FEED || bytes[at] === CARRIAGE_RETURN) return Math.min(at, length);
      at++;
    }
  }
  return length;
}

function afterLineEnd(bytes: Buffer, end: number): number {
  return bytes[end] === CARRIAGE_RETURN && bytes[end + 1] === LINE_FEED ? end + 2 : end + 1;
}

function isBlank(bytes: Buffer, start: number, end: number): boolean {
  let at = start;
  while (at < end && bytes[at] === SPACE) at++;
  return at === end || (end - start === 1 && bytes[start] === END_OF_FILE_MARK);
}
