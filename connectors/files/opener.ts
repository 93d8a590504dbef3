import { UnreadableFile } from '../../src/core/errors.ts';
import type { Place } from '../../src/core/stream.ts';
import type { Entry } from './file-ledger.ts';
import { type FileMark, hasMark, hasSameHead, type MarkOrigin } from './mark.ts';
import type { Finding, Opening, ReadContext } from './opening.ts';
import { beginSlices } from './slices.ts';
import { type FileStore, type FileVersion, Interrupted, type OpenFile } from './store.ts';

/** Checking all the loaded bytes of a growing file takes one part in this many of the time, at most. */
const CHECK_DUTY = 50;
/** A file that keeps changing rests this many times as long as it took to examine. */
const REST_FACTOR = 4;

/** Opens an entry's file, and does what little can be done ahead of its turn. */
export async function openEntry(store: FileStore, entry: Entry, place: Place, context: ReadContext): Promise<Opening> {
  let opened: OpenFile | undefined;
  let opening: Opening | undefined;
  try {
    const openedAt = Date.now();
    opened = await store.open(entry.file);
    if (!opened || opened.file.identity !== entry.file.identity) return { kind: 'moved' };
    const { container } = context.reading.format;
    if (!container) {
      const finding = await checkBytes(opened, entry, place, context);
      opening = (finding.kind === 'readable' ? { ...finding, opened, openedAt } : finding) as Opening;
      return opening;
    }
    const [{ Snapshot }, { GroupPass }] = await Promise.all([import('./snapshot.ts'), import('./group-pass.ts')]);
    const snapshot = await Snapshot.take(opened, store.isImmutable);
    const examine = async (): Promise<Finding> => {
      const pass = new GroupPass(snapshot, container, context);
      const isVouched = isVouchedFor(snapshot.file, entry, place);
      const obstacle = place.source === undefined ? undefined : await pass.check(place.source, isVouched);
      if (!obstacle) verify(entry, snapshot.file);
      return obstacle ?? { kind: 'readable', pass };
    };
    opening = { kind: 'unexamined', opened, openedAt, examine: () => paced(entry, examine) };
    return opening;
  } catch (error) {
    return findingOf(error, 'unreadable');
  } finally {
    if (!opening || !('opened' in opening)) await opened?.close();
  }
}

function findingOf<Kind extends 'unreadable' | 'damaged'>(
  error: unknown,
  kind: Kind,
): { kind: 'moved' } | { kind: Kind; message: string } {
  if (error instanceof Interrupted) return { kind: 'moved' };
  if (error instanceof UnreadableFile) return { kind, message: error.message };
  throw error;
}

async function paced(entry: Entry, examine: () => Promise<Finding>): Promise<Finding> {
  const started = Date.now();
  const isBegun = entry.verified !== undefined;
  const finding = await examine().catch((error: unknown) => findingOf(error, 'damaged'));
  if (isBegun || finding.kind !== 'readable') entry.restsUntil = Date.now() + (Date.now() - started) * REST_FACTOR;
  return finding;
}

/** Whether this version is already known to start with what was loaded. */
function isVouchedFor({ version }: FileVersion, entry: Entry, { source }: Place): boolean {
  return entry.verified === version || (source as MarkOrigin | undefined)?.version === version;
}

function verify(entry: Entry, { version }: FileVersion): void {
  entry.verified = version === entry.file.version ? entry.file.version : version;
}

async function checkBytes(opened: OpenFile, entry: Entry, place: Place, context: ReadContext): Promise<Finding> {
  const { file } = opened;
  const { position } = place;
  const mark = place.source as FileMark | undefined;
  // An earlier definition read it as a container, so the position is not a byte.
  if (mark && 'paths' in mark) return { kind: 'rewritten', mayBeRefilling: false };
  if (mark && !isVouchedFor(file, entry, place)) {
    const started = Date.now();
    const isGrowth = file.identity !== undefined && file.identity === mark.identity && file.size > position;
    const quick = isGrowth && started < (entry.trustedUntil ?? 0);
    if (!(await hasMark(opened, mark, quick))) {
      return {
        kind: 'rewritten',
        mayBeRefilling: file.size < position && (file.size === 0 || (await hasSameHead(opened, mark))),
      };
    }
    if (!quick) entry.trustedUntil = Date.now() + (Date.now() - started) * CHECK_DUTY;
  }
  verify(entry, file);
  return beginSlices(opened, position, context);
}
