import { BIGINT, INTEGER, TEXT, TIMESTAMP } from '../../src/core/column-type.ts';
import type { CreateUnpacker } from '../../src/core/message.ts';
import type { SourceDefinition } from '../../src/core/source.ts';
import { type KafkaOptions, kafkaOptions } from './options.ts';

export const kafka: SourceDefinition<KafkaOptions> = {
  name: 'kafka',
  options: kafkaOptions,
  defaultMode: 'continuous',
  hasPartitions: true,
  endingOptions: ['end_offsets', 'end_timestamp'],
  metadata: {
    topic: TEXT,
    partition: INTEGER,
    offset: BIGINT,
    timestamp: TIMESTAMP,
    key: TEXT,
    key_hex: TEXT,
    headers: TEXT,
    'header:': TEXT,
    'header_hex:': TEXT,
  },

  async create(options, directory) {
    const { createSource } = await import('./source.ts');
    return createSource(options, directory);
  },
};

export const createKafkaUnpacker: CreateUnpacker = async (metadataKeys) => {
  const { unpack } = await import('./records/unpack.ts');
  return (parcel, capacity) => unpack(parcel, capacity, metadataKeys);
};
