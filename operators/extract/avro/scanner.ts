import type { WriterSchema } from '../../../src/codecs/schema-registry.ts';
import { messageOf } from '../../../src/core/errors.ts';
import type { Field } from '../../../src/core/field.ts';
import type { Records } from '../../../src/core/format.ts';
import type { Json } from '../../../src/core/json.ts';
import type { MessageScanner, Messages } from '../../../src/core/message.ts';
import { bufferOf } from '../../../src/core/vector.ts';
import { Malformed } from './cursor.ts';
import type { AvroOptions } from './options.ts';
import { RecordReader, type Writer } from './record-reader.ts';

/** A zero byte, then the id of the writer's schema. */
const FRAME_BYTES = 5;

export function schemaIdAt(bytes: Buffer, start: number, end: number): number | undefined {
  return end - start >= FRAME_BYTES && bytes[start] === 0 ? bytes.readInt32BE(start + 1) : undefined;
}

export class AvroScanner implements MessageScanner {
  readonly capacity: number;
  private readonly reader: RecordReader;
  private readonly inline: Writer | undefined;
  /** By id: a schema, or why it cannot be used. */
  private readonly writers = new Map<number, Writer | string>();

  constructor(options: AvroOptions, fields: readonly Field[]) {
    this.reader = new RecordReader(options, fields);
    this.capacity = this.reader.capacity;
    this.inline = options.schema === undefined ? undefined : this.reader.writerOf([options.schema]);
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
    if (this.writers.has(id)) return;
    const writer = schema as WriterSchema;
    try {
      this.writers.set(id, 'problem' in writer ? writer.problem : this.reader.writerOf(writer.texts));
    } catch (error) {
      this.writers.set(id, `schema ${id} is not an Avro schema: ${messageOf(error)}`);
    }
  }

  scanMessages({ bytes, count, starts, ends, tombstones }: Messages): Records {
    const { table } = this.reader;
    const source = this.reader.open(bytes);
    for (let row = 0; row < count; row++) {
      try {
        if (tombstones[row] === 0) this.readMessage(source, starts[row], ends[row]);
        else table.addFiltered(starts[row], ends[row], 0);
      } catch (error) {
        if (!(error instanceof Malformed)) throw error;
        table.addRejected(starts[row], ends[row], 0, `not readable as Avro: ${error.message}`);
      }
    }
    return this.reader.pack();
  }

  private readMessage(bytes: Buffer, start: number, end: number): void {
    const writer = this.inline ?? this.writers.get(schemaIdAt(bytes, start, end) ?? Number.NaN);
    if (typeof writer !== 'object') throw new Malformed(writer ?? 'it does not start with a zero byte and a schema id');
    if (this.reader.read(writer, this.inline ? start : start + FRAME_BYTES, end) !== end)
      throw new Malformed('bytes are left over, so it was written with another schema');
    this.reader.add(start, end);
  }
}
