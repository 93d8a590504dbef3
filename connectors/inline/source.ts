import { hash } from 'node:crypto';
import { NEVER } from 'rxjs';
import type { Source, SourceContext } from '../../src/core/source.ts';
import { openFiles } from '../files/file-source.ts';
import type { FileOptions } from '../files/options.ts';
import { Sequence } from '../files/sequence.ts';
import type { FileStore } from '../files/store.ts';

const NAME = 'inline';
const options: FileOptions = {
  sort_by: 'filename',
  sort_direction: 'asc',
  on_file_change: 'hold',
  compression_method: 'none',
};

/** One file that never changes. Other text is another source. */
export function createSource(text: string): Source {
  const bytes = Buffer.from(text);
  const file = { name: NAME, size: bytes.length, modified: Date.now(), version: hash('sha256', bytes) };
  const store: FileStore = {
    label: NAME,
    isImmutable: true,
    concurrency: 1,
    selects: (name) => name === NAME,
    list: async () => ({ files: [file], problems: [] }),
    sweepIntervalMs: () => Number.POSITIVE_INFINITY,
    stat: async () => file,
    open: async () => ({
      file,
      read: async (into, position) => bytes.copy(into, 0, position),
      isUnchanged: async () => true,
      close: async () => {},
    }),
    remove: async () => false,
    wakeUps: () => NEVER,
  };
  const settings = { options, root: '', sequence: new Sequence(options, '', (name) => name), createStore: () => store };
  // The text is characters already, whatever the files that it stands in for are saved in.
  const asText = ({ reading }: SourceContext): SourceContext['reading'] => ({
    ...reading,
    options: { ...reading.options, charset_name: 'UTF-8' },
  });
  return {
    fingerprint: `inline:${file.version}`,
    checkFormat: ({ scanning, names }) => (scanning ? undefined : `${names[0].toUpperCase()} cannot be given as text.`),
    open: (context) => openFiles(settings, { ...context, reading: asText(context) }),
  };
}
