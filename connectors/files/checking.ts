import { retractedSize } from '../../src/core/removal.ts';
import type { Entry } from './file-ledger.ts';
import { type FileMark, hasMark, hasSameHead, type MarkOrigin } from './mark.ts';
import type { Obstacle, Subject } from './opening.ts';
import type { FileVersion, OpenFile } from './store.ts';

/** Checking all the loaded bytes of a growing file takes one part in this many of the time, at most. */
const CHECK_DUTY = 50;
const REST_FACTOR = 4;

/** Keeps a file that must be gone through whole at every change from taking most of the time. */
export function rest(entry: Entry, started: number): void {
  entry.restsUntil = Date.now() + (Date.now() - started) * REST_FACTOR;
}

/** Whether this version, decoded in this way, is already known to start with what was loaded. */
export function isVouchedFor({ version }: FileVersion, { entry, furthest }: Subject, coding?: string): boolean {
  const mark = furthest.source as MarkOrigin | undefined;
  return mark !== undefined && mark.coding === coding && (entry.verified === version || mark.version === version);
}

export function vouchFor({ version }: FileVersion, entry: Entry): void {
  // Where they are the same, the ledger's own string is kept.
  entry.verified = version === entry.file.version ? entry.file.version : version;
}

/** For a file that still starts with what was loaded. If that was retracted, it loads whole or not at all. */
export function checkRetracted({ entry, place }: Subject): Obstacle | undefined {
  const size = retractedSize(place);
  if (size === undefined) return undefined;
  return size === entry.file.size
    ? { kind: 'retracted' }
    : { kind: 'rewritten', mayBeRefilling: entry.file.size < size };
}

/** Says why a file cannot be scanned on from its horizon, if it cannot. `depth` is how much of what was loaded is compared. */
export async function checkBytes(
  content: OpenFile,
  subject: Subject,
  depth: 'none' | 'ends' | 'all',
  started = Date.now(),
): Promise<Obstacle | undefined> {
  const { entry, furthest } = subject;
  const { size } = content.file;
  const mark = furthest.source as FileMark | undefined;
  // An earlier definition read it as a container, so the position is not a byte.
  if (mark && 'paths' in mark) return { kind: 'rewritten', mayBeRefilling: false };
  if (mark && depth !== 'none') {
    if (!(await hasMark(content, mark, depth === 'ends'))) {
      const mayBeRefilling = size < furthest.position && (size === 0 || (await hasSameHead(content, mark)));
      return { kind: 'rewritten', mayBeRefilling };
    }
    if (depth === 'all') entry.trustedUntil = Date.now() + (Date.now() - started) * CHECK_DUTY;
  }
  vouchFor(content.file, entry);
  return checkRetracted(subject);
}
