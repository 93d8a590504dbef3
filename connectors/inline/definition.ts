import type { OptionsOf } from '../../src/core/options.ts';
import type { SourceDefinition } from '../../src/core/source.ts';
import { fileMetadata } from '../files/metadata.ts';

const options = {
  type: 'object',
  additionalProperties: false,
  required: ['data'],
  properties: { data: { description: 'The text to load, as one file named `inline`.', type: 'string' } },
} as const;

export const inline: SourceDefinition<OptionsOf<typeof options>> = {
  name: 'inline',
  options,
  defaultMode: 'batch',
  metadata: fileMetadata,
  create: async ({ data }) => (await import('./source.ts')).createSource(data),
};
