import { createMessagesUnpacker, program } from '../connectors/custom/definition.ts';
import { delta } from '../connectors/delta/definition.ts';
import { filesystem } from '../connectors/filesystem/definition.ts';
import { inline } from '../connectors/inline/definition.ts';
import { createKafkaUnpacker, kafka } from '../connectors/kafka/definition.ts';
import { kafkaBadData, kafkaDestination } from '../connectors/kafka/destination-definition.ts';
import { postgres } from '../connectors/postgres/definition.ts';
import { s3 } from '../connectors/s3/definition.ts';
import { avro } from '../operators/extract/avro/format.ts';
import { delimited } from '../operators/extract/delimited/format.ts';
import { binary } from '../operators/extract/fixed/binary-format.ts';
import { fixed } from '../operators/extract/fixed/format.ts';
import { json } from '../operators/extract/json/format.ts';
import { orc } from '../operators/extract/orc/format.ts';
import { parquet } from '../operators/extract/parquet/format.ts';
import type { BadDataDefinition, DestinationDefinition } from './core/destination.ts';
import type { Format } from './core/format.ts';
import type { CreateUnpacker } from './core/message.ts';
import type { SourceDefinition } from './core/source.ts';

// A definition is light: it loads its implementation on first use. Its options are checked
// against its schema before it is given them, which is what makes these casts sound.
export const sources = [filesystem, s3, kafka, inline] as unknown as readonly SourceDefinition[];
export const formats = [delimited, json, fixed, binary, avro, parquet, orc] as unknown as readonly Format[];

export const destinations = [delta, kafkaDestination, postgres, program] as unknown as readonly DestinationDefinition[];
export const badDataTarget = kafkaBadData as unknown as BadDataDefinition;

/** By source. They are listed apart so that the workers' bundle holds no source. */
export const unpackers: Readonly<Record<string, CreateUnpacker | undefined>> = {
  kafka: createKafkaUnpacker,
  messages: createMessagesUnpacker,
};

export function findFormat(name: string): Format | undefined {
  return formats.find(({ names }) => names.includes(name));
}
