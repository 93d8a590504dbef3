import { resolve } from 'node:path';
import { PenstockError } from '../../src/core/errors.ts';
import type { OptionsOf } from '../../src/core/options.ts';
import type { SourceContext, SourceDefinition } from '../../src/core/source.ts';
import { fileMetadata } from '../files/metadata.ts';
import { fileOptions } from '../files/options.ts';
import type { FileStore } from '../files/store.ts';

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

  async create(settings, directory) {
    if ((settings.prefix ?? settings.filter ?? settings.filter_glob ?? settings.filter_regex) === undefined)
      throw new PenstockError('FILESYSTEM needs PREFIX, FILTER or both.');
    const [{ openFiles }, { FileFilter }, { Sequence }, { DirectoryStore }] = await Promise.all([
      import('../files/file-source.ts'),
      import('../files/filter.ts'),
      import('../files/sequence.ts'),
      import('./directory-store.ts'),
    ]);
    const folder = resolve(directory, settings.prefix ?? '.');
    const filter = new FileFilter(settings);
    const sequence = new Sequence(settings, folder, (name) => resolve(folder, name));
    const label = settings.filter_regex ? `${folder}/${filter.text}` : resolve(folder, filter.text);
    const createStore = ({ dataDirectory }: SourceContext): FileStore =>
      new DirectoryStore(resolve(folder, filter.base), filter, label, dataDirectory);
    return {
      fingerprint: `filesystem:${label}`,
      open: (context) => openFiles({ options: settings, sequence, createStore }, context),
    };
  },
};
