import type { Field } from '../../../src/core/field.ts';
import { plural } from '../../../src/core/names.ts';
import { BACKSLASHES, CARRIAGE_RETURN, LINE_FEED, QUOTE } from '../columns/bytes.ts';
import type { Column } from '../columns/column.ts';
import { type BoundStep, generate } from '../columns/generate.ts';
import type { Input } from '../columns/input.ts';
import { PresenceColumn } from '../columns/presence-column.ts';
import { candidateEnd, readShortText } from './candidate-end.ts';
import { Destination } from './destination.ts';
import { COMMENT, type FieldCursor } from './field-cursor.ts';
import { fieldStep, type Presence, passingStep, presenceStep } from './field-step.ts';
import { ABSENT, fieldsNeeded, type Layout, positionsOf, takesBytes, WHOLE_RECORD } from './layout.ts';
import type { DelimitedOptions } from './options.ts';
import { Rescue } from './rescue.ts';

/** Delimiters that no fast reader can take for part of a value. */
const PLAIN_DELIMITERS = /^[,;|\t]$/;

/** What the steps give for a record that ends early. The cursor's codes are above it. */
const SHORT = -3;

/** Refusals that are no fault: the line is not a record, or is filtered. */
export const IS_COMMENT = 'the line is a comment';
export const LACKS_PREFIX = 'the line lacks the prefix';

/** Reads the records of files that have one layout. */
export class RecordReader {
  readonly cursor: FieldCursor;
  /** Why the record just read is not usable, where its quotes are right. */
  refusal: string | undefined;
  /** Fills a row, and gives the offset of the record's end, or what the cursor gave for bad quotes. */
  readonly read: (input: Input, at: number, row: number) => number;
  /** The names of the fields that nothing selects. */
  readonly unselected: readonly string[];
  /** The columns that each field of a record goes to, up to the last one selected. */
  private readonly destinations: Destination[][] = [];
  private readonly wholeRecord: Column[] = [];
  private readonly rescues: Rescue[] = [];
  private readonly absent: Column[] = [];
  private readonly presences: Presence[] = [];
  private readonly emptyIsNull: boolean;
  private readonly width: number | undefined;
  private readonly options: DelimitedOptions;
  private readonly nullStrings: readonly Buffer[];
  private shortEnd = 0;
  private shortCount = 0;

  constructor(
    cursor: FieldCursor,
    layout: Layout,
    options: DelimitedOptions,
    fields: readonly Field[],
    columns: readonly Column[],
  ) {
    this.cursor = cursor;
    this.options = options;
    this.emptyIsNull = options.empty_field_as_null || options.empty_field_as_missing;
    this.nullStrings = (options.null_strings ?? []).map((text) => Buffer.from(text));
    const positions = positionsOf(fields, layout.header);
    const mayBeBinary = takesBytes(fields);
    const names = layout.header ?? options.headers ?? [];
    const selected = new Set(positions);
    this.unselected = names.filter((_, position) => !selected.has(position));
    positions.forEach((position, index) => {
      const column = columns[index];
      const { except } = fields[index];
      if (except) this.rescues.push(new Rescue(column, except, names));
      else if (position === ABSENT) this.absent.push(column);
      else if (column instanceof PresenceColumn) this.presences.push({ column, position });
      else if (position === WHOLE_RECORD) this.wholeRecord.push(column);
      else {
        while (this.destinations.length <= position) this.destinations.push([]);
        this.destinations[position].push(new Destination(column, fields[index], layout, options, mayBeBinary));
      }
    });
    const isExact = options.extra_fields === 'reject' && !layout.header;
    const lastSelected = fieldsNeeded(positions) || undefined;
    this.width = options.num_fields ?? options.headers?.length ?? (isExact ? lastSelected : layout.width);
    const isPlain =
      PLAIN_DELIMITERS.test(layout.delimiter) &&
      !cursor.terminator &&
      !cursor.trims &&
      (cursor.escapeWord === 0 || cursor.escapeWord === BACKSLASHES) &&
      this.nullStrings.length === 0 &&
      !fields.some((field) => field.decimalComma && layout.delimiter === ',');
    const read = this.compile(isPlain);
    this.read = options.comment_char || options.line_prefix ? this.afterPrefix(read) : read;
  }

  /** Reads any field, however it is written. */
  readField(at: number, position: number, row: number): number {
    const { cursor } = this;
    const fieldEnd = cursor.next(at);
    if (fieldEnd < 0) return fieldEnd;
    const isNull = this.isNullText();
    for (const destination of this.destinations[position]) {
      if (isNull) destination.column.setNull(row);
      else this.refusal = destination.store(cursor, row) ?? this.refusal;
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
    const { missing_fields_as_null: mayBeShort, extra_fields: extra } = this.options;
    const least = width ?? destinations.length;
    const counted = extra === 'reject' ? fields : filled;
    const isLong = extra !== 'ignore' && width !== undefined && counted > width && counted > destinations.length;
    if (isLong || (fields < least && !mayBeShort))
      this.refusal = `the record has ${plural(fields, 'field')}, and ${least} ${least === 1 ? 'is' : 'are'} expected`;
    for (const { column, position } of this.presences) if (position >= count) column.setNull(row);
    for (let position = count; position < destinations.length; position++) {
      for (const { column } of destinations[position]) column.setNull(row);
    }
    for (const column of this.absent) column.setNull(row);
    for (const column of this.wholeRecord) column.store(input, start, at, row);
    if (this.rescues.length > 0) this.rescue(start, row);
    return at;
  }

  /** Goes over a sound record again, without counting its lines twice. */
  private rescue(start: number, row: number): void {
    const { cursor } = this;
    const { innerLines } = cursor;
    for (const rescue of this.rescues) {
      for (let at = cursor.next(start), position = 0; ; at = cursor.next(at + cursor.delimiter.length), position++) {
        if (rescue.wants(position) && !this.isNullText()) rescue.add(position, cursor.text());
        if (!cursor.isDelimiter(at)) break;
      }
      rescue.store(row);
    }
    cursor.innerLines = innerLines;
  }

  private isNullText(): boolean {
    const { cursor, options } = this;
    const { source, start, end, isQuoted } = cursor;
    if (start === end) return isQuoted ? options.quoted_empty_field_as_null : this.emptyIsNull;
    if (source !== cursor.input) return cursor.isNullMark;
    if (isQuoted && !options.quoted_null_strings) return false;
    for (const text of this.nullStrings) {
      if (text.length === end - start && text.compare(source.bytes, start, end) === 0) return true;
    }
    return false;
  }

  private afterPrefix(read: RecordReader['read']): RecordReader['read'] {
    return (input, start, row) => {
      const first = this.cursor.fieldsStart(start);
      if (first >= 0) return read(input, first, row);
      this.refusal = first === COMMENT ? IS_COMMENT : LACKS_PREFIX;
      return this.cursor.lineEnd(start);
    };
  }

  private compile(isPlain: boolean): RecordReader['read'] {
    const { cursor, emptyIsNull, presences } = this;
    const bindings = { reader: this, cursor, candidateEnd, readShortText };
    const { escape_char, empty_field_as_missing: emptyIsMissing } = this.options;
    const hasPlainQuotes = cursor.quote === QUOTE && (!escape_char || cursor.escapeWord !== 0);
    const context = { cursor, isPlain, hasPlainQuotes, emptyIsNull, emptyIsMissing, bindings };
    const used = Math.max(1, this.destinations.length, fieldsNeeded(presences.map(({ position }) => position)));
    const count = Math.max(used, this.width ?? 0);
    const isPassed = (position: number): boolean =>
      position < count - 1 &&
      !this.destinations[position]?.length &&
      presences.every((each) => each.position !== position);
    const steps: BoundStep[] = [];
    for (let position = 0; position < count; position++) {
      const first = position;
      if (position >= used) position = Math.max(position, count - 2);
      while (isPassed(position) && isPassed(position + 1)) position++;
      const { lines, values } =
        position > first
          ? passingStep(context, first, position)
          : fieldStep(context, this.destinations[position] ?? [], position, position === count - 1);
      steps.push({ lines: [...presenceStep(context, presences, position), ...lines], values });
    }
    const readFields = generate(steps, bindings);
    const isComplete = isPlain && this.absent.length + this.wholeRecord.length + this.rescues.length === 0;
    return (input, start, row) => {
      const end = readFields(input, start, row);
      if (end === SHORT) return this.finish(input, start, this.shortEnd, this.shortCount, row);
      return end < 0 || (isComplete && (input.bytes[end] === LINE_FEED || input.bytes[end] === CARRIAGE_RETURN))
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
}
