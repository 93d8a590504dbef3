import { type ColumnType, isNested, TEXT } from '../../../src/core/column-type.ts';
import type { Field, Path } from '../../../src/core/field.ts';
import { Cell } from '../columns/cell.ts';
import { MOST_WEIGHT, type NestedColumn, type Wanted } from '../columns/nested-column.ts';
import {
  FixedLevel,
  type Level,
  type ListLevel,
  placeBytes,
  type StructLevel,
  type TextLevel,
} from '../columns/nested-vectors.ts';
import { Unreadable } from '../json/children.ts';
import type { Leaf } from '../json/selection.ts';
import { extentOf, GIVE_UP, readerOf } from './code.ts';
import { indexOfMember } from './places.ts';
import { projectionOf } from './projection.ts';
import { quickStore } from './quick-store.ts';
import { type Member, type Schema, STRING } from './schema.ts';
import { skip } from './skip.ts';
import type { TextWriter } from './text-writer.ts';
import { isText } from './utf8.ts';

/** Reads the value at the cursor into one place of a level, or is false for a value that must go by way of JSON. */
type Fill = (index: number) => boolean;

const DECLINE: Fill = () => false;

/** Reads the usual arrays, maps and records straight into a nested column's vectors, as `projectionOf` would have them. */
export class NestedReader {
  /** About the bytes that the latest value takes. */
  weight = 0;
  private readonly column: NestedColumn;
  private readonly field: Field;
  private readonly writer: TextWriter;
  private readonly fill: Fill;

  constructor({ field, projection }: Leaf, column: NestedColumn, schema: Schema, writer: TextWriter) {
    this.column = column;
    this.field = field;
    this.writer = writer;
    this.fill = this.fillOf(schema, projection?.path ?? [], field.type, column.root);
  }

  /** If it takes the value, the cursor is at its end. */
  read(at: number, row: number): boolean {
    this.writer.cursor.at = at;
    this.weight = 0;
    try {
      if (!this.fill(row)) return false;
    } catch (error) {
      if (error instanceof Unreadable) return false;
      throw error;
    }
    this.column.setPresent(row);
    return true;
  }

  private fillOf(schema: Schema, path: Path, type: ColumnType, level: Level): Fill {
    const [step, ...rest] = path;
    if (schema.kind === 'null') return this.absent(schema, level);
    if (schema.kind === 'union') return this.union(schema.branches, (branch) => this.fillOf(branch, path, type, level));
    if (step?.kind === 'name' && schema.kind === 'record')
      return this.members(schema.members, [{ name: step.name, path: rest, type, level }]);
    if (step && step.kind !== 'each') return DECLINE;
    if (!isNested(type))
      return level instanceof FixedLevel
        ? this.fixed(schema, type, level)
        : this.text(schema, type, level as TextLevel);
    if (type.kind === 'list' && schema.kind === 'array') {
      const list = level as ListLevel;
      const element = this.fillOf(schema.items, rest, type.element, list.elements);
      return this.items(list, element, schema.items.size === 0, placeBytes(type.element));
    }
    if (type.kind === 'map' && schema.kind === 'map') return this.map(schema.items, type.value, level as ListLevel);
    if (type.kind !== 'struct' || schema.kind !== 'record') return DECLINE;
    const struct = level as StructLevel;
    const wanted = type.fields.map((field, index) => ({ ...field, path: [], level: struct.members[index] }));
    const members = this.members(schema.members, wanted);
    return (index) => {
      struct.open(index);
      return members(index);
    };
  }

  /** Passes over a value, and makes a level NULL. */
  private absent(schema: Schema, level?: Level): Fill {
    const { cursor } = this.writer;
    return (index) => {
      skip(schema, cursor);
      level?.setNull(index);
      return true;
    };
  }

  /** A branch costs nothing until it is met. */
  private union(branches: readonly Schema[], fillOf: (branch: Schema) => Fill): Fill {
    const { cursor } = this.writer;
    const fills: Fill[] = branches.map((branch, choice) => (index) => {
      fills[choice] = fillOf(branch);
      return fills[choice](index);
    });
    return (index) => cursor.choose(fills)(index);
  }

  private members(members: readonly Member[], wanted: readonly Wanted[]): Fill {
    const fills = members.map(({ schema }) => this.absent(schema));
    const taken = new Set<number>();
    for (const { name, path, type, level } of wanted) {
      let position: number;
      try {
        position = indexOfMember(members, name);
      } catch (error) {
        if (error instanceof Unreadable) return DECLINE;
        throw error;
      }
      if (taken.has(position)) return DECLINE;
      if (position < 0) fills.push(this.absent({ kind: 'null', size: 0 }, level));
      else {
        fills[position] = this.fillOf(members[position].schema, path, type, level);
        taken.add(position);
      }
    }
    return (index) => {
      for (let member = 0; member < fills.length; member++) if (!fills[member](index)) return false;
      return true;
    };
  }

  private items(list: ListLevel, element: Fill, areEmpty: boolean, elementBytes: number): Fill {
    const { cursor } = this.writer;
    return (index) => {
      const first = list.open(index);
      let end = first;
      for (let count = cursor.itemCount(0, areEmpty); count > 0; count = cursor.itemCount(end - first, areEmpty)) {
        this.weight += count * elementBytes;
        for (; count > 0; count--) if (this.weight > MOST_WEIGHT || !element(end++)) return false;
      }
      list.close(index, end);
      return true;
    };
  }

  private map(items: Schema, type: ColumnType, list: ListLevel): Fill {
    const entries = list.elements as StructLevel;
    const [keys, values] = entries.members as [TextLevel, Level];
    const key = this.string(STRING, keys);
    const value = this.fillOf(items, [], type, values);
    const entry: Fill = (index) => {
      entries.open(index);
      return key(index) && value(index);
    };
    const fill = this.items(list, entry, false, placeBytes(type) + placeBytes(TEXT));
    return (index) => fill(index) && list.hasDistinctKeys(index);
  }

  private string({ size }: Schema, level: TextLevel): Fill {
    const { cursor, input } = this.writer;
    return (index) => {
      const start = cursor.pass(size);
      level.set(index, input, start, cursor.at);
      return isText(input, start, cursor.at);
    };
  }

  private text(schema: Schema, type: ColumnType, level: TextLevel): Fill {
    if (schema.kind === 'string' && type.kind !== 'json') return this.string(schema, level);
    const { output } = this.writer;
    const write = projectionOf({ field: { ...this.field, type } }, schema, this.writer);
    return (index) => {
      output.clear();
      write();
      level.set(index, output, 0, output.length);
      this.weight += output.length;
      return true;
    };
  }

  private fixed(schema: Schema, type: ColumnType, level: FixedLevel): Fill {
    const { cursor, input, output } = this.writer;
    const cell = new Cell(this.column, this.field, type, level);
    const { column, field } = cell;
    const write = projectionOf({ field }, schema, this.writer);
    const readQuickly = readerOf(
      (bind) => {
        const [extent, store] = [extentOf(schema), quickStore({ column, field }, schema, bind)];
        return [extent && store ? [...extent, `if (!(${store})) ${GIVE_UP}`, 'at = end;'] : [GIVE_UP]];
      },
      { cursor },
    );
    return (index) => {
      const end = readQuickly(input, cursor.at, 0);
      if (end >= 0) cursor.at = end;
      else {
        output.clear();
        write();
        if (column.read(output.seal(output.length).bytes, 0, 0) !== output.length) return false;
      }
      return cell.moveTo(index);
    };
  }
}
