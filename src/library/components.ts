import { PenstockError } from '../core/errors.ts';
import type { JsonObject } from '../core/json.ts';
import type { SourceDefinition } from '../core/source.ts';
import { findFormat, sources } from '../registry.ts';
import type { FileSource, MessageSource, RecordFormat } from './api/contracts.ts';
import type { Format, Records, Rows, Source } from './api/flows.ts';
import type * as Options from './api/options.ts';
import { filesDefinition } from './custom/files.ts';
import { formatDefinition } from './custom/format.ts';
import { messagesDefinition } from './custom/messages.ts';
import { Flow, nodeOf, sourceOf } from './flow.ts';

function source(name: string, options: JsonObject): Source {
  return sourceOf({ definition: sources.find((each) => each.name === name) as SourceDefinition, options });
}

function format<Field>(name: string, options: JsonObject = {}, definition = findFormat(name)): Format<Field> {
  return Object.assign({ name }, { options, definition });
}

/** The files under a folder, which are tailed as they grow. */
export const filesystem = (options: Options.FilesystemOptions): Source => source('filesystem', options);
/** The objects in a bucket. */
export const s3 = (options: Options.S3Options): Source => source('s3', options);
/** The messages in Kafka topics, from the earliest unless stated. */
export const kafka = (options: Options.KafkaOptions): Source => source('kafka', options);
/** Some text, as one file. */
export const inline = (data: string): Source => source('inline', { data });
/** A source of the program's own, whose streams are of messages. */
export const messageSource = (own: MessageSource): Source =>
  sourceOf({ definition: messagesDefinition(own), options: {} });
/** A source of the program's own, whose streams are of bytes. */
export const fileSource = (own: FileSource): Source => sourceOf({ definition: filesDefinition(own), options: {} });

/** Delimited text. The delimiter and a header are detected unless stated. */
export const csv = (options?: Options.DelimitedOptions): Format<string> => format('csv', options);
export const json = (options?: Options.JsonOptions): Format<string> => format('json', options);
/** Text whose fields have fixed widths. */
export const fixed = (options: Options.FixedOptions): Format<string> => format('fixed', options);
/** Records of bytes, of one length. */
export const binary = (options: Options.BinaryOptions): Format => format('binary', options);
export const avro = (options?: Options.AvroOptions): Format<string> => format('avro', options);
export const parquet = (options?: Options.ParquetOptions): Format => format('parquet', options);
export const orc = (options?: Options.OrcOptions): Format => format('orc', options);
/** A format of the program's own, for files and for messages. */
export const recordFormat = (own: RecordFormat): Format<string> => format(own.name, {}, formatDefinition(own));

/**
 * Reads several sources in one pipeline. Each one's position is stored under its name here, so the names must stay.
 * Order holds within each file or partition.
 */
export function merge<Row>(inputs: Readonly<Record<string, Rows<Row>>>): Rows<Row>;
export function merge<Field>(inputs: Readonly<Record<string, Records<Field>>>): Records<Field>;
export function merge(inputs: Readonly<Record<string, unknown>>): unknown {
  const keys = Object.keys(inputs);
  if (keys.length === 0 || !keys.every((key) => /^[A-Za-z_]\w*$/.test(key)))
    throw new PenstockError('merge() takes an object, with a plain word for the name of each input.');
  return new Flow({ kind: 'merge', inputs: Object.fromEntries(keys.map((key) => [key, nodeOf(inputs[key])])) });
}
