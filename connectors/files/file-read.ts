import type { Subscriber } from 'rxjs';
import { UnreadableFile } from '../../src/core/errors.ts';
import type { Json } from '../../src/core/json.ts';
import type { FileLoad } from '../../src/core/removal.ts';
import type { ReadOutcome, SourceEvent, StreamProblem, StreamRead } from '../../src/core/source.ts';
import type { Place } from '../../src/core/stream.ts';
import { extendMark, type FileMark, type MarkOrigin } from './mark.ts';
import { metadataOf } from './metadata.ts';
import { type FileVersion, Interrupted } from './store.ts';

export interface FileOutcome extends ReadOutcome {
  /** The file changed under the read, and must be read again. */
  readonly isInterrupted: boolean;
}

interface ReadSettings {
  readonly streamId: string;
  readonly file: FileVersion;
  readonly root: string;
  readonly from: Place;
  readonly origin: MarkOrigin;
  readonly replaces?: FileLoad;
  /** The file had been quiet for the settle time when it was opened. */
  readonly isQuiet: boolean;
  readonly subscriber: Subscriber<SourceEvent>;
  onFinished(outcome: FileOutcome): void;
}

/** One read of one version of a file. */
export class FileRead implements StreamRead {
  readonly streamId: string;
  readonly name: string;
  readonly from: Place;
  readonly origin: MarkOrigin;
  readonly isQuiet: boolean;
  private readonly settings: ReadSettings;
  private isStopped = false;
  private isInterrupted = false;
  private refusal: StreamProblem | undefined;

  constructor(settings: ReadSettings) {
    this.settings = settings;
    this.streamId = settings.streamId;
    this.name = settings.file.name;
    this.from = settings.from;
    this.origin = settings.origin;
    this.isQuiet = settings.isQuiet;
  }

  /** Whether more slices would be of use. */
  get isWanted(): boolean {
    return !this.isStopped && !this.settings.subscriber.closed;
  }

  get replaces(): FileLoad | undefined {
    return this.settings.replaces;
  }

  get isCutShort(): boolean {
    return this.isStopped;
  }

  emit(event: SourceEvent): void {
    this.settings.subscriber.next(event);
  }

  /** Stops at an error that is the file's own, and throws any other. */
  halt(error: unknown): void {
    this.isStopped = true;
    if (error instanceof UnreadableFile) this.refusal ??= { status: 'FAILED', message: error.message };
    else if (error instanceof Interrupted) this.isInterrupted = true;
    else throw error;
  }

  metadata(key: string): string | null {
    return metadataOf(this.settings.file, this.settings.root, key);
  }

  mark(previous: Json | undefined, bytes: Uint8Array): Json {
    return extendMark(this.origin, bytes, previous as FileMark | undefined);
  }

  cancel(): void {
    this.isStopped = true;
  }

  finish({ pending, problem }: ReadOutcome): void {
    this.settings.onFinished({ pending, problem: problem ?? this.refusal, isInterrupted: this.isInterrupted });
  }
}
