import type { SourceDefinition } from '../../src/core/source.ts';
import { fileMetadata } from '../files/metadata.ts';
import { type S3Options, s3Options } from './options.ts';

export const s3: SourceDefinition<S3Options> = {
  name: 's3',
  options: s3Options,
  defaultMode: 'batch',
  metadata: fileMetadata,
  create: async (options, directory) => (await import('./source.ts')).createSource(options, directory),
};
