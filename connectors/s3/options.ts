import type { OptionsOf } from '../../src/core/options.ts';
import { fileOptions } from '../files/options.ts';
import { clientOptions, kafkaOptions } from '../kafka/options.ts';

/** How a service is reached, whatever is done with it. */
export const serviceOptions = {
  endpoint: { description: "The service's URL. Unless stated, Amazon's for `REGION`.", type: 'string', minLength: 1 },
  region: {
    description: 'Unless stated, the region in an Amazon `ENDPOINT`, or `AWS_REGION`, or `us-east-1`.',
    type: 'string',
    minLength: 1,
  },
  enable_path_style_access: {
    description:
      "Put the bucket in the path, and not in the host name. Unless stated, true for an `ENDPOINT` that is not Amazon's.",
    type: 'boolean',
  },
  access_key_id: {
    description: "With both keys empty, access is anonymous. With neither stated, the AWS SDK's chain is tried first.",
    type: 'string',
  },
  secret_access_key: { description: 'The secret of `ACCESS_KEY_ID`.', type: 'string' },
  session_token: { description: 'The token that comes with temporary keys.', type: 'string' },
  read_timeout_seconds: {
    description: 'How long a request may go without a byte before it is made again.',
    type: 'number',
    minimum: 0.05,
    maximum: 3600,
    default: 30,
  },
} as const;

/** `MONITOR KAFKA TOPIC 't'` is the option `monitor_topic`. */
export const MONITOR = 'monitor_';

const ofMonitor = { ...clientOptions, topic: kafkaOptions.properties.topic, config: kafkaOptions.properties.config };
const monitorOptions = Object.fromEntries(
  Object.entries(ofMonitor).map(([name, schema]) => [
    MONITOR + name,
    {
      ...schema,
      description: `\`${name.toUpperCase()}\` of [\`MONITOR KAFKA\`](s3.md#event-notifications), as for a Kafka source.`,
    },
  ]),
) as { readonly [Name in keyof typeof ofMonitor as `monitor_${Name}`]: (typeof ofMonitor)[Name] };

export const s3Options = {
  type: 'object',
  additionalProperties: false,
  required: ['bucket'],
  properties: {
    bucket: { description: "The bucket's name.", type: 'string', minLength: 1 },
    ...serviceOptions,
    ...fileOptions,
    poll_seconds: {
      description: 'How often a continuous pipeline looks for new objects.',
      type: 'number',
      minimum: 0.05,
      maximum: 86400,
      default: 2,
    },
    sweep_seconds: {
      description:
        'How often it lists every object, to find changed ones and new ones that sort among the old. Unless stated, five polls for each request that the listing takes, and with a monitor five minutes at least.',
      type: 'number',
      minimum: 0.05,
    },
    max_concurrency: {
      description: 'How many objects are read at once.',
      type: 'integer',
      minimum: 1,
      maximum: 128,
      default: 32,
    },
    ...monitorOptions,
  },
} as const;

export type S3Options = OptionsOf<typeof s3Options>;
export type AccessOptions = Pick<S3Options, 'bucket' | keyof typeof serviceOptions>;
