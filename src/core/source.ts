import type { Observable } from 'rxjs';
import type { ColumnType } from './column-type.ts';
import type { GroupData } from './container.ts';
import type { Path } from './field.ts';
import type { FileAccess } from './files.ts';
import type { Format } from './format.ts';
import type { Json, JsonObject } from './json.ts';
import type { Parcel, Seek } from './message.ts';
import type { OptionsSchema } from './options.ts';
import type { FileLoad } from './removal.ts';
import type { Share } from './share.ts';
import type { Checkpoint, Place, StreamNote } from './stream.ts';
import type { Survey, SurveyContext } from './survey.ts';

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
  /** It is a file's new version, which takes the place of this in one commit, or else is not committed at all. */
  readonly replaces?: FileLoad;
  /** By its last slice: it stopped before the end of the version that it began. */
  readonly isCutShort?: boolean;
  /** The value of a `METADATA()` key that is the same for the whole read. */
  metadata(key: string): string | number | null;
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

/** A run of a partition's messages. The slices of one read are contiguous and in order. */
export interface MessageSlice {
  readonly kind: 'messages';
  readonly read: StreamRead;
  readonly parcel: Parcel;
}

/** Stores where these reads start as their streams' first horizons, in one commit, and then calls their `finish`. */
export interface Anchors {
  readonly kind: 'anchors';
  readonly reads: readonly StreamRead[];
}

/** A group of a container file. The groups of one read are contiguous, and the first holds the row that it starts at. */
export interface GroupSlice {
  readonly kind: 'group';
  readonly read: StreamRead;
  readonly data: GroupData;
  /** The file's rows before this group, and in it. */
  readonly firstRow: number;
  readonly rows: number;
  /** What the source recognises the stream by, once a row of this group is loaded. */
  readonly mark: Json;
}

/** Ends a read of groups. It is not paid for. */
export interface GroupsEnd {
  readonly kind: 'groups-end';
  readonly read: StreamRead;
}

export type SourceEvent = Slice | GroupSlice | GroupsEnd | MessageSlice | Anchors | CaughtUp;

export interface Credits {
  /** The size that slices are best given in. It falls where records grow as they are extracted. */
  readonly sliceBytes: number;
  /** Resolves when the source may emit a slice of this many bytes. */
  acquire(bytes: number): Promise<void>;
  /** Gives back what was paid for a slice that is not emitted after all. */
  refund(bytes: number): void;
}

/** A pipeline's checkpoints, already reconciled with its target. */
export interface Ledger {
  readonly checkpoints: ReadonlyMap<string, Checkpoint>;
  /** With no note, a stream that has no horizon is forgotten. */
  note(streamId: string, note: StreamNote | undefined): void;
}

/** Whether a file that is unreadable, or is missing, fails the pipeline or is only reported. */
export type FileErrors = 'fail' | 'skip_missing_file' | 'tolerate';

export interface SourceContext {
  /** For messages that offer a statement. */
  readonly pipelineName: string;
  /** Read what is there at the start, then complete. */
  readonly finite: boolean;
  readonly fileErrors: FileErrors;
  /** FILE_ERROR was stated, so it also decides about files that are missing. */
  readonly isFileErrorsStated?: boolean;
  readonly credits: Credits;
  readonly ledger: Ledger;
  /** In a cluster: the streams that this node reads. */
  readonly share?: Share;
  /** With several targets: the furthest place of a stream that any of them holds, which a file must still start with. */
  furthestOf?(streamId: string): Place | undefined;
  /** The run cannot take rows out, so a read that `replaces` would only add to them. */
  readonly onlyAdds?: boolean;
  /** Penstock's own data directory, which is never input. */
  readonly dataDirectory: string;
  /** How files are to be read, and which of their values. */
  readonly reading: { readonly format: Format; readonly options: JsonObject; readonly paths: readonly Path[] };
  warn(message: string): void;
  /** Adds to one of the run's figures in `sys.pipeline_metrics`. */
  count(metric: string, amount?: number): void;
}

/** Tells the system behind a source how far a run has loaded. Nothing depends on that, so it never fails. */
export interface Acknowledger {
  /** The ledger's horizons have moved. */
  advanced(): void;
  /** Makes a last, brief attempt to tell what is still untold. */
  close(): Promise<void>;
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
  /** A source of files has this. */
  readonly files?: FileAccess;
  /** Says why the source's options do not go with a format, if they do not. */
  checkFormat?(format: Format): string | undefined;
  open(context: SourceContext): Observable<SourceEvent>;
  acknowledger?(context: Pick<SourceContext, 'pipelineName' | 'ledger' | 'warn'>): Acknowledger | undefined;
  /** Looks at what there is to load, whether or not a run is reading it. It changes nothing. */
  survey?(context: SurveyContext): Promise<Survey>;
  /** The places that `SET OFFSETS` stands for, by stream id. A source that has this names its streams by their ids. */
  locate?(seek: Seek, ledger: Ledger): Promise<ReadonlyMap<string, Place>>;
}

export interface SourceDefinition<Options = JsonObject> {
  readonly name: string;
  readonly options: OptionsSchema;
  readonly defaultMode: 'batch' | 'continuous';
  /** Its streams are partitions of messages, and the registry lists an unpacker under its name. */
  readonly hasPartitions?: boolean;
  /** Options that give the source an end, and so make its pipeline a batch. */
  readonly endingOptions?: readonly string[];
  /** By key. A key that ends in a colon takes a name: `METADATA('k', 'n')` is asked for as `k:n`. */
  readonly metadata: Readonly<Record<string, ColumnType>>;
  /** `directory` is what relative paths are resolved against. */
  create(options: Options, directory: string): Promise<Source>;
}
