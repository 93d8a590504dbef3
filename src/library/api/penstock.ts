import type { Observable } from 'rxjs';
import type { TableTypes, Target } from './contracts.ts';
import type { Output, Rows } from './flows.ts';
import type { Row } from './values.ts';

export interface OpenOptions {
  /** What relative paths in sources and statements start from. Unless stated, the current directory. */
  readonly directory?: string;
}

export interface Abortable {
  readonly signal?: AbortSignal;
}

export interface PipelineOptions {
  /**
   * A continuous pipeline keeps bad records and goes on. A batch ends when its source does, and fails at the
   * first bad record. Unless stated, it is continuous, unless a source's options give it an end.
   */
  readonly mode?: 'continuous' | 'batch';
  /** Lets the sources, format, tables or mode differ from those that the name had. The position is kept. */
  readonly replace?: boolean;
}

export interface RunOptions extends Abortable {
  /** Loads what the sources hold now, and ends. */
  readonly untilIdle?: boolean;
  /** How many bad records the run keeps before it fails. -1 for any number. */
  readonly errorLimit?: number;
}

/** The counts are of records, over all of the pipeline's runs. Each record is in exactly one. */
export interface Status {
  readonly state: 'CREATED' | 'RUNNING' | 'RETRYING' | 'STOPPING' | 'STOPPED' | 'COMPLETED' | 'FAILED';
  /** The outage that it is waiting out, or why it ended. */
  readonly message?: string;
  readonly loaded: number;
  readonly filtered: number;
  readonly rejected: number;
}

export interface Pipeline {
  readonly name: string;
  /** The status now, and then as it changes, until the pipeline is dropped or the directory is closed. */
  readonly status$: Observable<Status>;
  /** Resumes from where its targets are. It resolves when the run ends or is stopped, and rejects if it fails. */
  run(options?: RunOptions): Promise<Status>;
  /** Commits what is in hand, and ends the run. */
  stop(): Promise<void>;
}

export interface Log {
  readonly level: 'info' | 'warning' | 'error';
  readonly message: string;
}

export interface Preview<Row> {
  readonly rows: Row[];
  /** Where each record that a run would reject is, and why. */
  readonly rejected: string[];
}

export type Parameter = string | number | bigint | boolean | null;

/** An open data directory. While it is open, `penstock sql` reaches it through this process. */
export interface Penstock {
  /** What the command would print: rejected records, outages, and how each run ended. */
  readonly log$: Observable<Log>;
  /**
   * Runs statements as `penstock run` does, so creating what exists with the same definition does nothing.
   * Gives the rows of the last result. `parameters` are `$1`, `$2` and so on in a single query or write.
   */
  sql<Result = Row>(text: string, parameters?: readonly Parameter[], options?: Abortable): Promise<Result[]>;
  /** Creates a pipeline, or takes up the one with this name. Its outputs share one read of their sources. */
  pipeline(name: string, outputs: Output | readonly Output[], options?: PipelineOptions): Promise<Pipeline>;
  /** The rows of a source's first records: 10, unless stated. Nothing is stored. */
  preview<Row>(rows: Rows<Row>, options?: { readonly limit?: number } & Abortable): Promise<Preview<Row>>;
  /** Each subscription reads the sources from their start, and stores nothing. Rejected records go to `log$`. */
  observe<Row>(rows: Rows<Row>, options?: Pick<RunOptions, 'untilIdle'>): Observable<Row>;
  /** Makes a target of the program's own a connection, so that `into('name.table')` loads it. */
  connect<const Tables extends TableTypes>(name: string, target: Target<Tables>): Promise<void>;
  /** Stops every pipeline and releases the directory. Nothing of Penstock's then keeps the process alive. */
  close(): Promise<void>;
}
