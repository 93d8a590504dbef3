import { Failure } from '../../src/core/errors.ts';
import { RETRACTED, retractedSize } from '../../src/core/removal.ts';
import type { FileErrors, ReadOutcome, SourceContext } from '../../src/core/source.ts';
import type { Entry, FileLedger } from './file-ledger.ts';
import type { MarkOrigin } from './mark.ts';
import type { FileOptions } from './options.ts';
import { quietMs, type Settling } from './settling.ts';
import type { ListingProblem } from './store.ts';

const SETTLE_SECONDS = 30;
const FINITE_SETTLE_SECONDS = 2;
/** The named files that a stated FILE_ERROR lets a run do without. */
const PASSABLE: Readonly<Record<FileErrors, readonly ListingProblem['file'][]>> = {
  fail: [],
  skip_missing_file: ['missing'],
  tolerate: ['missing', 'refused'],
};

export const HELD =
  'the file was rewritten after it was loaded, so it is held. Restore it, load the new content under another name, or state ON FILE CHANGE APPEND, which adds its rows, or REPLACE, which puts them in place of the old';

interface VerdictParts {
  readonly context: SourceContext;
  readonly options: FileOptions;
  readonly isImmutable: boolean;
  readonly ledger: FileLedger;
  readonly settling: Settling;
  enqueue(entry: Entry): void;
  fail(failure: Failure): void;
}

/** Decides what becomes of a file after each look at it: its status, whether it waits, and whether the pipeline fails. */
export class Verdicts {
  /** How long a file must be quiet to be taken as complete. */
  readonly settleMs: number;
  private readonly parts: VerdictParts;
  private reported = new Set<string>();

  constructor(parts: VerdictParts) {
    const seconds = parts.options.settle_seconds ?? (parts.context.finite ? FINITE_SETTLE_SECONDS : SETTLE_SECONDS);
    this.parts = parts;
    this.settleMs = parts.isImmutable ? 0 : seconds * 1000;
  }

  /** Throws where a run that ends cannot do without one of these places. */
  onListed(problems: readonly ListingProblem[]): void {
    const { finite, fileErrors, isFileErrorsStated, warn } = this.parts.context;
    const passable = isFileErrorsStated ? PASSABLE[fileErrors] : [];
    const fatal = finite && problems.find(({ file }) => !passable.includes(file));
    if (fatal) throw new Failure('fatal', fatal.message);
    for (const { message } of problems) if (!this.reported.has(message)) warn(message);
    this.reported = new Set(problems.map(({ message }) => message));
  }

  /** With `isSettled`, a fault is not put down to the file being incomplete. */
  onRead(entry: Entry, { pending, problem }: ReadOutcome, isSettled: boolean): void {
    const { context, ledger, options } = this.parts;
    if (problem?.status === 'FAILED') this.onDamaged(entry, problem.message, isSettled);
    else if (problem && options.on_file_change === 'replace' && ledger.bytesLoaded(entry) > 0)
      this.onRewritten(entry, false);
    else if (problem) this.report(entry, problem.status, problem.message, false);
    // LOADED vouches for the latest version that was seen, so a restart would not read what that one added.
    else if (!pending) ledger.setStatus(entry, entry.isDue ? 'PENDING' : 'LOADED');
    else {
      ledger.setStatus(entry, 'WAITING', 'its last record may be incomplete, and waits until the file is quiet');
      // A finite run does not chase a writer: it waits only for the record that it found begun.
      if (!context.finite || ledger.bytesLoaded(entry) < (entry.wantedSize ?? 0)) this.awaitQuiet(entry, this.settleMs);
    }
  }

  /** A file that does not parse may only be incomplete. */
  onDamaged(entry: Entry, message: string, isQuiet: boolean): void {
    if (isQuiet) this.onUnreadable(entry, message);
    else {
      this.parts.ledger.setStatus(entry, 'WAITING', `it may be incomplete, and waits until it is quiet: ${message}`);
      this.awaitQuiet(entry, this.settleMs);
    }
  }

  /** Half of a new version must not take the place of the old one. */
  onUnsettled(entry: Entry): void {
    this.parts.ledger.setStatus(entry, 'WAITING', 'the file was rewritten, and replaces its rows once it is quiet');
    this.awaitQuiet(entry, this.settleMs);
  }

  onRetracted(entry: Entry): void {
    this.parts.ledger.setStatus(entry, RETRACTED.status, RETRACTED.message);
  }

  onUnreadable(entry: Entry, message: string): void {
    this.report(entry, 'FAILED', message, this.parts.context.fileErrors !== 'tolerate');
  }

  onVanished(entry: Entry): void {
    const { context, ledger, settling } = this.parts;
    const { size, version } = entry.file;
    const loaded = ledger.bytesLoaded(entry);
    const isFatal = context.isFileErrorsStated === true && context.fileErrors === 'fail';
    settling.cancel(entry);
    entry.isDue = true;
    if (retractedSize(ledger.placeOf(entry)) !== undefined) this.onRetracted(entry);
    else if (loaded >= size && entry.verified === version) ledger.setStatus(entry, 'LOADED');
    else this.report(entry, 'VANISHED', `the file vanished with bytes unread, after ${loaded} of ${size}`, isFatal);
  }

  onRewritten(entry: Entry, mayBeRefilling: boolean): void {
    const { settleMs } = this;
    const { ledger, options, isImmutable, enqueue } = this.parts;
    // A rotated name passes from file to file.
    const isAnotherFile =
      ledger.wasRenamed(entry) &&
      entry.file.identity !== (ledger.placeOf(entry).source as MarkOrigin | undefined)?.identity;
    const isRetracted = retractedSize(ledger.placeOf(entry)) !== undefined;
    if (options.on_file_change === 'hold' && !isAnotherFile && !isRetracted) {
      if (entry.status !== 'CHANGED') this.report(entry, 'CHANGED', HELD, false);
      return;
    }
    // The verdict is on a version that has since been replaced.
    if (entry.isDue && isImmutable) return;
    // An upload of the same content again looks rewritten until it is complete.
    const isShort = entry.file.size < ledger.bytesLoaded(entry);
    const patience = mayBeRefilling ? settleMs : isShort ? Math.min(settleMs, FINITE_SETTLE_SECONDS * 1000) : 0;
    if (entry.file.size === 0 && options.on_file_change !== 'replace') ledger.setStatus(entry, 'LOADED');
    else if (quietMs(entry) < patience) this.awaitQuiet(entry, patience);
    else {
      ledger.setStatus(entry, 'LOADED', 'the file was rewritten, and its new content is another stream');
      enqueue(ledger.add(entry.file, entry));
    }
  }

  private awaitQuiet(entry: Entry, wantedMs: number): void {
    const { settling, context } = this.parts;
    if (!settling.wait(entry, wantedMs))
      context.warn(`${entry.file.name}: the file is still being written, so the rest is left to the next run`);
  }

  private report(entry: Entry, status: 'CHANGED' | 'FAILED' | 'VANISHED', message: string, isFatal: boolean): void {
    const { ledger, context, fail } = this.parts;
    ledger.setStatus(entry, status, message);
    if (isFatal) fail(new Failure('fatal', `${entry.file.name}: ${message}`));
    else context.warn(`${entry.file.name}: ${message}`);
  }
}
