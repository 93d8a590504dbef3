import type { Json } from '../core/json.ts';
import type { Counts } from '../core/stream.ts';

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

export type Output =
  /** Starts a result. Its rows follow, and then `end`. */
  | { readonly kind: 'columns'; readonly names: readonly string[] }
  | { readonly kind: 'rows'; readonly rows: readonly (readonly Json[])[] }
  | { readonly kind: 'end' }
  | { readonly kind: 'log'; readonly level: LogLevel; readonly message: string };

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
