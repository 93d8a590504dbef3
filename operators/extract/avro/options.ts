import type { OptionsOf } from '../../../src/core/options.ts';

export const avroOptions = {
  type: 'object',
  additionalProperties: false,
  properties: {
    schema: { description: 'The schema, as JSON, of messages that are bare Avro.', type: 'string', minLength: 1 },
    schema_registry_url: {
      description:
        "A Confluent schema registry. Each message then starts with a zero byte and the id of its writer's schema.",
      type: 'string',
      minLength: 1,
    },
    schema_registry_username: { description: "The user for the registry's basic authentication.", type: 'string' },
    schema_registry_password: { description: "That user's password.", type: 'string' },
    bytes_as: {
      description:
        'How `bytes` and `fixed` values are given: as the `text` that they hold, which rejects a record where that is not UTF-8, or in `hex`, for `unhex()`.',
      type: 'string',
      enum: ['text', 'hex'],
      default: 'text',
    },
  },
} as const;

export type AvroOptions = OptionsOf<typeof avroOptions>;
