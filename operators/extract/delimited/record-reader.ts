import type { Field } from '../../../src/core/field.ts';
import { plural } from '../../../src/core/names.ts';
import { WORDS_PER_SLOT } from '../../../src/core/text-slot.ts';
import { LINE_FEED } from '../columns/bytes.ts';
import type { Column } from '../columns/column.ts';
import { generate, type Step } from '../columns/generate.ts';
import { Input } from '../columns/input.ts';
import { TextColumn } from '../columns/text-column.ts';
import { TypedColumn } from '../columns/typed-column.ts';
import { candidateEnd, readShortText } from './candidate-end.ts';
import { respelling } from './conventions.ts';
import type { FieldCursor } from './field-cursor.ts';
import { ABSENT, type Layout, positionsOf, WHOLE_RECORD } from './layout.ts';
import type { DelimitedOptions } from './options.ts';

interface Destination {
  readonly column: Column;
  readonly respell: ((text: string) => string) | undefined;
}

/** Delimiters that no fast reader can take for part of a value. */
const PLAIN_DELIMITERS = /^[,;|\t]$/;

/** Fields past the last selected one get steps of their own up to here, and a loop beyond. */
const UNROLLED_FIELDS = 128;
/** What the steps give for a record that ends early. The cursor's codes are above it. */
const SHORT = -3;

/** Reads the records of files that have one layout. */
export class RecordReader {
  readonly cursor: FieldCursor;
  /** Why the record just read is not usable, where its quotes are right. */
  refusal: string | undefined;
  /** Fills a row, and gives the offset of the record's end, or what the cursor gave for bad quotes. */
  readonly read: (input: Input, at: number, row: number) => number;
  /** The columns that each field of a record goes to, up to the last one selected. */
  private readonly destinations: Destination[][] = [];
  private readonly wholeRecord: Column[] = [];
  private readonly absent: Column[] = [];
  private readonly width: number | undefined;
  private readonly options: DelimitedOptions;
  private readonly nullStrings: readonly Buffer[];
  private shortEnd = 0;
  private shortCount = 0;
  private readonly respelled = new Input();

  constructor(
    cursor: FieldCursor,
    layout: Layout,
    options: DelimitedOptions,
    fields: readonly Field[],
    columns: readonly Column[],
  ) {
    this.cursor = layout.padded ? cursor.trimming() : cursor;
    this.options = options;
    this.width = options.num_fields ?? layout.width;
    this.nullStrings = (options.null_strings ?? []).map((text) => Buffer.from(text));
    positionsOf(fields, layout.header).forEach((position, index) => {
      const column = columns[index];
      if (position === WHOLE_RECORD) this.wholeRecord.push(column);
      else if (position === ABSENT) this.absent.push(column);
      else {
        while (this.destinations.length <= position) this.destinations.push([]);
        this.destinations[position].push({ column, respell: respelling(fields[index], layout) });
      }
    });
    const isPlain =
      PLAIN_DELIMITERS.test(layout.delimiter) &&
      !cursor.terminator &&
      !this.cursor.trims &&
      this.nullStrings.length === 0 &&
      !fields.some((field) => field.decimalComma && layout.delimiter === ',');
    this.read = this.compile(isPlain);
  }

  /** Reads any field, however it is written. */
  readField(at: number, position: number, row: number): number {
    const { cursor } = this;
    const fieldEnd = cursor.next(at);
    if (fieldEnd < 0) return fieldEnd;
    const isNull = !cursor.isQuoted && this.isNullText();
    for (const { column, respell } of this.destinations[position]) {
      if (isNull || (cursor.start === cursor.end && column instanceof TypedColumn)) column.setNull(row);
      else if (respell) column.store(this.respelled.loadText(respell(cursor.text())), 0, this.respelled.length, row);
      else column.store(cursor.source, cursor.start, cursor.end, row);
    }
    return fieldEnd;
  }

  /** Ends a record whose first `count` fields have been read up to `from`. */
  private finish(input: Input, start: number, from: number, count: number, row: number): number {
    const { cursor, destinations, width } = this;
    let at = from;
    let fields = count;
    let filled = count;
    while (at >= 0 && cursor.isDelimiter(at)) {
      at = cursor.next(at + cursor.delimiter.length);
      fields++;
      if (cursor.end > cursor.start) filled = fields;
    }
    if (at < 0) return at;
    const least = width ?? destinations.length;
    if (fields < least && !this.options.missing_fields_as_null) {
      this.refusal = `the record has ${plural(fields, 'field')}, and ${least} are expected`;
    } else if (width !== undefined && filled > width && filled > destinations.length) {
      this.refusal = `the record has ${plural(fields, 'field')}, and ${width} are expected`;
    }
    for (let position = count; position < destinations.length; position++) {
      for (const { column } of destinations[position]) column.setNull(row);
    }
    for (const column of this.absent) column.setNull(row);
    for (const column of this.wholeRecord) column.store(input, start, at, row);
    return at;
  }

  private isNullText(): boolean {
    const { source, start, end } = this.cursor;
    if (start === end) return this.options.empty_field_as_null;
    for (const text of this.nullStrings) {
      if (text.length === end - start && text.compare(source.bytes, start, end) === 0) return true;
    }
    return false;
  }

  private compile(isPlain: boolean): RecordReader['read'] {
    const bindings: Record<string, unknown> = { reader: this, cursor: this.cursor, candidateEnd, readShortText };
    const count = Math.max(1, this.destinations.length, Math.min(this.width ?? 0, UNROLLED_FIELDS));
    const steps = Array.from({ length: count }, (_, position) =>
      this.stepFor(position, position === count - 1, isPlain, bindings),
    );
    const readFields = generate(steps, bindings);
    const isComplete = isPlain && this.absent.length + this.wholeRecord.length === 0 && count >= (this.width ?? 0);
    return (input, start, row) => {
      const end = readFields(input, start, row);
      if (end === SHORT) return this.finish(input, start, this.shortEnd, this.shortCount, row);
      return end < 0 || (isComplete && input.bytes[end] === LINE_FEED)
        ? end
        : this.finish(input, start, end, count, row);
    };
  }

  /** Notes that the record ends at `end` after `count` fields, fewer than there are steps. */
  endShort(end: number, count: number): number {
    this.shortEnd = end;
    this.shortCount = count;
    return end < 0 ? end : SHORT;
  }

  /** Reads a field the quick way where that applies and reaches the field's end, and else the general way. */
  private stepFor(position: number, isLast: boolean, isPlain: boolean, bindings: Record<string, unknown>): Step {
    const { cursor } = this;
    const destinations = this.destinations[position] ?? [];
    const [first] = destinations as (Destination | undefined)[];
    const column = `column${position}`;
    if (first) bindings[column] = first.column;
    const general = `end = ${first ? `reader.readField(at, ${position}, row)` : 'cursor.next(at)'};`;
    const isDelimiter = isPlain ? `bytes[end] === ${cursor.delimiter[0]}` : 'cursor.isDelimiter(end)';
    const endsField = isLast ? `(bytes[end] === ${LINE_FEED} || cursor.isFieldEnd(end))` : isDelimiter;
    const slowly = isLast
      ? general
      : `{ ${general} if (end < 0 || !(${isDelimiter})) return reader.endShort(end, ${position + 1}); }`;
    const moveOn = isLast ? 'at = end;' : `at = end + ${cursor.delimiter.length};`;

    if (!isPlain || destinations.length > 1 || first?.respell) return [slowly, moveOn];
    if (first?.column instanceof TypedColumn)
      return [`end = ${column}.read(bytes, at, row);`, `if (end < 0 || !(${endsField})) ${slowly}`, moveOn];
    const onEmpty = this.options.empty_field_as_null ? `end === at ? ${column}.setNull(row) : ` : '';
    const anyText = [
      `end = candidateEnd(view, at, ${cursor.delimiterWord}, 0);`,
      `if (bytes[at] === ${cursor.quote} || !(${endsField})) ${slowly}`,
      first ? `else ${onEmpty}${column}.store(input, at, end, row);` : '',
    ];
    if (!(first?.column instanceof TextColumn) || !onEmpty) return [...anyText, moveOn];
    const { slotBase, stateBase } = first.column;
    return [
      `end = readShortText(view, at, ${cursor.delimiterWord}, ${slotBase} + row * ${WORDS_PER_SLOT}, ${stateBase} + row);`,
      `if (end < 0 || bytes[at] === ${cursor.quote} || !(${endsField})) {`,
      ...anyText,
      '}',
      moveOn,
    ];
  }
}
