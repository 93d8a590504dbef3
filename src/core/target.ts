import type { Observable } from 'rxjs';
import type { ColumnType } from './column-type.ts';
import type { IntoBlock } from './expression.ts';
import type { Rejection } from './format.ts';
import type { Unchanged } from './gather.ts';
import type { Json } from './json.ts';
import type { Merge, UniqueKey } from './merge.ts';
import type { Removal } from './removal.ts';
import type { Replayed, ReplayWriter } from './replay.ts';
import type { Horizon, Place } from './stream.ts';

export interface TableColumn {
  readonly name: string;
  readonly type: ColumnType;
  readonly nullable: boolean;
  readonly hasDefault: boolean;
  /** Its default, as the `SqlEngine` can compute it. */
  readonly defaultSql?: string;
  readonly generated: boolean;
  /** It is to be added for a rollup, which cannot tell what it holds for rows that are there. */
  readonly isRollupState?: boolean;
}

export interface TableName {
  readonly database: string;
  readonly schema: string;
  readonly name: string;
}

export interface Table extends TableName {
  /** The connection that it is reached through, unless it is in the warehouse. */
  readonly connection?: string;
  /** In a destination: differs once the table has been dropped and made again. */
  readonly identity?: string;
  /** It also takes columns that it does not list, in the types that the SELECT gives them. */
  readonly takesAnyColumn?: boolean;
  readonly columns: readonly TableColumn[];
  /** Those on plain columns. Undefined where the target can only append. */
  readonly keys?: readonly UniqueKey[];
  /** Columns that it no longer has, as they were when they were dropped. A renamed one is not among them. */
  readonly dropped?: readonly TableColumn[];
}

export function tableLabel({ connection, schema, name }: Pick<Table, 'connection' | 'schema' | 'name'>): string {
  return [connection, schema, name].filter(Boolean).join('.');
}

/** What one INTO block gives for a batch. */
export interface TableRows {
  readonly table: Table;
  readonly columns: readonly string[];
  /** A query for the `SqlEngine` that gives `ROW_NUMBER` and the columns, in source order. */
  readonly query: string;
  readonly onDuplicate?: IntoBlock['onDuplicate'];
  /** Unless set, the rows are appended. With it, the query may have more columns than those. */
  readonly merge?: Merge;
  /** A rollup has this: the query that it groups. */
  readonly records?: string;
  /** A record may give more than one of the rows. */
  readonly multiplies?: boolean;
  /** The same rows as `query` gives, so whoever changes that must drop this. */
  readonly unchanged?: Unchanged;
  /** What PREVIEW shows in their place. */
  readonly shown?: Pick<TableRows, 'columns' | 'query'>;
}

export interface RejectedRecord extends Rejection {
  readonly streamId: string;
  readonly sourceName: string;
  readonly recordNumber: number;
  readonly position: number;
  readonly raw: Uint8Array;
  /** What is needed, besides `raw`, to read it again: its file's delimiter and header. */
  readonly context?: Json;
}

export interface Advance {
  readonly streamId: string;
  /** Undefined for a stream's first commit. */
  readonly from: Horizon | undefined;
  readonly to: Horizon;
}

export interface Commit {
  readonly rows: readonly TableRows[];
  readonly rejected: readonly RejectedRecord[];
  readonly advances: readonly Advance[];
  /** Only a target whose tables have `keys` is given one. */
  readonly removal?: Removal;
  /** Gives the advances to store in their place, once a merge has found that these rows change nothing. */
  advancesSkipping?(rows: readonly number[]): readonly Advance[];
  /** The bad record that the pipeline fails at. No horizon covers it; the next run reads it again. It is committed alone. */
  readonly blocker?: RejectedRecord;
  /** Given only to a `ReplayWriter`. */
  readonly replayed?: Replayed;
}

export interface PipelineName {
  readonly database: string;
  readonly name: string;
}

export interface Registration extends PipelineName {
  /** Used if the target does not know the name. Otherwise the target's own id holds. */
  readonly id: string;
  readonly fingerprint: string;
  /** Its streams are partitions of messages, and not files. */
  readonly hasPartitions?: boolean;
  readonly tables: readonly Table[];
}

/** One run's hold on a pipeline's streams. Every error is a `Failure`, classed by the target. */
export interface TargetWriter {
  readonly pipelineId: string;
  /** The epoch of streams that have no horizon yet. */
  readonly epoch: number;
  readonly horizons: ReadonlyMap<string, Horizon>;
  /** The size of the groups that it stores rows in, if commits of whole groups are cheaper. */
  readonly groupRows?: number;
  /** While the source is caught up, it is given a commit this often at most. */
  readonly paceMs?: number;
  /** It takes the tables of this connection. Unless set, those of the warehouse. */
  readonly connectionName?: string;
  /** Fails when the target learns, between commits, that the next one could not succeed. */
  readonly invalidated: Observable<never>;
  /** Writes all of it in one transaction, provided each stored horizon equals its `from`. */
  commit(commit: Commit): Promise<void>;
  /**
   * Names rows that a commit would refuse, which saves the runtime from finding them by halving.
   * It need not name all, and is asked again, without those, until it names none.
   */
  findRefused?(rows: readonly TableRows[]): Promise<ReadonlyMap<number, Rejection>>;
  close(): void;
}

/** A move of some streams' horizons that a user asked for. */
export interface Reposition {
  /** A target makes the move once, however often it is given this id. */
  readonly id: string;
  /** By stream id, which is also the stream's name. */
  readonly places: readonly (readonly [string, Place])[];
  /** Streams to forget, with their rejected records, so that they load afresh. Each has its id and its name. */
  readonly forgotten?: readonly (readonly [string, string])[];
}

export interface Target {
  describeTable(name: readonly string[]): Promise<Table>;
  /** Adds columns to a table that has `keys`. Those for a rollup are refused unless it is empty. */
  addColumns(table: Table, columns: readonly TableColumn[]): Promise<void>;
  /**
   * Gives the pipeline's id and horizons. A known name with another fingerprint is refused,
   * unless `replace` is set, which also raises the epochs.
   */
  register(registration: Registration, replace: boolean): Promise<Pick<TargetWriter, 'pipelineId' | 'horizons'>>;
  /** Gives a writer for each connection, all with one `pipelineId`. */
  acquire(registration: Registration): Promise<TargetWriter[]>;
  /** Raises the epochs, moves the horizons and records the move for users, in one transaction. Gives all horizons. */
  reposition(pipelineId: string, reposition: Reposition): Promise<ReadonlyMap<string, Horizon>>;
  /** Gives a pipeline another name in its database. It keeps its id. A name that is taken is refused. */
  rename(pipelineId: string, name: string): Promise<void>;
  /** Forgets a pipeline's rejected records. Its counts stay. */
  clearRejected(pipelineId: string): Promise<void>;
  /**
   * Fences the pipeline's writers and forgets it. Says whether the target knew it.
   * With `ifExists`, a destination that the next pipeline of this name brings up forgets it then.
   */
  retire(pipeline: PipelineName, ifExists?: boolean): Promise<boolean>;
}

/** The warehouse's copy of the records that a pipeline's destinations have rejected. */
export interface RejectLog {
  add(connection: string, records: readonly RejectedRecord[], blocking: boolean): Promise<void>;
  /** Removes those at or after their stream's horizon. Unless `onlyThese`, also those of any other stream. */
  keepBefore(
    connection: string,
    horizons: ReadonlyMap<string, Horizon | undefined>,
    onlyThese?: boolean,
  ): Promise<void>;
}

/** A pipeline's rejected records in the warehouse, on their way to its BAD_DATA_TARGET. A parcel never gains a record. */
export interface RejectOutbox {
  /** The ids of the streams that have records in no parcel. */
  waitingStreams(): Promise<Set<string>>;
  /** Puts those before these horizons into parcels, numbered after `after` and after all others. */
  pack(horizons: ReadonlyMap<string, Horizon | undefined>, after: number): Promise<void>;
  /** A record that several targets rejected is in it once. */
  parcelAfter(after: number): Promise<{ readonly number: number; readonly records: RejectedRecord[] } | undefined>;
}

/** The warehouse. It knows every pipeline, whether or not it has any of its tables. */
export interface HomeTarget extends Omit<Target, 'acquire'> {
  acquire(registration: Registration): Promise<TargetWriter>;
  /** The caller keeps the pipeline from being changed, dropped or replayed by another until it closes the writer. */
  acquireForReplay(registration: Registration): Promise<ReplayWriter>;
  rejectLog(registration: Registration, pipelineId: string): RejectLog;
  rejectOutbox(registration: Registration, pipelineId: string): RejectOutbox;
}
