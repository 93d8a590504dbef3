import { map, NEVER } from 'rxjs';
import { fileMetadata } from '../../../connectors/files/metadata.ts';
import type { FileOptions } from '../../../connectors/files/options.ts';
import type { FileStore, FileVersion } from '../../../connectors/files/store.ts';
import type { SourceDefinition } from '../../core/source.ts';
import type { FileSource } from '../api/contracts.ts';
import { guarded, NO_OPTIONS, POLL_MS } from './guard.ts';

const options: FileOptions = {
  sort_by: 'filename',
  sort_direction: 'asc',
  on_file_change: 'hold',
  compression_method: 'auto',
};

export function filesDefinition(own: FileSource): SourceDefinition {
  return {
    name: 'files',
    options: NO_OPTIONS,
    defaultMode: 'continuous',
    metadata: fileMetadata,
    async create() {
      const { Sequence } = await import('../../../connectors/files/sequence.ts');
      const { sourceOfFiles } = await import('../../../connectors/files/source.ts');
      const sequence = new Sequence(options, '', (name) => name);
      return sourceOfFiles(`files:${own.id}`, { options, root: '', sequence, createStore: () => storeOf(own) });
    },
  };
}

function storeOf(own: FileSource): FileStore {
  const subject = `Source ${own.id}`;
  const list = (): Promise<FileVersion[]> =>
    guarded(subject, async () =>
      Array.from(await own.list(), ({ name, size, modified }) => ({
        name,
        size,
        modified,
        version: `${size} ${modified}`,
      })),
    );
  const read = async ({ name, size }: FileVersion, into: Uint8Array, position: number): Promise<number> => {
    const wanted = Math.min(into.length, size - position);
    let filled = 0;
    while (filled < wanted) {
      const bytes = await guarded(subject, () => own.read(name, position + filled, wanted - filled));
      if (bytes.length === 0) break;
      into.set(bytes.subarray(0, wanted - filled), filled);
      filled = Math.min(wanted, filled + bytes.length);
    }
    return filled;
  };
  return {
    label: own.id,
    isImmutable: own.isImmutable === true,
    concurrency: 1,
    selects: () => true,
    list: async () => ({ files: await list(), problems: [] }),
    sweepIntervalMs: () => own.pollMs ?? POLL_MS,
    stat: async (name) => (await list()).find((file) => file.name === name),
    open: async (file) => ({
      file,
      read: (into, position) => read(file, into, position),
      isUnchanged: async () => true,
      close: async () => {},
    }),
    remove: async () => false,
    wakeUps: () => own.changes?.pipe(map(() => undefined)) ?? NEVER,
  };
}
