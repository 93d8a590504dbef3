import type { Observable } from 'rxjs';

/** A file as it was at one moment. */
export interface FileVersion {
  /** Its full name: what users see, and what the store opens. */
  readonly name: string;
  readonly size: number;
  /** Milliseconds since 1970. */
  readonly modified: number;
  /** Differs whenever the content may. */
  readonly version: string;
  /** Stays with the file when it is renamed, in stores that have such a thing. */
  readonly identity?: string;
}

export interface OpenFile {
  /** The version that was opened, which may be newer than the one listed. */
  readonly file: FileVersion;
  /** Fills `into` from `position`, and gives the count, which is less only where the file ends. */
  read(into: Uint8Array, position: number): Promise<number>;
  /** Whether nothing has been written to it since it was opened. */
  isUnchanged(): Promise<boolean>;
  close(): Promise<void>;
}

export interface Listing {
  readonly files: readonly FileVersion[];
  /** Places that could not be listed, and why. */
  readonly problems: readonly string[];
}

/** A file that may have changed, or undefined where anything may have. */
export type WakeUp = string | undefined;

/** All that the file source needs of a directory or a bucket. Outages are `retry` failures. */
export interface FileStore {
  /** Where the files are, for messages. */
  readonly label: string;
  /** Whether the pipeline's filter takes this name. */
  selects(name: string): boolean;
  /** The selected files. With `everything`, the others beside them too, where renamed files may be. */
  list(everything: boolean): Promise<Listing>;
  stat(name: string): Promise<FileVersion | undefined>;
  /** Gives undefined for a file that is gone, and throws `UnreadableFile` for one that is refused. */
  open(file: FileVersion): Promise<OpenFile | undefined>;
  /** Hints only: they may be lost or repeated. */
  wakeUps(warn: (message: string) => void): Observable<WakeUp>;
}

/** A fault of one file, which does not keep the others from loading. */
export class UnreadableFile extends Error {}
