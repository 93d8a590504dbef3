import type { OptionsOf } from '../../src/core/options.ts';
import { clientOptions, text } from './options.ts';

const producerOptions = {
  ...clientOptions,
  compression_type: {
    description: 'How record batches are compressed. Unless stated, `none`.',
    type: 'string',
    enum: ['none', 'gzip', 'snappy', 'lz4', 'zstd'],
  },
  state_topic: {
    ...text("The compacted topic that holds the pipelines' positions. Their transactional ids start with its name."),
    default: '_penstock_state',
  },
  transaction_timeout_seconds: {
    description: 'How long a commit may take, and so how long one that was cut off may hold up readers.',
    type: 'integer',
    minimum: 1,
    maximum: 86400,
    default: 120,
  },
  config: text(
    'A JSON object of Kafka client settings, such as `security.protocol`, `sasl.jaas.config` and `compression.type`, in place of the options of the same names.',
  ),
} as const;

export const destinationOptions = {
  type: 'object',
  additionalProperties: false,
  required: ['bootstrap_servers'],
  properties: {
    ...producerOptions,
    format: {
      description: "How a row becomes a message's value.",
      type: 'string',
      enum: ['json', 'avro'],
      default: 'json',
    },
    schema_registry_url: text("The Confluent schema registry that `avro` needs. A topic's subject is `<topic>-value`."),
    schema_registry_username: text("The user for the registry's basic authentication."),
    schema_registry_password: text("That user's password."),
    schema_from: {
      description:
        "`select` registers a schema made from the columns' types, and `subject` writes by the subject's latest one. Unless stated, `select`.",
      type: 'string',
      enum: ['select', 'subject'],
    },
    rejects_topic: { ...text('The topic that rejected records go to.'), default: '_penstock_rejects' },
  },
} as const;

export const badDataOptions = {
  type: 'object',
  additionalProperties: false,
  required: ['bootstrap_servers', 'topic'],
  properties: { topic: text('The topic that rejected records go to. It must exist.'), ...producerOptions },
} as const;

export type BadDataOptions = OptionsOf<typeof badDataOptions>;
export type DestinationOptions = OptionsOf<typeof destinationOptions>;
