import { allocate, recycle } from '../../../src/core/buffers.ts';
import { messageOf } from '../../../src/core/errors.ts';
import type { Field } from '../../../src/core/field.ts';
import { type Records, withRejections } from '../../../src/core/format.ts';
import type { Json } from '../../../src/core/json.ts';
import type { MessageScanner, Messages } from '../../../src/core/message.ts';
import { foldName } from '../../../src/core/names.ts';
import { JsonScanner } from '../json/scanner.ts';
import { Cursor, Malformed } from './cursor.ts';
import type { AvroOptions } from './options.ts';
import type { WriterSchema } from './registry.ts';
import { parseSchemas } from './schema.ts';
import { compile, type ToJson } from './to-json.ts';

/** A zero byte, then the id of the writer's schema. */
const FRAME_BYTES = 5;

const bufferOf = ({ buffer, byteOffset, length }: Uint8Array): Buffer => Buffer.from(buffer, byteOffset, length);

function schemaIdAt(bytes: Buffer, start: number, end: number): number | undefined {
  return end - start >= FRAME_BYTES && bytes[start] === 0 ? bytes.readInt32BE(start + 1) : undefined;
}

/** Writes each message as exact JSON, so that selectors and conversions mean what they mean there. */
export class AvroScanner implements MessageScanner {
  readonly capacity: number;
  private readonly json: JsonScanner;
  private readonly compile: (schemas: readonly string[]) => ToJson;
  private readonly inline: ToJson | undefined;
  /** By id: a schema's reader, or why it has none. */
  private readonly writers = new Map<number, ToJson | string>();

  constructor(options: AvroOptions, fields: readonly Field[]) {
    const names = new Set(fields.map(({ path: [step] }) => (step?.kind === 'name' ? foldName(step.name) : undefined)));
    const isSelected = (name: string): boolean => names.has(undefined) || names.has(foldName(name));
    this.json = new JsonScanner({}, fields);
    this.capacity = this.json.capacity;
    this.compile = (schemas) => compile(parseSchemas(schemas), options.bytes_as, isSelected);
    this.inline = options.schema === undefined ? undefined : this.compile([options.schema]);
  }

  unknownSchemas({ bytes, count, starts, ends }: Messages): number[] {
    const source = bufferOf(bytes);
    const unknown = new Set<number>();
    for (let row = 0; row < count && !this.inline; row++) {
      const id = schemaIdAt(source, starts[row], ends[row]);
      if (id !== undefined && !this.writers.has(id)) unknown.add(id);
    }
    return [...unknown];
  }

  learnSchema(id: number, schema: Json): void {
    const writer = schema as WriterSchema;
    try {
      this.writers.set(id, 'problem' in writer ? writer.problem : this.compile(writer.texts));
    } catch (error) {
      this.writers.set(id, `schema ${id} is not an Avro schema: ${messageOf(error)}`);
    }
  }

  scanMessages(messages: Messages): Records {
    const { count } = messages;
    const source = bufferOf(messages.bytes);
    const problems = new Map<number, string>();
    const tombstones = messages.tombstones.slice(0, count);
    const texts = Array.from(tombstones, (isTombstone, row) => {
      try {
        return isTombstone ? '' : this.toJson(source, messages.starts[row], messages.ends[row]);
      } catch (error) {
        if (!(error instanceof Malformed)) throw error;
        problems.set(row, `not readable as Avro: ${error.message}`);
        tombstones[row] = 1;
        return '';
      }
    });

    const bytes = allocate(texts.reduce((sum, text) => sum + Buffer.byteLength(text) + 1, 0));
    const starts = new Uint32Array(count);
    const ends = new Uint32Array(count);
    for (let row = 0, at = 0; row < count; at = ends[row++] + 1) {
      starts[row] = at;
      ends[row] = at + bytes.write(texts[row], at);
    }
    const records = this.json.scanMessages({ bytes, count, starts, ends, tombstones });
    recycle([bytes.buffer]);
    // A rejected record is kept as it was sent.
    records.starts.set(messages.starts.subarray(0, count));
    records.ends.set(messages.ends.subarray(0, count));
    return withRejections(records, problems);
  }

  private toJson(bytes: Buffer, start: number, end: number): string {
    const read = this.inline ?? this.writers.get(schemaIdAt(bytes, start, end) ?? Number.NaN);
    if (typeof read !== 'function') throw new Malformed(read ?? 'it does not start with a zero byte and a schema id');
    const cursor = new Cursor(bytes, this.inline ? start : start + FRAME_BYTES, end);
    const text = read(cursor);
    if (!cursor.isAtEnd) throw new Malformed('bytes are left over, so it was written with another schema');
    if (cursor.inexact) throw new Malformed(cursor.inexact);
    return text;
  }
}
