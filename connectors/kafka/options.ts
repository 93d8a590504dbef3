import type { OptionsOf } from '../../src/core/options.ts';

export const text = (description: string) => ({ description, type: 'string', minLength: 1 }) as const;
const OFFSETS = 'a JSON object of offsets, such as `\'{"0": 120, "orders/1": 80}\'`';

// Options that CONFIG can give too have no `default`, so that a conflict between the two shows.
export const clientOptions = {
  bootstrap_servers: {
    description: 'Brokers to ask first, as `host:port`, in a list or with commas between them.',
    type: 'array',
    items: { type: 'string' },
    minItems: 1,
  },
  security_protocol: {
    description:
      'Unless stated, `sasl_ssl` with any SASL option, `ssl` with any SSL option, and otherwise `plaintext`.',
    type: 'string',
    enum: ['plaintext', 'ssl', 'sasl_plaintext', 'sasl_ssl'],
  },
  sasl_mechanism: {
    description: 'Unless stated, `plain`.',
    type: 'string',
    enum: ['plain', 'scram-sha-256', 'scram-sha-512'],
  },
  sasl_username: text('The user to log in as.'),
  sasl_password: text("That user's password."),
  ssl_ca_location: text("A PEM file of the authorities to trust, in place of Node's own."),
  ssl_certificate_location: text("A PEM file of the client's certificate, for mutual TLS."),
  ssl_key_location: text("A PEM file of the client's key."),
  ssl_key_password: text('The password of that key, if it is encrypted.'),
  ssl_endpoint_identification_algorithm: {
    description: "`none` takes a trusted certificate that does not name the broker's host. Unless stated, `https`.",
    type: 'string',
    enum: ['https', 'none'],
  },
  client_id: text('The name that brokers know this client by. Unless stated, `penstock`.'),
} as const;

export const kafkaOptions = {
  type: 'object',
  additionalProperties: false,
  required: ['bootstrap_servers'],
  properties: {
    ...clientOptions,
    topic: { description: 'A topic, or a list of topics.', type: 'array', items: { type: 'string' }, minItems: 1 },
    topic_pattern: text(
      "A regular expression that the whole of a topic's name must match. Topics that appear later are picked up.",
    ),
    auto_offset_reset: {
      description: 'Where a new pipeline starts. Unless stated, `earliest`. It never resets a pipeline that has begun.',
      type: 'string',
      enum: ['earliest', 'latest'],
    },
    start_offsets: text(`Where a new pipeline starts: ${OFFSETS}. Other partitions follow \`AUTO_OFFSET_RESET\`.`),
    start_timestamp: text(
      'A new pipeline starts at the first message of this time or later: ISO 8601, in UTC unless it has an offset.',
    ),
    end_offsets: text(`Makes a batch that ends before these offsets: \`'latest'\`, or ${OFFSETS}.`),
    end_timestamp: text('Makes a batch that ends before the first message of this time or later.'),
    isolation_level: {
      description: 'Whether messages of open and aborted transactions are left out. Unless stated, `read_committed`.',
      type: 'string',
      enum: ['read_committed', 'read_uncommitted'],
    },
    group_id: text(
      "The consumer group that offsets are copied to. Unless stated, `penstock-` and the pipeline's name, which outside the default database is `database.name`.",
    ),
    write_offsets: {
      description: 'Copy offsets to the consumer group, for lag monitors. They are never read back.',
      type: 'boolean',
      default: true,
    },
    refresh_seconds: {
      description: 'How often to look for new partitions and topics.',
      type: 'number',
      minimum: 0.05,
      maximum: 86400,
      default: 5,
    },
    config: text(
      'A JSON object of Kafka client settings, such as `security.protocol`, `sasl.jaas.config` and `group.id`, in place of the options of the same names.',
    ),
  },
} as const;

export type KafkaOptions = OptionsOf<typeof kafkaOptions>;

export type ClientOptions = Pick<KafkaOptions, keyof typeof clientOptions | 'config'>;
