import type { Observable } from 'rxjs';
import type { ColumnType } from './column-type.ts';
import type { Splitter } from './format.ts';
import type { Json, JsonObject } from './json.ts';
import type { OptionsSchema } from './options.ts';
import type { Checkpoint, Place, StreamNote } from './stream.ts';

/** Why a stream cannot be read further. */
export interface StreamProblem {
  readonly status: 'CHANGED' | 'FAILED';
  readonly message: string;
}

export interface ReadOutcome {
  /** The bytes ended inside a record, which was left unread. */
  readonly pending: boolean;
  readonly problem?: StreamProblem;
}

/** One pass over a stream, from its horizon to where its bytes end for now. */
export interface StreamRead {
  readonly streamId: string;
  readonly name: string;
  readonly from: Place;
  /** The value of a `METADATA()` key that is the same for the whole read. */
  metadata(key: string): string | null;
  /** Extends what the source recognises the stream by over the next `bytes`. */
  mark(previous: Json | undefined, bytes: Uint8Array): Json;
  /** Called when further slices would be discarded. The read must still be ended. */
  cancel(): void;
  /** Called once all that the read gave is committed and checkpointed. */
  finish(outcome: ReadOutcome): void;
}

/** A run of a stream's bytes. The slices of one read are contiguous and in order. */
export interface Slice {
  readonly kind: 'slice';
  readonly read: StreamRead;
  /** The engine takes over the whole buffer behind these bytes. */
  readonly bytes: Uint8Array<ArrayBuffer>;
  /** Set on a read's last slice. `open`: the last record may be incomplete. `final`: it is not. */
  readonly end?: 'open' | 'final';
}

/** The source has nothing more for now, so what it gave should be committed at once. */
export interface CaughtUp {
  readonly kind: 'caught-up';
}

export type SourceEvent = Slice | CaughtUp;

export interface Credits {
  /** The size that slices are best given in. It falls where records grow as they are extracted. */
  readonly sliceBytes: number;
  /** Resolves when the source may emit a slice of this many bytes. */
  acquire(bytes: number): Promise<void>;
}

/** A pipeline's checkpoints, already reconciled with its target. */
export interface Ledger {
  readonly checkpoints: ReadonlyMap<string, Checkpoint>;
  note(streamId: string, note: StreamNote): void;
}

export interface SourceContext {
  /** Read what is there at the start, then complete. */
  readonly finite: boolean;
  /** A file that cannot be read fails the pipeline, and is not only reported. */
  readonly failsOnBadFile: boolean;
  readonly credits: Credits;
  readonly ledger: Ledger;
  /** Penstock's own data directory, which is never input. */
  readonly dataDirectory: string;
  createSplitter(): Splitter;
  warn(message: string): void;
  /** Adds to one of the run's figures in `sys.pipeline_metrics`. */
  count(metric: string, amount?: number): void;
}

/**
 * Invariants of the observable:
 * - each slice was paid for with `credits.acquire`;
 * - a stream has one unfinished read at most, which starts at its horizon;
 * - it fails with a `Failure`, and releases everything when unsubscribed.
 */
export interface Source {
  /** Two sources with one fingerprint have the same streams. It holds no secret. */
  readonly fingerprint: string;
  open(context: SourceContext): Observable<SourceEvent>;
}

export interface SourceDefinition<Options = JsonObject> {
  readonly name: string;
  readonly options: OptionsSchema;
  readonly defaultMode: 'batch' | 'continuous';
  /** By key. A key that ends in a colon takes a name: `METADATA('k', 'n')` is asked for as `k:n`. */
  readonly metadata: Readonly<Record<string, ColumnType>>;
  /** `directory` is what relative paths are resolved against. */
  create(options: Options, directory: string): Promise<Source>;
}
