import type { Observable } from 'rxjs';
import type { Awaitable, ColumnValue } from './values.ts';

// What a program supplies to add a source, a format or a target. In a source or a target, an `Outage` is retried,
// and any other exception fails the pipeline.

interface Polled {
  /** Says what it reads, and holds no secret. A pipeline refuses to resume on a source with another. */
  readonly id: string;
  /** How long to wait when there is nothing new. Unless stated, 1000. */
  readonly pollMs?: number;
  /** Each value ends that wait. */
  readonly changes?: Observable<unknown>;
}

export interface Message {
  /** A whole number that rises within its stream. There may be gaps. */
  readonly position: number;
  /** One record. Null is a tombstone. */
  readonly value: Uint8Array | string | null;
}

/** Streams of messages. A position always has the same message, and none appears later before one that was given. */
export interface MessageSource extends Polled {
  streams(): Awaitable<Iterable<string>>;
  /** A page of the messages at or after a position, which starts at 0. None means that there are no more for now. */
  read(stream: string, position: number, signal: AbortSignal): Awaitable<readonly Message[]>;
}

export interface FileEntry {
  readonly name: string;
  readonly size: number;
  /** Milliseconds since 1970. */
  readonly modified: number;
}

/** Named runs of bytes, which may grow. They are tailed, unpacked and recognised as local files are. */
export interface FileSource extends Polled {
  /** Its files appear whole, so a last record with no end need not wait to see whether more comes. */
  readonly isImmutable?: boolean;
  list(): Awaitable<Iterable<FileEntry>>;
  /** Up to `length` bytes from a position. None means that the file ends there. */
  read(name: string, position: number, length: number): Awaitable<Uint8Array>;
}

/** It runs on the program's own thread, and keeps neither state nor the bytes that it is given. */
export interface RecordFormat {
  readonly name: string;
  /**
   * In a file: the length of the record that `bytes` start with, or undefined if they do not tell yet.
   * An exception fails the file. Unless there is this, a record is a line, without its end.
   */
  frame?(bytes: Uint8Array): number | undefined;
  /** An object or an array, which `$name` and `$1` select from. Undefined filters the record, and an exception rejects it. */
  decode(bytes: Uint8Array): object | undefined;
}

/** By table, the SQL type of each column. */
export type TableTypes = Readonly<Record<string, Readonly<Record<string, string>>>>;

export interface TargetCommit<Tables extends TableTypes> {
  readonly pipeline: string;
  /** The version that must still be the stored one. */
  readonly version: number;
  /** The entries of the pipeline's state to set. Undefined deletes one. */
  readonly state: ReadonlyMap<string, string | undefined>;
  readonly rows: {
    readonly [Table in keyof Tables]: Iterable<{
      -readonly [Column in keyof Tables[Table]]: ColumnValue<Tables[Table][Column]>;
    }>;
  };
}

/** Beside its rows, a target stores a version and some entries for each pipeline, which it need not understand. */
export interface Target<Tables extends TableTypes = TableTypes> {
  readonly tables: Tables;
  /** For a pipeline that it has not met, version 0 and no entries. */
  load(pipeline: string): Awaitable<{ readonly version: number; readonly state: Iterable<readonly [string, string]> }>;
  /**
   * Stores the rows, the entries and `version + 1`, durably and all or none, and gives true. It stores nothing,
   * and gives false, if the version has moved. It throws a `RowRefusal` if some row is to blame.
   */
  commit(commit: TargetCommit<Tables>): Awaitable<boolean>;
}
