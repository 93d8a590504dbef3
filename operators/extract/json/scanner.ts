import type { Field } from '../../../src/core/field.ts';
import { MAX_RECORD_BYTES } from '../../../src/core/format.ts';
import { CARRIAGE_RETURN, CLOSE_BRACKET, COMMA, LINE_FEED, OPEN_BRACE, OPEN_BRACKET, SPACE } from '../columns/bytes.ts';
import { rowsPerScan } from '../columns/nested-column.ts';
import { overrun, type ScanEnd, TextScanner } from '../columns/text-scanner.ts';
import { continuesRecord, type Debris, findDebrisEnd, startDebris } from './debris.ts';
import type { JsonOptions } from './options.ts';
import { Selection } from './selection.ts';
import { type ShapeReader, shapeOf } from './shape.ts';
import { BROKEN, isBlank, Syntax } from './syntax.ts';
import { ValueReader } from './value-reader.ts';

/** `lines`: values one after another. `inside` and `after`: the array that the file starts with. */
type Framing = 'lines' | 'inside' | 'after';

type State = {
  readonly framing: Framing;
  /** The array was found unclosed at the end of the file, and that was reported. */
  readonly reportedOpen?: true;
  /** The last record, which began `lines` back, ran to the end of the file. A broken one has its indent. */
  readonly sealed?: { readonly lines: number; readonly indent?: number };
  /** The rest of an oversized record is being passed over. */
  readonly skipping?: Debris;
};

/** A shape is learnt after this many records in a row that the present one did not fit. */
const MISSES_BEFORE_LEARNING = 16;
const KEPT_SHAPES = 16;

export class JsonScanner extends TextScanner<State> {
  private readonly syntax = new Syntax(this.input);
  private readonly values: ValueReader;
  private readonly root: Selection;
  private readonly unwrapsArray: boolean;
  private readonly mostRows: number;
  private readonly shapes = new Map<string, ShapeReader>();
  private readShape: ShapeReader | undefined;
  private unselectedByShape: readonly string[] = [];
  /** False once this scan has met a record of the shape that is not a line to itself. */
  private isPlainLines = true;
  private misses = 0;
  private patience = MISSES_BEFORE_LEARNING;

  constructor(options: JsonOptions, fields: readonly Field[]) {
    super(fields);
    this.values = new ValueReader(this.syntax, options.values_as_strings);
    this.root = Selection.of(fields, this.table.columns);
    this.unwrapsArray = options.unwrap_array ?? this.root.indexed.size === 0;
    this.mostRows = rowsPerScan(this.table.capacity, fields);
  }

  override get capacity(): number {
    return this.mostRows;
  }

  protected scanFrom(start: number, state: State | undefined, final: boolean): ScanEnd {
    const { bytes, length } = this.input;
    const first = this.syntax.skipBlanks(start);
    if (first === length && length > MAX_RECORD_BYTES)
      return { consumed: length, lines: this.lineFeeds(0, length), state, stop: 'end' };
    if (first === length && (!state || state.sealed)) return { consumed: 0, lines: 0, state, stop: 'end' };
    if (!state?.framing) {
      return this.scanRecords(
        start,
        { framing: this.unwrapsArray && bytes[first] === OPEN_BRACKET ? 'after' : 'lines' },
        final,
      );
    }
    const { sealed, skipping, ...plain } = state;
    if (sealed) {
      const lineStart = bytes.subarray(0, first).lastIndexOf(LINE_FEED) + 1;
      const goesOn =
        sealed.indent === undefined
          ? first === 0 && bytes[0] !== COMMA && bytes[0] !== CLOSE_BRACKET
          : lineStart === 0 || continuesRecord(bytes[first], first - lineStart, sealed.indent);
      if (goesOn) return overrun(state, sealed.lines);
    }
    if (!skipping) return this.scanRecords(0, plain, final);
    const { at, rest } = findDebrisEnd(this.input, 0, skipping, state.framing === 'inside', final);
    if (!rest) return this.scanRecords(at, plain, final, this.lineFeeds(0, at));
    return { consumed: at, lines: this.lineFeeds(0, at), state: { ...plain, skipping: rest }, stop: 'end' };
  }

  protected readMessage(start: number, end: number): void {
    const { syntax, values } = this;
    const first = syntax.skipBlanks(start);
    const valueEnd = this.readRecord(first, false);
    if (valueEnd < 0) {
      const problem = first === end ? 'the message is empty' : this.syntaxProblem(start, end);
      this.reject(start, end, 0, `not valid JSON: ${problem}`);
    } else if (valueEnd < end && syntax.skipBlanks(valueEnd) < end)
      this.reject(start, end, 0, 'a message holds one JSON value, and this one has more text after it');
    else if (values.refusal === undefined) this.accept(start, end, 0);
    else this.reject(start, end, 0, values.refusal);
  }

  protected override takeUnselected(): readonly string[] {
    // The scan that the shape was learnt in may have been thrown away.
    if (this.misses === 0) for (const key of this.unselectedByShape) this.root.passOver(key);
    return this.root.takeUnselected();
  }

  private syntaxProblem(start: number, end: number): string {
    const { brokenAt, reason } = this.syntax;
    return brokenAt >= end
      ? 'the record ends before it is complete'
      : `${reason} at byte ${brokenAt - start + 1} of the record`;
  }

  private scanRecords(from: number, initial: State, final: boolean, firstLine = 0): ScanEnd {
    const { input, table, syntax, values } = this;
    const { bytes, length } = input;
    let state = initial;
    let line = firstLine;
    /** The last place that a scan can resume from. A record's indent is part of it. */
    let start = from;
    let at = from;
    this.isPlainLines = true;
    table.setState(state);

    while (at < length) {
      if (at === start && this.readShape && this.misses < MISSES_BEFORE_LEARNING) {
        const { count } = table;
        start = at = this.scanShapedLines(at, line, this.readShape);
        line += table.count - count;
        if (at === length) break;
      }
      const byte = bytes[at];
      const inArray = state.framing === 'inside';
      if ((byte <= SPACE && isBlank(byte)) || (inArray && byte === COMMA)) {
        at++;
        if (byte === LINE_FEED) line++;
        if (byte === LINE_FEED || byte === COMMA) start = at;
        continue;
      }
      if (inArray ? byte === CLOSE_BRACKET : byte === OPEN_BRACKET && state.framing === 'after') {
        state = { framing: inArray ? 'after' : 'inside' };
        table.setState(state);
        start = ++at;
        continue;
      }
      if (table.count === this.mostRows) return { consumed: start, lines: line, state, stop: 'full' };

      const end = this.readRecord(at, inArray);
      const isScalarAtEnd = end === length && byte !== OPEN_BRACE && byte !== OPEN_BRACKET;
      const mayWait = !final && length - start <= MAX_RECORD_BYTES;
      if (mayWait && (isScalarAtEnd || (end < 0 && syntax.brokenAt >= length)))
        return { consumed: start, lines: line, state, stop: 'pending' };

      if (end >= 0) {
        if (values.refusal === undefined) this.accept(start, end, line);
        else this.reject(start, end, line, values.refusal);
        line += syntax.lines;
        if (isScalarAtEnd) state = { ...state, sealed: { lines: 0 } };
        start = at = end;
        continue;
      }

      const debris = findDebrisEnd(input, at, startDebris(at - start), inArray, final);
      if (debris.rest && mayWait) return { consumed: start, lines: line, state, stop: 'pending' };
      this.reject(start, debris.at, line, `not valid JSON: ${this.syntaxProblem(at, debris.at)}`);
      const lines = this.lineFeeds(at, debris.at);
      line += lines;
      if (debris.rest && !final)
        return { consumed: debris.at, lines: line, state: { ...state, skipping: debris.rest }, stop: 'end' };
      if (debris.rest) {
        const sealed = { lines, indent: at - start };
        return { consumed: debris.at, lines: line, state: { ...state, reportedOpen: true, sealed }, stop: 'end' };
      }
      start = at = debris.at;
    }

    if (state.framing !== 'inside' || state.reportedOpen) return { consumed: start, lines: line, state, stop: 'end' };
    if (!final) return { consumed: start, lines: line, state, stop: 'pending' };
    if (table.count === this.mostRows) return { consumed: start, lines: line, state, stop: 'full' };
    this.reject(start, start, line, 'not valid JSON: the file ends inside its array, so it may be cut short');
    return { consumed: start, lines: line, state: { ...state, reportedOpen: true }, stop: 'end' };
  }

  /** The usual case in a loop of its own, small enough to be compiled early: one record of the shape a line. */
  private scanShapedLines(from: number, firstLine: number, readShape: ShapeReader): number {
    const { input, table, syntax, values } = this;
    const { bytes } = input;
    let at = from;
    syntax.lines = 0;
    values.refusal = undefined;
    for (let line = firstLine; table.count < this.mostRows && this.isPlainLines; line++) {
      const end = readShape(input, at, table.count);
      if (end < 0) break;
      const lineEnd = bytes[end] === CARRIAGE_RETURN ? end + 1 : end;
      if (bytes[lineEnd] !== LINE_FEED || syntax.lines > 0 || values.refusal !== undefined) {
        this.isPlainLines = values.refusal !== undefined || end === input.length;
        break;
      }
      this.accept(at, end, line);
      this.misses = 0;
      at = lineEnd + 1;
    }
    return at;
  }

  private readRecord(at: number, inArray: boolean): number {
    const { input, syntax, values, root } = this;
    const row = this.table.count;
    syntax.lines = 0;
    values.refusal = undefined;
    const shapedEnd = this.readShape ? this.readShape(input, at, row) : BROKEN;
    if (shapedEnd >= 0) {
      this.misses = 0;
      return shapedEnd;
    }

    syntax.lines = 0;
    values.refusal = undefined;
    const end = values.read(root, at, 0, row);
    if (end < 0) return end;
    const first = input.bytes[at];
    if (first !== OPEN_BRACE && first !== OPEN_BRACKET && !this.endsScalar(end, inArray)) {
      return syntax.fail(end, 'a value is followed by other text');
    }
    if (root.rescues.length > 0) values.rescue(root, at, row);
    const fits = first === OPEN_BRACE ? root.named.length > 0 : first === OPEN_BRACKET && root.indexed.size > 0;
    if (root.hasChildren && !fits)
      values.refusal = `the record is not a JSON ${root.named.length > 0 ? 'object' : 'array'}`;
    if (values.refusal === undefined && ++this.misses >= this.patience) this.learn(at);
    return end;
  }

  /** A line of prose may start with a number or a quoted word. A record of one scalar stands alone. */
  private endsScalar(end: number, inArray: boolean): boolean {
    const { bytes, length } = this.input;
    const next = bytes[end];
    if (end === length || (inArray && (next === COMMA || next === CLOSE_BRACKET))) return true;
    if (inArray || !this.root.hasChildren) return isBlank(next);
    let at = end;
    while (bytes[at] !== LINE_FEED && isBlank(bytes[at])) at++;
    return bytes[at] === LINE_FEED;
  }

  private learn(at: number): void {
    const { syntax, shapes } = this;
    const { lines } = syntax;
    const shape = shapeOf(syntax, this.values, this.root, at);
    syntax.lines = lines;
    this.misses = 0;
    // Where records have no usual shape, learning becomes ever rarer.
    this.patience = Math.min(this.patience * 2, 2 ** 16);
    if (!shape) return;
    if (shapes.size >= KEPT_SHAPES) shapes.clear();
    this.readShape = shapes.get(shape.signature) ?? shape.compile();
    this.unselectedByShape = shape.unselected;
    shapes.set(shape.signature, this.readShape);
  }

  private lineFeeds(start: number, end: number): number {
    const { bytes } = this.input;
    let count = 0;
    for (let at = start; at < end; at++) if (bytes[at] === LINE_FEED) count++;
    return count;
  }
}
