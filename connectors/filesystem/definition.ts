import { resolve } from 'node:path';
import { PenstockError } from '../../src/core/errors.ts';
import type { OptionsOf } from '../../src/core/options.ts';
import type { SourceDefinition } from '../../src/core/source.ts';
import { fileMetadata } from '../files/metadata.ts';
import { fileOptions } from '../files/options.ts';

const options = {
  type: 'object',
  additionalProperties: false,
  properties: {
    prefix: { description: 'The folder that the files are under.', type: 'string', minLength: 1 },
    filter: {
      description:
        'A path or a glob, relative to `PREFIX`. `*` stays in one folder and `**` crosses folders; `?`, `[a-z]` and `{a,b}` work. Unless stated, every file.',
      type: 'string',
      minLength: 1,
    },
    settle_seconds: {
      description:
        'How long a file must be quiet before a last record with no end is taken as complete. Unless stated, 30, or 2 in a run that ends.',
      type: 'number',
      minimum: 0,
      maximum: 86400,
    },
    ...fileOptions,
  },
} as const;

export const filesystem: SourceDefinition<OptionsOf<typeof options>> = {
  name: 'filesystem',
  options,
  defaultMode: 'batch',
  metadata: fileMetadata,

  async create(settings, directory) {
    if (settings.prefix === undefined && settings.filter === undefined)
      throw new PenstockError('FILESYSTEM needs PREFIX, FILTER or both.');
    const [{ openFiles }, { FileFilter }, { DirectoryStore }] = await Promise.all([
      import('../files/file-source.ts'),
      import('../files/filter.ts'),
      import('./directory-store.ts'),
    ]);
    const glob = settings.filter ?? '**';
    const filter = new FileFilter(glob);
    const root = resolve(directory, settings.prefix ?? '.', filter.base);
    const label = resolve(directory, settings.prefix ?? '.', glob);
    return {
      fingerprint: `filesystem:${label}`,
      open: (context) => openFiles(new DirectoryStore(root, filter, label, context.dataDirectory), settings, context),
    };
  },
};
