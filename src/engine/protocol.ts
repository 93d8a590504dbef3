import type { QueryResult } from '../../connectors/duckdb/connection.ts';
import type { Location } from '../core/errors.ts';
import type { Json } from '../core/json.ts';
import type { Counts } from '../core/stream.ts';

/** A `bigint` is for a session in this process, since JSON has none. */
export type Parameter = string | number | bigint | boolean | null;

/** Statements to run, in order, up to the first that fails. */
export interface Script {
  readonly text: string;
  /** Its file's name, for messages. */
  readonly origin?: string;
  /** What its relative paths are resolved against. */
  readonly directory: string;
  /** It may have been run before: creating what exists with the same definition does nothing. */
  readonly repeatable?: boolean;
  /** Its pipelines load what their sources hold now, and end. */
  readonly untilIdle?: boolean;
  /** A statement first waits for the pipelines started above it that will end by themselves. */
  readonly sequential?: boolean;
  /** The values of `$1`, `$2` and so on, in a script of one query or write. */
  readonly parameters?: readonly Parameter[];
  /** A result is cut after this many rows. */
  readonly maxRows?: number;
  /** In this process: takes each result that has columns, in the sink's place. */
  take?(result: QueryResult): Promise<void>;
  /** In this process: awaits a statement about pipelines, and may use the session's `borrower` until it resolves. */
  meanwhile?(work: Promise<void>): Promise<void>;
}

export interface Progress extends Counts {
  readonly pipeline: string;
  readonly filesDone: number;
  readonly filesTotal: number;
  /** Offsets, where the streams are partitions. */
  readonly bytesDone: number;
  readonly bytesTotal: number;
  /** Set where the streams are partitions, and not files. */
  readonly partitions?: { readonly count: number; readonly lag: number };
}

export type LogLevel = 'info' | 'warning' | 'error';

/** Why a statement failed, in parts, for a client that shows errors in its own way. */
export interface Fault {
  readonly kind: 'mistake' | 'denied' | 'cancelled';
  readonly message: string;
  readonly at?: Location;
}

export type Output =
  /** Starts a result. Its rows follow, and then `end`. */
  | { readonly kind: 'columns'; readonly names: readonly string[]; readonly types?: readonly string[] }
  | { readonly kind: 'rows'; readonly rows: readonly (readonly Json[])[] }
  | { readonly kind: 'end'; readonly isCut?: boolean }
  | {
      readonly kind: 'log';
      readonly level: LogLevel;
      readonly message: string;
      readonly pipeline?: string;
      readonly fault?: Fault;
    };

/** Takes a session's output. It resolves when it can take more. */
export type Sink = (output: Output) => Promise<void> | void;

/** A conversation with an engine, in this process or in the one that holds the data directory. */
export interface Client {
  /** Says whether every statement succeeded. The reason for a failure goes to the sink. */
  execute(script: Script): Promise<boolean>;
  /** Waits until the pipelines that it started have ended, and says whether none failed. */
  wait(): Promise<boolean>;
  progress(): Promise<Progress[]>;
  /** Ends the statement under way and stops the pipelines that it started. */
  interrupt(): Promise<void>;
  /** Ends the statement under way, and nothing else. */
  cancel(): Promise<void>;
  close(): Promise<void>;
}
