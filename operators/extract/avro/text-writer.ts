import { CLOSE_BRACE, CLOSE_BRACKET, COLON, COMMA, MINUS, OPEN_BRACE, OPEN_BRACKET } from '../columns/bytes.ts';
import type { Input } from '../columns/input.ts';
import { Output } from '../columns/output.ts';
import { Unreadable } from '../json/children.ts';
import { type Cursor, deeper } from './cursor.ts';
import { bigDecimalText, decimalText, durationText, uuidText } from './logical.ts';
import { latestLong } from './long.ts';
import { branchOf, type Member, type Schema, STRING } from './schema.ts';
import { writeDay, writeTime } from './times.ts';
import { isText } from './utf8.ts';

export const BAD_STRING = 'a string is not valid UTF-8';
const BAD_BYTES = "a bytes value is not UTF-8. Load it into a BLOB, or state BYTES_AS 'hex'";

const UNQUOTED = new Set(['null', 'boolean', 'long', 'float', 'decimal', 'big-decimal', 'record', 'array', 'map']);

export const isQuoted = ({ kind }: Schema): boolean => !UNQUOTED.has(kind);

const floatText = (value: number): string => (Object.is(value, -0) ? '-0' : String(value));

const labels = new WeakMap<object, Buffer>();

/** A member's name as a JSON key, with its colon. */
export function labelOf(member: Pick<Member, 'name'>): Buffer {
  let label = labels.get(member);
  if (!label) {
    label = Buffer.from(`${JSON.stringify(member.name)}:`);
    labels.set(member, label);
  }
  return label;
}

/** Reads the value at the cursor, and writes it with all its digits. What has no exact text throws `Unreadable`. */
export class TextWriter {
  readonly cursor: Cursor;
  readonly output = new Output();
  readonly input: Input;

  constructor(input: Input, cursor: Cursor) {
    this.input = input;
    this.cursor = cursor;
  }

  /** A scalar with no quotes, and anything else as JSON. */
  text(schema: Schema): void {
    const { cursor, output } = this;
    if (schema.kind === 'string' || schema.kind === 'bytes') {
      const start = cursor.pass(schema.size);
      if (!isText(this.input, start, cursor.at)) throw new Unreadable(schema.kind === 'bytes' ? BAD_BYTES : BAD_STRING);
      output.copy(cursor.bytes, start, cursor.at);
    } else if (schema.kind === 'long') this.long();
    else if (schema.kind === 'date') writeDay(output, cursor.number());
    else if (schema.kind === 'time' || schema.kind === 'timestamp') writeTime(output, cursor, schema);
    else if (schema.kind === 'enum') output.copy(cursor.choose(schema.symbols));
    else if (schema.kind === 'record' || schema.kind === 'array' || schema.kind === 'map') this.json(schema);
    else output.ascii(this.spell(schema));
  }

  json(declared: Schema, depth = 0): void {
    const { cursor, output } = this;
    const schema = branchOf(declared, cursor);
    if (schema.kind === 'record') {
      this.record(schema.members, deeper(depth));
    } else if (schema.kind === 'array' || schema.kind === 'map') {
      this.items(schema.items, schema.kind === 'map', deeper(depth));
    } else if (schema.kind === 'float') {
      const value = cursor.float(schema.size);
      output.ascii(Number.isFinite(value) ? floatText(value) : `"${value}"`);
    } else if (isQuoted(schema)) {
      const start = output.openString();
      this.text(schema);
      output.closeString(start);
    } else this.text(schema);
  }

  private record(members: readonly Member[], depth: number): void {
    const { output } = this;
    output.byte(OPEN_BRACE);
    for (const member of members) {
      if (member !== members[0]) output.byte(COMMA);
      output.copy(labelOf(member));
      this.json(member.schema, depth);
    }
    output.byte(CLOSE_BRACE);
  }

  private items(items: Schema, hasKeys: boolean, depth: number): void {
    const { output } = this;
    output.byte(hasKeys ? OPEN_BRACE : OPEN_BRACKET);
    this.cursor.eachItem(!hasKeys && items.size === 0, (index) => {
      if (index > 0) output.byte(COMMA);
      if (hasKeys) {
        this.json(STRING);
        output.byte(COLON);
      }
      this.json(items, depth);
    });
    output.byte(hasKeys ? CLOSE_BRACE : CLOSE_BRACKET);
  }

  private long(): void {
    const { output } = this;
    const value = this.cursor.number();
    if (!Number.isSafeInteger(value)) output.ascii(String(latestLong()));
    else {
      if (value < 0) output.byte(MINUS);
      output.digits(Math.abs(value), 1);
    }
  }

  private spell(schema: Schema): string {
    const { cursor } = this;
    switch (schema.kind) {
      case 'float':
        return floatText(cursor.float(schema.size));
      case 'boolean':
        return String(cursor.boolean());
      case 'decimal':
        return decimalText(cursor.take(schema.size), schema.scale);
      case 'big-decimal':
        return bigDecimalText(cursor.take());
      case 'uuid':
        return uuidText(cursor.take(schema.size));
      case 'duration':
        return durationText(cursor.take(schema.size));
      case 'hex':
        return cursor.take(schema.size).toString('hex');
      default:
        return 'null';
    }
  }
}
