import { UnreadableFile } from '../../src/core/errors.ts';
import type { Entry, FileLedger } from './file-ledger.ts';
import { CheckInterrupted, type FileMark, hasMark, hasSameHead } from './mark.ts';
import { type Piece, readPieces, type SliceContext } from './slices.ts';
import type { FileStore, OpenFile } from './store.ts';

/** A file that is ready to be read on from its horizon. */
export interface Readable {
  readonly kind: 'readable';
  readonly opened: OpenFile;
  /** Its size is as of then, however long it waits for its turn. */
  readonly openedAt: number;
  readonly first: Piece;
  readonly rest: AsyncIterator<Piece, void>;
}

export type Opening =
  | Readable
  /** It is no longer where, or what, it was listed as. */
  | { readonly kind: 'moved' }
  /** It does not start with what was loaded. With `mayBeRefilling`, it may yet come to. */
  | { readonly kind: 'rewritten'; readonly mayBeRefilling: boolean }
  | { readonly kind: 'unreadable'; readonly message: string };

/** Checking all the loaded bytes of a growing file takes one part in this many of the time, at most. */
const CHECK_DUTY = 50;

/** Opens an entry's file, checks that it is the file that was loaded, and reads its first piece. */
export async function openEntry(
  store: FileStore,
  ledger: FileLedger,
  entry: Entry,
  context: SliceContext,
): Promise<Opening> {
  let opened: OpenFile | undefined;
  let opening: Opening | undefined;
  try {
    const openedAt = Date.now();
    opened = await store.open(entry.file);
    opening =
      opened && opened.file.identity === entry.file.identity
        ? await check(opened, openedAt, ledger, entry, context)
        : { kind: 'moved' };
    return opening;
  } catch (error) {
    if (error instanceof CheckInterrupted) return { kind: 'moved' };
    if (error instanceof UnreadableFile) return { kind: 'unreadable', message: error.message };
    throw error;
  } finally {
    if (opening?.kind !== 'readable') await opened?.close();
  }
}

async function check(
  opened: OpenFile,
  openedAt: number,
  ledger: FileLedger,
  entry: Entry,
  context: SliceContext,
): Promise<Opening> {
  const { file } = opened;
  const { position, source } = ledger.placeOf(entry);
  const mark = source as FileMark | undefined;
  if (mark && entry.verified !== file.version && mark.version !== file.version) {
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
  entry.verified = file.version === entry.file.version ? entry.file.version : file.version;
  const rest = readPieces(opened, position, context);
  const first = (await rest.next()).value as Piece;
  return first.last === 'short' ? { kind: 'moved' } : { kind: 'readable', opened, openedAt, first, rest };
}
