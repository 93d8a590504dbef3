import type { DestinationDefinition } from '../../src/core/destination.ts';
import type { OptionsOf } from '../../src/core/options.ts';
import { serviceOptions } from '../s3/options.ts';

const options = {
  type: 'object',
  additionalProperties: false,
  required: ['url'],
  properties: {
    url: {
      description: 'A folder, or `s3://bucket/prefix`. Each table is a folder in it.',
      type: 'string',
      minLength: 1,
    },
    pace_seconds: {
      description: 'The least time between the commits of a continuous pipeline that has caught up.',
      type: 'number',
      minimum: 0,
      maximum: 86400,
      default: 60,
    },
    ...serviceOptions,
  },
} as const;

export type DeltaOptions = OptionsOf<typeof options>;

export const delta: DestinationDefinition<DeltaOptions> = {
  name: 'delta',
  options,
  shown: ['url', 'pace_seconds', 'endpoint', 'region', 'enable_path_style_access', 'read_timeout_seconds'],
  hasSeparateTables: true,
  create: async (given, context) => new (await import('./destination.ts')).DeltaDestination(given, context),
};
