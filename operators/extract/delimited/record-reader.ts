import type { Field } from '../../../src/core/field.ts';
import { plural } from '../../../src/core/names.ts';
import type { Column } from '../columns/column.ts';
import { generate } from '../columns/generate.ts';
import { Input } from '../columns/input.ts';
import { TypedColumn } from '../columns/typed-column.ts';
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
  private readonly respelled = new Input();

  constructor(
    cursor: FieldCursor,
    layout: Layout,
    options: DelimitedOptions,
    fields: readonly Field[],
    columns: readonly Column[],
  ) {
    this.cursor = cursor;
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
      !options.trim_whitespace &&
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
  finish(input: Input, start: number, from: number, count: number, row: number): number {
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

  /** One step a field: the quick way where it applies, and `readField` where that does not end the field. */
  private compile(isPlain: boolean): RecordReader['read'] {
    const { cursor } = this;
    const delimiter = cursor.delimiter[0];
    const bindings: Record<string, unknown> = { reader: this, cursor };
    const lines = ['const start = at;'];
    const last = Math.max(1, this.destinations.length, Math.min(this.width ?? 0, UNROLLED_FIELDS)) - 1;

    for (let position = 0; position <= last; position++) {
      const destinations = this.destinations[position] ?? [];
      const general = destinations.length > 0 ? `reader.readField(at, ${position}, row)` : 'cursor.next(at)';
      const endsField = position < last ? `bytes[end] === ${delimiter}` : 'cursor.isFieldEnd(end)';
      const [{ column, respell } = { column: undefined, respell: undefined }] = destinations;
      const name = `column${position}`;
      if (column) bindings[name] = column;

      if (!isPlain || destinations.length > 1 || respell) {
        lines.push(`end = ${general};`);
      } else if (column instanceof TypedColumn) {
        lines.push(`end = ${name}.read(bytes, at, row);`, `if (end < 0 || !(${endsField})) end = ${general};`);
      } else {
        const onEmpty = this.options.empty_field_as_null ? `end === at ? ${name}.setNull(row) : ` : '';
        lines.push(
          'end = cursor.candidateEnd(view, at);',
          `if (bytes[at] === ${cursor.quote} || !(${endsField})) end = ${general};`,
          column ? `else ${onEmpty}${name}.store(input, at, end, row);` : '',
        );
      }
      lines.push('if (end < 0) return end;');
      const finish = `return reader.finish(input, start, end, ${position + 1}, row);`;
      if (position === last) lines.push(finish);
      else {
        lines.push(`if (${isPlain ? `bytes[end] !== ${delimiter}` : '!cursor.isDelimiter(end)'}) ${finish}`);
        lines.push(`at = end + ${cursor.delimiter.length};`);
      }
    }
    return generate(lines, bindings);
  }
}
