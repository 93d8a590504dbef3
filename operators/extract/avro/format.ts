import { messageOf } from '../../../src/core/errors.ts';
import type { Format } from '../../../src/core/format.ts';
import { type AvroOptions, avroOptions } from './options.ts';

export const avro: Format<AvroOptions> = {
  names: ['avro'],
  options: avroOptions,
  pointIsDecimal: true,
  hasBytes: true,
  readsNested: true,
  rescues: true,
  declaredFields: async (...given) => (await import('./declared-fields.ts')).declaredFields(...given),

  container: {
    isTyped: false,

    checkOptions(options) {
      const stated = Object.entries(options).find(([name, value]) => name.startsWith('schema') && value !== undefined);
      return stated && `${stated[0].toUpperCase()} is for messages: an Avro file has its own schema.`;
    },

    async *listGroups(file) {
      const { listGroups } = await import('./groups.ts');
      yield* listGroups(file);
    },

    async createDecoder(options, fields) {
      const { AvroDecoder } = await import('./decoder.ts');
      const decoder = new AvroDecoder(options, fields);
      return (group) => decoder.decode(group);
    },
  },

  messaging: {
    async checkOptions({ schema, schema_registry_url: url }) {
      if (!schema === !url) return 'AVRO needs either SCHEMA or SCHEMA_REGISTRY_URL.';
      if (url)
        return URL.canParse(url) && /^https?:/i.test(url)
          ? undefined
          : 'SCHEMA_REGISTRY_URL is not an http or https URL.';
      const { parseSchemas } = await import('./parse-schemas.ts');
      try {
        parseSchemas([schema as string], 'text');
        return undefined;
      } catch (error) {
        return `SCHEMA is not an Avro schema: ${messageOf(error)}.`;
      }
    },

    createSchemaLookup: (options) => async (id, signal) => {
      const { lookUpSchema } = await import('../../../src/codecs/schema-registry.ts');
      return lookUpSchema(options, id, signal);
    },

    async createScanner(options, fields) {
      const { AvroScanner } = await import('./scanner.ts');
      return new AvroScanner(options, fields);
    },
  },
};
