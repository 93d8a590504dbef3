import { messageOf } from '../../../src/core/errors.ts';
import { type Field, type Path, selectorText } from '../../../src/core/field.ts';
import type { Rejection } from '../../../src/core/format.ts';
import { matchName, suggest } from '../../../src/core/names.ts';
import { RecordTable } from '../../extract/columns/record-table.ts';
import { follow, fromGetter, isRecord, kindOf } from './spell.ts';
import { type Store, storeFor } from './store-value.ts';

/** A field of this name is the row's own place among those that are written together. */
export const ROW_INDEX = '#index';

const MISSING = -1;
const WHOLE_ROW = -2;
const INDEX = -3;
const KEPT_SHAPES = 256;

/** Rows with these keys, in this order. */
interface Shape {
  readonly keys: readonly string[];
  /** For each field, the key that it starts at, or one of the constants above. */
  readonly sources: Int32Array;
  readonly refusal?: Rejection;
}

/** Extracts fields from objects, as a scanner does from bytes. The caller adds each row to `table`, and packs it. */
export class RowWriter {
  readonly table: RecordTable;
  private readonly fields: readonly Field[];
  /** The key that each field starts at, unless it is the whole row. */
  private readonly names: readonly (string | undefined)[];
  private readonly takesAllKeys: boolean;
  private readonly stores: readonly Store[];
  /** The steps that lead on from each field's source, if any do. */
  private readonly rests: readonly (Path | undefined)[];
  private readonly shapes = new Map<string, Shape>();
  private readonly values: unknown[] = [];
  private shape: Shape;

  /** With `takesAllKeys`, a row is refused for a key that no field reads. */
  constructor(fields: readonly Field[], takesAllKeys: boolean) {
    this.table = new RecordTable(fields);
    this.fields = fields;
    this.names = fields.map(({ path: [step] }) => (step?.kind === 'name' ? step.name : undefined));
    this.takesAllKeys = takesAllKeys;
    this.stores = fields.map((field, index) => storeFor(this.table.columns[index], field));
    this.rests = fields
      .map(({ path }) => (path[0]?.kind === 'name' ? path.slice(1) : path))
      .map((rest) => (rest.length > 0 ? rest : undefined));
    this.shape = this.shapeOf([]);
  }

  /** Fills the table's next row, or says why it cannot. */
  write(row: unknown, index: number): Rejection | undefined {
    const { table, stores, rests, values, fields } = this;
    const { columns, count } = table;
    let field = -1;
    try {
      const { sources, refusal } = this.take(row);
      if (refusal) return refusal;
      for (field = 0; field < stores.length; field++) {
        const source = sources[field];
        const start = source >= 0 ? values[source] : this.unlisted(source, field, row, index);
        const rest = rests[field];
        const value = rest === undefined ? start : follow(start, rest);
        if (value === undefined || (value === null && !fields[field].isPresence)) columns[field].setNull(count);
        else stores[field](value, count);
      }
      return undefined;
    } catch (error) {
      const place = field < 0 ? '' : `${selectorText(fields[field].path)}: `;
      return { kind: 'value', message: place + messageOf(error) };
    }
  }

  private unlisted(source: number, field: number, row: unknown, index: number): unknown {
    if (source !== MISSING) return source === INDEX ? index : row;
    return isRecord(row) ? fromGetter(row, this.names[field] ?? '') : undefined;
  }

  /** Copies a row's values out. Rows mostly have the keys of the one before, and `for in` reads those fastest. */
  private take(row: unknown): Shape {
    const { values, shape } = this;
    const { keys } = shape;
    let count = 0;
    let isAlike = typeof row === 'object';
    for (const key in row as object) {
      isAlike &&= key === keys[count];
      values[count++] = (row as Record<string, unknown>)[key];
    }
    if (isAlike && count === keys.length && count > 0) return shape;
    if (!isRecord(row) && !(Array.isArray(row) && !this.takesAllKeys))
      throw new Error(`a row must be an object, and this is ${kindOf(row)}`);
    const own: string[] = [];
    for (const key in row) own.push(key);
    this.shape = this.shapeOf(own);
    return this.shape;
  }

  private shapeOf(keys: readonly string[]): Shape {
    const { shapes, names } = this;
    const id = JSON.stringify(keys);
    const known = shapes.get(id);
    if (known) return known;
    const sources = Int32Array.from(names, (name) =>
      name === undefined ? WHOLE_ROW : name === ROW_INDEX ? INDEX : (matchName(keys, name)[0] ?? MISSING),
    );
    const stray = this.takesAllKeys ? keys.find((_, index) => !sources.includes(index)) : undefined;
    const hint = stray === undefined ? '' : suggest(stray, [...new Set(names as string[])]).replace(/\.$/, '');
    const message = `the row has ${stray}, and no such column is loaded${hint && `.${hint}`}`;
    const shape: Shape = { keys, sources, refusal: stray === undefined ? undefined : { kind: 'value', message } };
    if (shapes.size >= KEPT_SHAPES) shapes.clear();
    shapes.set(id, shape);
    return shape;
  }
}
