import type { Container } from '../../src/core/container.ts';
import { UnreadableFile } from '../../src/core/errors.ts';
import { checkBytes, checkRetracted, isVouchedFor, rest, vouchFor } from './checking.ts';
import { codingOf } from './coding.ts';
import type { Entry } from './file-ledger.ts';
import type { MarkOrigin } from './mark.ts';
import type { Finding, Opening, Subject } from './opening.ts';
import { beginSlices } from './slices.ts';
import { Snapshot } from './snapshot.ts';
import { type FileStore, Interrupted, type OpenFile } from './store.ts';

/** Opens an entry's file, and does what little can be done ahead of its turn. */
export async function openEntry(store: FileStore, subject: Subject): Promise<Opening> {
  const { entry } = subject;
  let opened: OpenFile | undefined;
  let opening: Opening | undefined;
  try {
    const openedAt = Date.now();
    opened = await store.open(entry.file);
    if (!opened || opened.file.identity !== entry.file.identity) return { kind: 'moved' };
    const examine = examinerOf(opened, subject);
    if (examine) {
      const snapshot = await Snapshot.take(opened, store.isImmutable);
      opening = { kind: 'unexamined', opened, openedAt, examine: () => paced(entry, examine(snapshot)) };
    } else {
      const finding = await examinePlain(opened, subject);
      opening = finding.kind === 'readable' ? { ...finding, opened, openedAt } : finding;
    }
    return opening;
  } catch (error) {
    return findingOf(error, 'unreadable');
  } finally {
    if (!opening || !('opened' in opening)) await opened?.close();
  }
}

/** Gives undefined for a file that is scanned as it is. */
function examinerOf(opened: OpenFile, subject: Subject): ((snapshot: Snapshot) => Promise<Finding>) | undefined {
  const { context, place } = subject;
  const { container } = context.reading.format;
  if (container) return (snapshot) => examineGroups(snapshot, container, subject);
  const coding = codingOf(opened.file, place.source as MarkOrigin | undefined, context);
  return coding && (async (snapshot) => (await import('./layers.ts')).examineLayers(snapshot, coding, subject));
}

async function examinePlain(opened: OpenFile, subject: Subject): ReturnType<typeof beginSlices> {
  const { entry, place, context } = subject;
  const { identity, size } = opened.file;
  const isGrowth =
    identity !== undefined && identity === (place.source as MarkOrigin | undefined)?.identity && size > place.position;
  const isTrusted = isGrowth && Date.now() < (entry.trustedUntil ?? 0);
  const depth = isVouchedFor(opened.file, subject) ? 'none' : isTrusted ? 'ends' : 'all';
  return (await checkBytes(opened, subject, depth)) ?? beginSlices(opened, place.position, context);
}

async function examineGroups(snapshot: Snapshot, container: Container, subject: Subject): Promise<Finding> {
  const { entry, furthest, context } = subject;
  const { GroupPass } = await import('./group-pass.ts');
  const pass = new GroupPass(snapshot, container, context);
  if (furthest.source !== undefined) {
    const started = Date.now();
    const obstacle = await pass.check(furthest.source, isVouchedFor(snapshot.file, subject));
    if (obstacle) return obstacle;
    rest(entry, started);
  }
  vouchFor(snapshot.file, entry);
  return checkRetracted(subject) ?? { kind: 'readable', pass };
}

function findingOf<Kind extends 'unreadable' | 'damaged'>(
  error: unknown,
  kind: Kind,
): { kind: 'moved' } | { kind: Kind; message: string } {
  if (error instanceof Interrupted) return { kind: 'moved' };
  if (error instanceof UnreadableFile) return { kind, message: error.message };
  throw error;
}

/** A large file that is still being copied in would otherwise be unpacked, in vain, at every write. */
async function paced(entry: Entry, examining: Promise<Finding>): Promise<Finding> {
  const started = Date.now();
  const finding = await examining.catch((error: unknown) => findingOf(error, 'damaged'));
  if (finding.kind !== 'readable') rest(entry, started);
  return finding;
}
