import type { DestinationDefinition } from '../../src/core/destination.ts';
import type { OptionsOf } from '../../src/core/options.ts';

const options = {
  type: 'object',
  additionalProperties: false,
  required: ['url'],
  properties: {
    url: {
      description:
        "`postgres://user:password@host:port/database`, with libpq's parameters such as `?sslmode=verify-full`.",
      type: 'string',
      minLength: 1,
    },
    password: { description: "In place of the URL's, and needing no escapes.", type: 'string' },
    timeout_seconds: {
      description: 'How long to wait for a connection, for a lock, or for a server that is silent and not at work.',
      type: 'number',
      minimum: 0.1,
      maximum: 86400,
      default: 10,
    },
  },
} as const;

export type PostgresOptions = OptionsOf<typeof options>;

export const postgres: DestinationDefinition<PostgresOptions> = {
  name: 'postgres',
  options,
  replays: true,
  shown: ['timeout_seconds'],
  create: async (given, context) => (await import('./destination.ts')).createDestination(given, context),
};
