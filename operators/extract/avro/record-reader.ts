import { type Field, leftBy, type PathStep } from '../../../src/core/field.ts';
import { MAX_RECORD_BYTES, type Records, TOO_LONG } from '../../../src/core/format.ts';
import { Input } from '../columns/input.ts';
import { rowsPerScan } from '../columns/nested-column.ts';
import { RecordTable } from '../columns/record-table.ts';
import { Unreadable } from '../json/children.ts';
import { Selection } from '../json/selection.ts';
import type { QuickReader } from './code.ts';
import { compile } from './compile.ts';
import { Cursor } from './cursor.ts';
import type { AvroOptions } from './options.ts';
import { parseSchemas } from './parse-schemas.ts';
import type { Schema } from './schema.ts';
import { ValueReader } from './value-reader.ts';

/** A writer's schema, with its reader for the selected fields. */
export interface Writer {
  readonly schema: Schema;
  readonly readQuickly: QuickReader;
  /** The names of the record's members that nothing selects. */
  readonly unselected: readonly string[];
}

/** Reads records into a table, for files and messages alike. */
export class RecordReader {
  readonly table: RecordTable;
  /** The rows that may be read before they are packed. */
  readonly capacity: number;
  readonly values: ValueReader;
  /** Why the record just read is not usable, where it is good Avro. */
  private refusal: string | undefined;
  private readonly input = new Input();
  private readonly cursor = new Cursor(this.input.bytes);
  private readonly root: Selection;
  private readonly options: AvroOptions;
  /** Those of the rows in the table. */
  private readonly writers = new Set<Writer>();
  private latestWriter: Writer | undefined;

  constructor(options: AvroOptions, fields: readonly Field[]) {
    this.table = new RecordTable(fields);
    this.capacity = rowsPerScan(this.table.capacity, fields);
    this.values = new ValueReader(this.input, this.cursor);
    this.root = Selection.of(fields, this.table.columns);
    this.options = options;
    this.refusal = undefined;
  }

  /** Takes a schema after those that it refers to. It throws if they are not Avro schemas. */
  writerOf(texts: readonly string[]): Writer {
    const schema = parseSchemas(texts, this.options.bytes_as);
    const steps = this.root.named.map(({ name }): PathStep => ({ kind: 'name', name }));
    const names = schema.kind === 'record' ? schema.members.map(({ name }) => name) : [];
    const readQuickly = compile(this.root, schema, this.values, this.cursor);
    return { schema, readQuickly, unselected: leftBy(steps, names, String) };
  }

  /** The buffer may be overwritten after `bytes`. */
  open(bytes: Uint8Array<ArrayBuffer>): Buffer {
    this.cursor.bytes = this.input.adopt(bytes).bytes;
    this.values.written = 0;
    return this.cursor.bytes;
  }

  /** Fills the table's next row from the record at `at`, and gives its end, which is `limit` at most. It throws `Malformed`. */
  read(writer: Writer, at: number, limit: number): number {
    const { schema, readQuickly } = writer;
    if (writer !== this.latestWriter) this.writers.add(writer);
    this.latestWriter = writer;
    const row = this.table.count;
    this.cursor.end = limit;
    this.refusal = undefined;
    try {
      if (this.root.rescues.length > 0) this.values.rescue(this.root, schema, at, row);
      const end = readQuickly(this.input, at, row);
      return end < 0 ? this.values.readRecord(this.root, schema, at, row) : end;
    } catch (error) {
      if (!(error instanceof Unreadable)) throw error;
      this.refusal = error.message;
      return this.values.skip(schema, at);
    }
  }

  /** Takes the rows out of the table. */
  pack(): Records {
    const unselected = [...new Set([...this.writers].flatMap((writer) => writer.unselected))];
    this.writers.clear();
    this.latestWriter = undefined;
    return { ...this.table.pack(), unselected };
  }

  /** Adds the row that was just read, whose original lies from `start` to `end`. */
  add(start: number, end: number): void {
    if (this.refusal === undefined && end - start <= MAX_RECORD_BYTES) this.table.add(start, end, 0);
    else this.table.addRejected(start, end, 0, this.refusal ?? TOO_LONG);
  }
}
