import { messageOf } from '../../../src/core/errors.ts';
import { type Field, selectorText } from '../../../src/core/field.ts';
import type { Records, Rejection } from '../../../src/core/format.ts';
import { matchName, suggest } from '../../../src/core/names.ts';
import { RecordTable } from '../../extract/columns/record-table.ts';
import { type Filler, fillerOf } from './row-filler.ts';
import { follow, fromGetter, isRecord, kindOf } from './spell.ts';
import { storeFor } from './store-value.ts';
import { TextQueue } from './text-queue.ts';

/** A field of this name is the row's own place among those that are written together. */
export const ROW_INDEX = '#index';

const KEPT_KEYS = 16 * 1024;
const NO_FIELD = -1;

/** Rows with these keys, in this order. */
interface Shape {
  readonly keys: readonly string[];
  /** For each field, the key that it starts at. */
  readonly starts: readonly (string | undefined)[];
  /** The same, for the fields that go no further. */
  readonly wholes: readonly (string | undefined)[];
  readonly refusal?: Rejection;
}

/** The shapes that start with some keys. */
interface Shapes {
  readonly longer: Map<string, Shapes>;
  shape?: Shape;
}

/** Extracts fields from objects, as a scanner does from bytes. The caller adds each row to `table`. */
export class RowWriter {
  readonly table: RecordTable;
  private readonly fields: readonly Field[];
  /** The name that each field starts at, unless it starts at the whole row. */
  private readonly names: readonly (string | undefined)[];
  private readonly takesAllKeys: boolean;
  private readonly queues: readonly TextQueue[];
  private readonly fill: Filler;
  private readonly shapes: Shapes = { longer: new Map() };
  private keptKeys = 0;
  private shape: Shape;
  private index = 0;
  /** The one that an exception would be about. */
  private field = NO_FIELD;

  /** With `takesAllKeys`, a row is refused for a key that no field reads. */
  constructor(fields: readonly Field[], takesAllKeys: boolean) {
    this.table = new RecordTable(fields);
    const { columns } = this.table;
    this.fields = fields;
    this.names = fields.map(({ path: [step] }) => (step?.kind === 'name' ? step.name : undefined));
    this.takesAllKeys = takesAllKeys;
    this.queues = columns.map((column) => new TextQueue(column));
    const stores = fields.map((field, index) => storeFor(columns[index], field, this.queues[index]));
    this.fill = fillerOf(fields, columns, {
      find: (field, row) => this.find(field, row),
      store: (field, value, at) => {
        this.field = field;
        stores[field](value, at);
        this.field = NO_FIELD;
      },
    });
    this.shape = this.shapeOf([]);
  }

  /** Fills the table's next row, or says why it cannot. */
  write(row: unknown, index: number): Rejection | undefined {
    const { count } = this.table;
    this.index = index;
    try {
      if (!hasKeys(row, this.shape.keys)) this.shape = this.shapeOf(this.keysOf(row));
      const { wholes, refusal } = this.shape;
      if (!refusal) this.fill(row, wholes, count);
      return refusal;
    } catch (error) {
      const place = this.field === NO_FIELD ? '' : `${selectorText(this.fields[this.field].path)}: `;
      this.field = NO_FIELD;
      for (const queue of this.queues) queue.drop(count);
      return { kind: 'value', message: place + messageOf(error) };
    }
  }

  /** Hands over the table's rows, and starts afresh. */
  pack(): Records {
    for (const queue of this.queues) queue.flush();
    return this.table.pack();
  }

  private find(field: number, row: unknown): unknown {
    const name = this.names[field];
    if (name === ROW_INDEX) return this.index;
    const { path } = this.fields[field];
    const key = this.shape.starts[field];
    this.field = field;
    let value = row;
    if (key !== undefined) value = (row as Record<string, unknown>)[key];
    else if (name !== undefined) value = isRecord(row) ? fromGetter(row, name) : undefined;
    if (name === undefined || path.length > 1) value = follow(value, name === undefined ? path : path.slice(1));
    this.field = NO_FIELD;
    return value;
  }

  private keysOf(row: unknown): string[] {
    if (!isRecord(row) && !(Array.isArray(row) && !this.takesAllKeys))
      throw new Error(`a row must be an object, and this is ${kindOf(row)}`);
    const keys: string[] = [];
    for (const key in row) keys.push(key);
    return keys;
  }

  private shapeOf(keys: readonly string[]): Shape {
    let { shapes } = this;
    if (this.keptKeys > KEPT_KEYS) {
      shapes.longer.clear();
      this.keptKeys = 0;
    }
    for (const key of keys) {
      let longer = shapes.longer.get(key);
      if (!longer) {
        longer = { longer: new Map() };
        shapes.longer.set(key, longer);
      }
      shapes = longer;
    }
    shapes.shape ??= this.newShape(keys);
    return shapes.shape;
  }

  private newShape(keys: readonly string[]): Shape {
    const { names, fields } = this;
    this.keptKeys += keys.length;
    const starts = names.map((name) =>
      name === undefined || name === ROW_INDEX ? undefined : keys[matchName(keys, name)[0]],
    );
    const wholes = starts.map((key, field) => (fields[field].path.length === 1 ? key : undefined));
    const stray = this.takesAllKeys ? keys.find((key) => !starts.includes(key)) : undefined;
    const hint = stray === undefined ? '' : suggest(stray, [...new Set(names as string[])]).replace(/\.$/, '');
    const message = `the row has ${stray}, and no such column is loaded${hint && `.${hint}`}`;
    return { keys, starts, wholes, refusal: stray === undefined ? undefined : { kind: 'value', message } };
  }
}

/** Rows mostly have the keys of the one before, and `for in` reads those fastest. */
function hasKeys(row: unknown, keys: readonly string[]): boolean {
  if (typeof row !== 'object') return false;
  let count = 0;
  for (const key in row) if (key !== keys[count++]) return false;
  return count === keys.length && count > 0;
}
