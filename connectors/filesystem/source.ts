import { join, resolve, sep } from 'node:path';
import { PenstockError } from '../../src/core/errors.ts';
import type { Source } from '../../src/core/source.ts';
import { FileFilter } from '../files/filter.ts';
import type { FileOptions } from '../files/options.ts';
import { Sequence } from '../files/sequence.ts';
import { sourceOfFiles } from '../files/source.ts';
import type { FileStore, StoreContext } from '../files/store.ts';
import { DirectoryStore } from './directory-store.ts';

export function createSource(options: FileOptions, directory: string): Source {
  const { prefix, filter: glob, filter_glob, filter_regex, name_prefix, object_key: keys } = options;
  if ((prefix ?? glob ?? filter_glob ?? filter_regex ?? name_prefix ?? keys) === undefined)
    throw new PenstockError('FILESYSTEM needs PREFIX, FILTER or both.');
  const folder = resolve(directory, prefix ?? '.');
  const filter = new FileFilter(options);
  const sequence = new Sequence(options, folder, (name) => resolve(folder, name));
  const label = (filter_regex ?? keys) ? `${folder}/${filter.text}` : resolve(folder, filter.text);
  const stated = keys && new Set(keys.map((key) => resolve(folder, key)));
  const createStore = ({ dataDirectory }: StoreContext): FileStore =>
    new DirectoryStore({ folder, filter, stated, label }, dataDirectory);
  return sourceOfFiles(`filesystem:${label}`, { options, root: join(folder, sep), sequence, createStore });
}
