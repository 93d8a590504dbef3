import type { OptionsOf } from '../../src/core/options.ts';
import type { SourceDefinition } from '../../src/core/source.ts';
import { fileMetadata } from '../files/metadata.ts';
import { fileOptions } from '../files/options.ts';

const options = {
  type: 'object',
  additionalProperties: false,
  properties: {
    ...fileOptions,
    settle_seconds: {
      description:
        'How long a file must be quiet before a last record with no end is taken as complete. Unless stated, 30, or 2 in a run that ends.',
      type: 'number',
      minimum: 0,
      maximum: 86400,
    },
  },
} as const;

export const filesystem: SourceDefinition<OptionsOf<typeof options>> = {
  name: 'filesystem',
  options,
  defaultMode: 'batch',
  metadata: fileMetadata,
  create: async (settings, directory) => (await import('./source.ts')).createSource(settings, directory),
};
