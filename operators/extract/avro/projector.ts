import { type ColumnType, isNested, isNumeric, type TypeOfKind } from '../../../src/core/column-type.ts';
import type { Path } from '../../../src/core/field.ts';
import { CLOSE_BRACE, CLOSE_BRACKET, COMMA, OPEN_BRACE, OPEN_BRACKET, POINT } from '../columns/bytes.ts';
import type { Input } from '../columns/input.ts';
import { Unreadable } from '../json/children.ts';
import type { Cursor } from './cursor.ts';
import { type Output, TEXT_ESCAPES } from './output.ts';
import { elementsOf, entriesOf, membersOf, type Place } from './places.ts';
import { branchOf, isBinary, type Schema } from './schema.ts';
import { isQuoted, labelOf, TextWriter } from './text-writer.ts';

const NO_PATH: Path = [];
const SHOWN_BYTES = 80;

/** Reads the value at the cursor, and writes what a field of some type takes of it. JSON's rules apply. */
export class Projector {
  /** DECIMAL_SEPARATOR is about strings, so a number is respelled to suit it. */
  hasDecimalComma = false;
  private readonly cursor: Cursor;
  private readonly output: Output;
  private readonly writer: TextWriter;

  constructor(input: Input, cursor: Cursor, output: Output) {
    this.cursor = cursor;
    this.output = output;
    this.writer = new TextWriter(input, cursor, output);
  }

  /** The text of a value that is not null, for a type that is not nested. */
  scalar(schema: Schema, type: ColumnType): void {
    const { cursor, output, writer } = this;
    const start = output.length;
    if (type.kind === 'json') writer.json(schema);
    else if (type.kind === 'blob' && isBinary(schema)) output.copy(cursor.bytes, cursor.pass(schema.size), cursor.at);
    else writer.text(schema);
    if (!this.hasDecimalComma || !isNumeric(type) || isQuoted(schema)) return;
    const point = output.bytes.subarray(start, output.length).indexOf(POINT);
    if (point >= 0) output.bytes[start + point] = COMMA;
  }

  /** Follows `path`, and writes JSON in the shape of `type` whose leaves are all strings. */
  nested(declared: Schema, path: Path, type: ColumnType): void {
    const { cursor, output } = this;
    const schema = branchOf(declared, cursor);
    const step = path.at(0);
    const rest = path.length > 1 ? path.slice(1) : NO_PATH;
    if (schema.kind === 'null') output.ascii('null');
    else if (step?.kind === 'name') this.visit(membersOf(schema, cursor)(step.name), rest, type);
    else if (step?.kind === 'index')
      this.visit(elementsOf(schema, cursor, (index) => index === step.index).get(step.index), rest, type);
    else if (!isNested(type)) {
      const start = output.openString();
      this.scalar(schema, type);
      output.closeString(start, TEXT_ESCAPES);
    } else if (type.kind === 'list') this.list(schema, rest, type.element);
    else this.object(schema, type);
  }

  private list(schema: Schema, path: Path, element: ColumnType): void {
    const { output } = this;
    if (schema.kind !== 'array') throw this.misfit(schema, 'an array');
    output.byte(OPEN_BRACKET);
    this.cursor.eachItem((index) => {
      if (index > 0) output.byte(COMMA);
      this.nested(schema.items, path, element);
    });
    output.byte(CLOSE_BRACKET);
  }

  private object(schema: Schema, type: TypeOfKind<'struct' | 'map'>): void {
    const { cursor, output } = this;
    if (schema.kind !== 'record' && schema.kind !== 'map') throw this.misfit(schema, 'an object');
    output.byte(OPEN_BRACE);
    const start = output.length;
    const add = (label: Buffer, place: Place | undefined, member: ColumnType): void => {
      if (output.length > start) output.byte(COMMA);
      output.copy(label);
      this.visit(place, NO_PATH, member);
    };
    if (type.kind === 'struct') {
      const find = membersOf(schema, cursor);
      for (const field of type.fields) add(labelOf(field), find(field.name), field.type);
    } else {
      for (const [key, place] of entriesOf(schema, cursor))
        add(Buffer.from(`${JSON.stringify(key)}:`), place, type.value);
    }
    output.byte(CLOSE_BRACE);
  }

  private visit(place: Place | undefined, path: Path, type: ColumnType): void {
    const { cursor } = this;
    const { at } = cursor;
    if (place) {
      cursor.at = place.start;
      this.nested(place.schema, path, type);
    } else this.output.ascii('null');
    cursor.at = at;
  }

  private misfit(schema: Schema, expected: string): Unreadable {
    const { output } = this;
    output.clear();
    this.writer.json(schema);
    return new Unreadable(`${output.text(0, Math.min(output.length, SHOWN_BYTES))} is not ${expected}`);
  }
}
