import { latestSchema, type RegisteredSchema, registerSchema } from '../../../src/codecs/schema-registry.ts';
import { Failure, messageOf } from '../../../src/core/errors.ts';
import { quoteName } from '../../../src/core/sql-text.ts';
import type { DestinationOptions } from '../destination-options.ts';
import { ByteWriter } from '../records/byte-writer.ts';
import { type AvroField, fieldsOf } from './avro-fields.ts';
import type { AvroWriter, WriteRow } from './avro-scalars.ts';
import { schemaFor } from './avro-schema.ts';
import { type Column, Refusal, type RowFormat, type ValueEncoder } from './row-format.ts';

type Writable = AvroField & { readonly writer: AvroWriter };

const subjectOf = (topic: string): string => `${topic}-value`;
const isWritable = (field: AvroField): field is Writable => typeof field.writer !== 'string';

/** Avro in Confluent's frame: a zero byte, the schema's id, and the record. */
export function avroFormat(options: DestinationOptions): RowFormat {
  if (options.schema_from !== 'subject') {
    return {
      columnsOf: async () => undefined,
      async encoderFor(topic, columns) {
        const schema = await registerSchema(options, subjectOf(topic), JSON.stringify(schemaFor(topic, columns)));
        return encoderOf(topic, schema.id, parsed(topic, schema), columns);
      },
    };
  }
  return {
    async columnsOf(topic) {
      const fields = parsed(topic, await latestSchema(options, subjectOf(topic)));
      // None is required here, since a block that gives _value gives no field.
      return fields
        .filter(isWritable)
        .map(({ name, writer: { type } }) => ({ name, type, nullable: true, hasDefault: false, generated: false }));
    },
    async encoderFor(topic, columns) {
      const schema = await latestSchema(options, subjectOf(topic));
      const fields = parsed(topic, schema);
      const typeOf = (name: string): string | undefined =>
        fields.filter(isWritable).find((field) => field.name === name)?.writer.type.sql;
      if (columns.some(({ name, type }) => typeOf(name) !== type.sql))
        throw new Failure('altered', `the schema of subject ${subjectOf(topic)} has changed`);
      return encoderOf(topic, schema.id, fields, columns);
    },
  };
}

function parsed(topic: string, { texts }: RegisteredSchema): AvroField[] {
  try {
    return fieldsOf(texts);
  } catch (error) {
    throw new Failure('fatal', `The schema of subject ${subjectOf(topic)} cannot be used: ${messageOf(error)}.`);
  }
}

function encoderOf(topic: string, id: number, fields: readonly AvroField[], columns: readonly Column[]): ValueEncoder {
  const given = fields.filter(isWritable).filter((field) => columns.some(({ name }) => name === field.name));
  const missing = fields.find((field) => !field.fallback && !given.includes(field as Writable));
  if (missing) {
    const remedy = isWritable(missing) ? 'so the SELECT must give it' : `and cannot be written: ${missing.writer}`;
    throw new Failure('fatal', `Field ${missing.name} of subject ${subjectOf(topic)} has no default, ${remedy}.`);
  }
  const frame = Buffer.alloc(5);
  frame.writeInt32BE(id, 1);
  const out = new ByteWriter();
  return {
    select: given.map(({ name, writer }) => `CAST(${quoteName(name)} AS ${writer.type.sql})`),
    bind(vectors) {
      const writers = fields.map((field): WriteRow => {
        const index = given.indexOf(field as Writable);
        const fallback = field.fallback as Uint8Array;
        return index < 0 ? () => out.copy(fallback, 0, fallback.length) : given[index].writer.bind(vectors[index], out);
      });
      return (row) => {
        let index = 0;
        out.length = 0;
        out.copy(frame, 0, frame.length);
        try {
          for (; index < writers.length; index++) writers[index](row);
        } catch (error) {
          throw error instanceof Refusal ? new Refusal(error.message, fields[index].name) : error;
        }
        return out;
      };
    },
  };
}
