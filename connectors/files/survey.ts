import { RETRACTED, retractedSize } from '../../src/core/removal.ts';
import type { Checkpoint, StreamNote } from '../../src/core/stream.ts';
import type { Sighting, Survey, SurveyContext } from '../../src/core/survey.ts';
import { Discovery } from './discovery.ts';
import { type Entry, FileLedger } from './file-ledger.ts';
import type { FileSettings } from './file-source.ts';
import { isTemporaryName } from './filter.ts';
import { openEntry } from './opener.ts';
import type { Finding, ReadContext } from './opening.ts';
import type { FileStore } from './store.ts';
import { HELD } from './verdicts.ts';

type Verdict = Pick<Sighting, 'status' | 'message'>;

/** Nothing is emitted, so nothing is paid for. */
const FREE: ReadContext['credits'] = { sliceBytes: 64 * 1024, acquire: async () => {}, refund: () => {} };
/** What a run found out by reading, which holds until the file changes. */
const LASTING: readonly StreamNote['status'][] = ['FAILED', 'CHANGED', 'WAITING'];

/** Finds the files as a run would, in a copy of its ledger. Only those that have changed since they were begun are opened. */
export async function surveyFiles(store: FileStore, settings: FileSettings, context: SurveyContext): Promise<Survey> {
  const { options, sequence } = settings;
  const checkpoints = new Map<string, Checkpoint>(context.checkpoints);
  const ledger = new FileLedger({
    checkpoints,
    note: (streamId, note) => void checkpoints.set(streamId, { ...checkpoints.get(streamId), note }),
  });
  const versions = new Map(Array.from(ledger.entries, (entry) => [entry, entry.file.version]));
  const { due, vanished, problems } = await new Discovery(store, ledger, sequence).sweep();
  const reads = { ...context, credits: FREE, compression: options.compression_method, isWanted: () => true };

  const verdictOn = async (entry: Entry): Promise<Verdict> => {
    const { note, horizon } = checkpoints.get(entry.id) as Checkpoint;
    if (note && LASTING.includes(note.status) && versions.get(entry) === entry.file.version) return note;
    if (!horizon) return { status: 'PENDING' };
    const finding = await examine(store, entry, ledger, reads);
    if (finding.kind === 'unreadable') return { status: 'FAILED', message: finding.message };
    if (finding.kind === 'retracted') return RETRACTED;
    if (finding.kind === 'rewritten')
      return options.on_file_change === 'hold' && retractedSize(horizon.place) === undefined
        ? { status: 'CHANGED', message: HELD }
        : { status: 'PENDING', message: 'the file was rewritten, and its new content is still to load' };
    const isWhole = finding.kind === 'readable' && ledger.bytesLoaded(entry) >= entry.file.size;
    return { status: isWhole ? 'LOADED' : 'PENDING' };
  };

  const streams = new Map<string, Sighting>();
  const put = ({ id, file }: Entry, { status, message }: Verdict): void =>
    void streams.set(id, { name: file.name, size: file.size, status, message });
  for (const [streamId, { note }] of checkpoints) if (note) streams.set(streamId, note);
  for (const entry of ledger.entries) {
    const isUnlisted = problems.some(({ place }) => entry.file.name.startsWith(place));
    if (entry.status === 'PENDING' && !isUnlisted)
      put(entry, { status: 'EXCLUDED', message: 'the definition no longer chooses this file' });
    else if (entry.status !== 'PENDING') put(entry, checkpoints.get(entry.id)?.note ?? entry);
  }
  for (const entry of vanished) {
    const isWhole = ledger.bytesLoaded(entry) >= entry.file.size;
    if (retractedSize(ledger.placeOf(entry)) !== undefined) put(entry, RETRACTED);
    else
      put(
        entry,
        isWhole ? { status: 'LOADED' } : { status: 'VANISHED', message: 'the file vanished with bytes unread' },
      );
  }
  for (const entry of due) put(entry, await verdictOn(entry));
  return { label: store.label, streams, problems: problems.map(({ message }) => message) };
}

async function examine(store: FileStore, entry: Entry, ledger: FileLedger, context: ReadContext): Promise<Finding> {
  const place = ledger.placeOf(entry);
  const opening = await openEntry(store, { entry, place, furthest: place, context });
  if (!('opened' in opening)) return opening;
  try {
    const finding = opening.kind === 'readable' ? opening : await opening.examine();
    if (finding.kind === 'readable') await finding.pass.discard?.();
    return finding;
  } finally {
    await opening.opened.close();
  }
}

/** Why a source does not take a file. Undefined if there is no such file. */
export async function whyPassedOver(
  store: FileStore,
  { root, sequence }: FileSettings,
  name: string,
): Promise<string | undefined> {
  const file = await store.stat(name);
  if (!file) return undefined;
  if (!store.selects(name)) {
    return name.startsWith(root) && name.slice(root.length).split('/').some(isTemporaryName)
      ? `its name is hidden or temporary, and ${store.label} does not ask for such a file`
      : `it does not match ${store.label}`;
  }
  if (!sequence.hasName(name)) return 'its name is outside START_FILENAME and END_FILENAME';
  if (!sequence.hasTimes(file)) return 'its time is outside the START and END timestamps of the source';
  return `a listing of ${store.label} does not give it as a file of its own. It may be a link, or have just arrived`;
}
