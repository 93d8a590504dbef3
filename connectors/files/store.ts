import type { Observable } from 'rxjs';
import type { FileVersion } from '../../src/core/files.ts';
import type { SourceContext } from '../../src/core/source.ts';

export type { FileVersion };

export interface OpenFile {
  /** The version that was opened, which may be newer than the one listed. */
  readonly file: FileVersion;
  /** Fills `into` from `position`, and gives the count, which is less only where the version's bytes end or are gone. */
  read(into: Uint8Array, position: number): Promise<number>;
  /** As `read`, in a store where that fetches ahead. This one does not, and several may be under way. */
  readRange?(into: Uint8Array, position: number): Promise<number>;
  /** Whether all that was read so far is of the version that was opened, and the rest can be. */
  isUnchanged(): Promise<boolean>;
  close(): Promise<void>;
}

/** The file changed while it was read, so what was read says nothing of it. */
export class Interrupted extends Error {}

/** A place that could not be listed. Files whose names start with it may still be there. */
export interface ListingProblem {
  readonly place: string;
  readonly message: string;
  /** Set where the place is a file that the pipeline names. */
  readonly file?: 'missing' | 'refused';
}

export interface Listing {
  readonly files: readonly FileVersion[];
  readonly problems: readonly ListingProblem[];
}

/** A file that was just seen, the name of one that may have changed, or undefined where anything may have. */
export type WakeUp = FileVersion | string | undefined;

/** All that the file source needs of a directory or a bucket. Outages are `retry` failures. */
export interface FileStore {
  /** Where the files are, for messages. */
  readonly label: string;
  /** Its files appear whole and never grow, and equal versions mean equal bytes on any machine. */
  readonly isImmutable: boolean;
  /** How many files are best opened at once. */
  readonly concurrency: number;
  /** Whether the pipeline's filter takes this name. */
  selects(name: string): boolean;
  /** The selected files. In the place of each, it may keep the equal one that `known` gives. */
  list(known?: (file: FileVersion) => FileVersion): Promise<Listing>;
  /** The files beside those, where renamed ones may be. */
  listOthers?(): Promise<Listing>;
  /** How long to rely on wake-ups after a sweep that took this long. */
  sweepIntervalMs(tookMs: number): number;
  stat(name: string): Promise<FileVersion | undefined>;
  /** Gives undefined for a file that is gone. It, or a read, throws `UnreadableFile` for one that is refused. */
  open(file: FileVersion): Promise<OpenFile | undefined>;
  /** Removes a file if it still has this version. Says whether it is gone. */
  remove(file: FileVersion): Promise<boolean>;
  /** Hints only: they may be lost or repeated. */
  wakeUps(warn: (message: string) => void): Observable<WakeUp>;
  /** Ends whatever is under way. */
  close?(): void;
}

export type StoreContext = Pick<SourceContext, 'dataDirectory' | 'count'>;
