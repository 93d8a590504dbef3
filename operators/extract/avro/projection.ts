import { type ColumnType, isNested, readsNumbers, type StructField } from '../../../src/core/column-type.ts';
import type { Path } from '../../../src/core/field.ts';
import { CLOSE_BRACE, CLOSE_BRACKET, COMMA, OPEN_BRACE, OPEN_BRACKET } from '../columns/bytes.ts';
import { BLOB_ESCAPES, TEXT_ESCAPES } from '../columns/output.ts';
import { Unreadable } from '../json/children.ts';
import type { Leaf } from '../json/selection.ts';
import { elementsOf, entriesOf, indexOfMember, membersOf, type Place } from './places.ts';
import { isBinary, type Member, type Schema } from './schema.ts';
import { isQuoted, labelOf, type TextWriter } from './text-writer.ts';

/** Reads the value at the cursor, and writes what a field takes of it. */
export type Projection = () => void;

const SHOWN_BYTES = 80;

/** Makes a projection when it is first needed, so that the branches of unions cost only as they are met. */
function lazily(make: () => Projection): Projection {
  let made: Projection | undefined;
  return () => {
    made ??= make();
    made();
  };
}

/** For a nested type it writes JSON of that shape whose leaves are all strings, by the rules of JSON's `Projector`. */
export function projectionOf(
  { field, projection }: Omit<Leaf, 'column'>,
  root: Schema,
  writer: TextWriter,
): Projection {
  const { cursor, output } = writer;
  const writeNull = (): void => output.ascii('null');

  const scalar = (schema: Schema, type: ColumnType): Projection => {
    if (type.kind === 'json') return () => writer.json(schema);
    if (type.kind === 'blob' && isBinary(schema))
      return () => output.copy(cursor.bytes, cursor.pass(schema.size), cursor.at);
    if (!field.decimalComma || !readsNumbers(type) || isQuoted(schema)) return () => writer.text(schema);
    return () => {
      const start = output.length;
      writer.text(schema);
      output.useDecimalComma(start);
    };
  };

  const leaf = (schema: Schema, type: ColumnType): Projection => {
    const write = scalar(schema, type);
    const escapes = type.kind === 'blob' ? BLOB_ESCAPES : TEXT_ESCAPES;
    return () => {
      const start = output.openString();
      write();
      output.closeString(start, escapes);
    };
  };

  /** Projects a part of a value that the cursor has passed. */
  const visitor = (path: Path, type: ColumnType): ((place: Place | undefined) => void) => {
    const known = new Map<Schema, Projection>();
    return (place) => {
      if (!place) return writeNull();
      const { at } = cursor;
      const write = known.get(place.schema) ?? nested(place.schema, path, type);
      known.set(place.schema, write);
      cursor.at = place.start;
      write();
      cursor.at = at;
    };
  };

  const list = (items: Schema, element: Projection): Projection => {
    const item = (index: number): void => {
      if (index > 0) output.byte(COMMA);
      element();
    };
    return () => {
      output.byte(OPEN_BRACKET);
      cursor.eachItem(items.size === 0, item);
      output.byte(CLOSE_BRACKET);
    };
  };

  const key = (label: Buffer, isFirst: boolean): void => {
    if (!isFirst) output.byte(COMMA);
    output.copy(label);
  };

  const object =
    (writeMembers: Projection): Projection =>
    () => {
      output.byte(OPEN_BRACE);
      writeMembers();
      output.byte(CLOSE_BRACE);
    };

  /** In one pass, where a record has all of a struct's fields and no others, in their order. */
  const sameStruct = (members: readonly Member[], fields: readonly StructField[]): Projection => {
    const labels = fields.map(labelOf);
    const values = fields.map(({ type }, index) => nested(members[index].schema, [], type));
    return () => {
      for (let index = 0; index < values.length; index++) {
        key(labels[index], index === 0);
        values[index]();
      }
    };
  };

  const struct = (schema: Schema, fields: readonly StructField[]): Projection => {
    const members = schema.kind === 'record' ? schema.members : [];
    if (members.length === fields.length && fields.every(({ name }, index) => indexOfMember(members, name) === index))
      return sameStruct(members, fields);
    const visitors = fields.map(({ type }) => visitor([], type));
    return () => {
      const find = membersOf(schema, cursor);
      for (const [index, member] of fields.entries()) {
        key(labelOf(member), index === 0);
        visitors[index](find(member.name));
      }
    };
  };

  const map = (schema: Schema, type: ColumnType): Projection => {
    const visit = visitor([], type);
    return () => {
      const start = output.length;
      for (const [name, place] of entriesOf(schema, cursor)) {
        key(Buffer.from(`${JSON.stringify(name)}:`), output.length === start);
        visit(place);
      }
    };
  };

  const misfit =
    (schema: Schema, expected: string): Projection =>
    () => {
      output.clear();
      writer.json(schema);
      throw new Unreadable(`${output.text(0, Math.min(output.length, SHOWN_BYTES))} is not ${expected}`);
    };

  const nested = (schema: Schema, path: Path, type: ColumnType): Projection => {
    const [step, ...rest] = path;
    if (schema.kind === 'null') return writeNull;
    if (schema.kind === 'union') {
      const branches = schema.branches.map((branch) => lazily(() => nested(branch, path, type)));
      return () => cursor.choose(branches)();
    }
    const visit = visitor(rest, type);
    if (step?.kind === 'name') return () => visit(membersOf(schema, cursor)(step.name));
    if (step?.kind === 'index')
      return () => visit(elementsOf(schema, cursor, (index) => index === step.index).get(step.index));
    if (!isNested(type)) return leaf(schema, type);
    if (type.kind === 'list')
      return schema.kind === 'array'
        ? list(
            schema.items,
            lazily(() => nested(schema.items, rest, type.element)),
          )
        : misfit(schema, 'an array');
    if (schema.kind !== 'record' && schema.kind !== 'map') return misfit(schema, 'an object');
    return object(type.kind === 'struct' ? struct(schema, type.fields) : map(schema, type.value));
  };

  return projection ? nested(root, projection.path, projection.type) : scalar(root, field.type);
}
