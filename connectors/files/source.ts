import { Failure, UnreadableFile } from '../../src/core/errors.ts';
import type { Source } from '../../src/core/source.ts';
import { concurrently } from './concurrently.ts';
import { wasRenamed } from './file-ledger.ts';
import { type FileSettings, openFiles } from './file-source.ts';
import { givenFiles } from './given-files.ts';
import { Loads } from './loads.ts';
import type { FileStore, FileVersion } from './store.ts';

/** The source that reads a store's files. */
export function sourceOfFiles(fingerprint: string, settings: FileSettings): Source {
  const { root, sequence } = settings;
  const withStore = async <Result>(dataDirectory: string, work: (store: FileStore) => Promise<Result>) => {
    const store = settings.createStore({ dataDirectory, count: () => {} });
    return work(store).finally(() => store.close?.());
  };
  const list = async (store: FileStore): Promise<FileVersion[]> => {
    const { files, problems } = await store.list();
    if (problems.length > 0) throw new Failure('fatal', problems[0].message);
    const chosen = files.filter((file) => sequence.hasName(file.name) && sequence.hasTimes(file));
    return sequence.sort(chosen.map((file) => ({ file }))).map(({ file }) => file);
  };
  return {
    fingerprint,
    checkFormat: ({ container, names }) =>
      container && !['auto', 'none'].includes(settings.options.compression_method)
        ? `${names[0].toUpperCase()} files name their own codecs, so COMPRESSION_METHOD does not apply to them.`
        : undefined,
    open: (context) => openFiles(settings, context),
    survey: (context) =>
      withStore(context.dataDirectory, async (store) =>
        (await import('./survey.ts')).surveyFiles(store, settings, context),
      ),
    files: {
      root,
      wasRenamed,
      loadOf: (name, checkpoints) => new Loads(checkpoints).of(name),
      whyPassedOver: (name, dataDirectory) =>
        withStore(dataDirectory, async (store) => (await import('./survey.ts')).whyPassedOver(store, settings, name)),
      list: (dataDirectory) => withStore(dataDirectory, list),
      only(files) {
        const source = sourceOfFiles(fingerprint, givenFiles(settings, files));
        return { ...source, open: (context) => source.open({ ...context, finite: true }) };
      },
      remove: (files) => withStore('', (store) => concurrently(files, store.concurrency, (file) => kept(store, file))),
    },
  };
}

/** Removes a file, and gives it back if it is now another version. */
async function kept(store: FileStore, file: FileVersion): Promise<FileVersion | undefined> {
  try {
    return (await store.remove(file)) ? undefined : file;
  } catch (error) {
    throw error instanceof UnreadableFile ? new Failure('fatal', `${file.name}: ${error.message}`) : error;
  }
}
