import { NEVER } from 'rxjs';
import { Failure } from '../../src/core/errors.ts';
import type { FileSettings } from './file-source.ts';
import type { FileStore, FileVersion, OpenFile } from './store.ts';

function changed(name: string): Failure {
  return new Failure('fatal', `${name}: the file was changed or removed after it was listed`);
}

/** Fails as soon as a read may not be of the version that was opened. */
function pinned(opened: OpenFile): OpenFile {
  const checked =
    (read: OpenFile['read']): OpenFile['read'] =>
    async (into, position) => {
      const count = await read.call(opened, into, position);
      if (!(await opened.isUnchanged())) throw changed(opened.file.name);
      return count;
    };
  return {
    file: opened.file,
    read: checked(opened.read),
    readRange: opened.readRange && checked(opened.readRange),
    isUnchanged: async () => true,
    close: () => opened.close(),
  };
}

function storeOf(store: FileStore, files: readonly FileVersion[], ranks: ReadonlyMap<string, number>): FileStore {
  return {
    label: store.label,
    isImmutable: true,
    concurrency: store.concurrency,
    selects: (name) => ranks.has(name),
    list: async () => ({ files, problems: [] }),
    sweepIntervalMs: () => Number.POSITIVE_INFINITY,
    stat: async (name) => files[ranks.get(name) ?? -1],
    async open(file) {
      const opened = await store.open(file);
      if (opened?.file.version === file.version) return pinned(opened);
      await opened?.close();
      throw changed(file.name);
    },
    remove: (file) => store.remove(file),
    wakeUps: () => NEVER,
    close: () => store.close?.(),
  };
}

/** The settings that read just these versions, in this order, each taken as complete. */
export function givenFiles(settings: FileSettings, files: readonly FileVersion[]): FileSettings {
  const ranks = new Map(files.map(({ name }, rank) => [name, rank]));
  const rankOf = ({ file }: { readonly file: FileVersion }): number => ranks.get(file.name) ?? 0;
  return {
    ...settings,
    sequence: {
      hasName: () => true,
      hasTimes: () => true,
      sort: (items) => items.toSorted((left, right) => rankOf(left) - rankOf(right)),
    },
    createStore: (context) => storeOf(settings.createStore(context), files, ranks),
  };
}
