import { leftBy, selectorText } from '../../../src/core/field.ts';
import { Input } from '../columns/input.ts';
import { NestedColumn } from '../columns/nested-column.ts';
import { storeObject } from '../columns/store-object.ts';
import { TypedColumn } from '../columns/typed-column.ts';
import { Unreadable } from '../json/children.ts';
import type { Leaf, Selection } from '../json/selection.ts';
import type { Cursor } from './cursor.ts';
import { NestedReader } from './nested-reader.ts';
import { elementsOf, entriesOf, membersOf, type Place } from './places.ts';
import { type Projection, projectionOf } from './projection.ts';
import { branchOf, type Schema } from './schema.ts';
import { skip } from './skip.ts';
import { TextWriter } from './text-writer.ts';

/** Stores the value at `at` in one column, and gives its end. */
type Store = (at: number, row: number) => number;

/** Whether a record of this schema can have what is selected. */
export function fitsRoot(root: Selection, { kind }: Schema): boolean {
  if (!root.hasChildren) return true;
  return kind === 'array' ? root.indexed.size > 0 : (kind === 'record' || kind === 'map') && root.named.length > 0;
}

/**
 * Reads the selected parts of any value into their columns, mostly by way of their text. Each method gives the
 * value's end. It throws `Malformed`, or `Unreadable` for a value that is sound and cannot be given.
 */
export class ValueReader {
  /** The bytes that it has stored, which can be many more than it read. */
  written = 0;
  private readonly cursor: Cursor;
  private readonly writer: TextWriter;
  private readonly rescued = new Input();
  private readonly stores = new WeakMap<Schema, Map<Leaf, Store>>();

  constructor(input: Input, cursor: Cursor) {
    this.cursor = cursor;
    this.writer = new TextWriter(input, cursor);
  }

  readRecord(root: Selection, declared: Schema, at: number, row: number): number {
    const { cursor } = this;
    cursor.at = at;
    const schema = branchOf(declared, cursor);
    if (fitsRoot(root, schema)) return this.read(root, schema, cursor.at, row);
    throw new Unreadable(`the record is not an Avro ${root.named.length > 0 ? 'record or map' : 'array'}`);
  }

  /** Writes every column of `node`. */
  read(node: Selection, declared: Schema, at: number, row: number): number {
    const { cursor } = this;
    cursor.at = at;
    const schema = branchOf(declared, cursor);
    const start = cursor.at;
    let end = -1;
    for (const column of node.presences) column.setPresent(row);
    for (const leaf of node.leaves) end = this.storeOf(leaf, schema)(start, row);
    if (node.named.length > 0) {
      cursor.at = start;
      const find = membersOf(schema, cursor);
      end = cursor.at;
      for (const child of node.named) this.readChild(child, find(child.name), row);
    }
    if (node.indexed.size > 0) {
      cursor.at = start;
      const elements = elementsOf(schema, cursor, (index) => node.indexed.has(index));
      end = cursor.at;
      for (const [index, child] of node.indexed) this.readChild(child, elements.get(index), row);
    }
    return end < 0 ? this.skip(schema, start) : end;
  }

  /** Writes the root's rescues. */
  rescue({ rescues }: Selection, declared: Schema, at: number, row: number): void {
    const { cursor, output } = this.writer;
    cursor.at = at;
    const entries = [...entriesOf(branchOf(declared, cursor), cursor)];
    for (const { column, except } of rescues) {
      const kept = leftBy(except, entries, ([name]) => name).flatMap(([name, { schema, start }]) => {
        cursor.at = start;
        output.clear();
        this.writer.json(schema);
        const text = output.text(0, output.length);
        this.written += name.length + output.length;
        return text === 'null' ? [] : [`${JSON.stringify(name)}:${text}`];
      });
      storeObject(column, kept, this.rescued, row);
    }
  }

  /** `schema` is not a union. */
  storeOf(leaf: Leaf, schema: Schema): Store {
    const known = this.stores.get(schema) ?? new Map<Leaf, Store>();
    if (known.size === 0) this.stores.set(schema, known);
    if (!known.has(leaf)) known.set(leaf, this.createStore(leaf, schema));
    return known.get(leaf) as Store;
  }

  skip(schema: Schema, at: number): number {
    this.cursor.at = at;
    skip(schema, this.cursor);
    return this.cursor.at;
  }

  private createStore(leaf: Leaf, schema: Schema): Store {
    const { column } = leaf;
    const asText = this.createTextStore(leaf, schema);
    if (!(column instanceof NestedColumn)) return asText;
    const reader = new NestedReader(leaf, column, schema, this.writer);
    return (at, row) => {
      if (!reader.read(at, row)) return asText(at, row);
      this.written += reader.weight;
      return this.cursor.at;
    };
  }

  private createTextStore(leaf: Leaf, schema: Schema): Store {
    const { column, field } = leaf;
    const { cursor, output } = this.writer;
    const isTyped = column instanceof TypedColumn;
    let write: Projection | undefined;
    return (at, row) => {
      cursor.at = at;
      output.clear();
      try {
        write ??= projectionOf(leaf, schema, this.writer);
        write();
      } catch (error) {
        if (error instanceof Unreadable) error.message = `${selectorText(field.path)}: ${error.message}`;
        throw error;
      }
      const { length } = output;
      this.written += length;
      if (schema.kind === 'null' || (length === 0 && isTyped)) column.setNull(row);
      else column.store(isTyped ? output.seal(length) : output, 0, length, row);
      return cursor.at;
    };
  }

  private readChild(node: Selection, place: Place | undefined, row: number): void {
    if (place) this.read(node, place.schema, place.start, row);
    else for (const column of node.columns) column.setNull(row);
  }
}
