import type { Holdings, Tally } from './holdings.ts';
import type { JsonObject } from './json.ts';
import type { OptionsSchema } from './options.ts';
import type { ReplayWriter } from './replay.ts';
import type { ClusterStamp } from './share.ts';
import type { SqlEngine } from './sql-engine.ts';
import type { Horizon } from './stream.ts';
import type { Table, TableColumn, TargetWriter } from './target.ts';

// A destination is a target in another system. It stores what it is given and fences stale writers.
// What a pipeline's identity and epochs mean is decided once, in src/targets.

/** What a destination keeps of a pipeline besides its horizons. */
export type PipelineRecord = {
  readonly id: string;
  readonly fingerprint: string;
  /** The id under which a data directory last replaced the definition. Until then it is `id`. */
  readonly definedBy?: string;
  /** It rises with every amendment. */
  readonly epoch: number;
  /** The `identity` of each table, by its label. Null where it has none. */
  readonly tables: Readonly<Record<string, string | null>>;
  /** The id of the last change that must be made only once. */
  readonly change?: string;
  /** In PostgreSQL, how many commits have begun a file that can be renamed. */
  readonly beginnings?: number;
  /** Set once a cluster has run it. */
  readonly cluster?: ClusterStamp;
};

export interface Amendment {
  /** Undefined forgets the pipeline, with all its horizons and rejected records. */
  readonly record: PipelineRecord | undefined;
  /** By stream id, the horizons to set. Undefined forgets one. The others stay. */
  readonly horizons: ReadonlyMap<string, Horizon | undefined>;
}

/**
 * A hold on one pipeline in a destination. It is used by one caller at a time, and every error is a classed `Failure`.
 * - `amend` and `commit` are each atomic and durable. They fail as `fenced` unless the stored record
 *   is still the hold's own, in id and epoch.
 * - `commit` also needs each stored horizon to be its advance's `from`, in position and count of records.
 *   It stores the rejected records too, is never given a blocker, and fails as `altered` where a table has changed.
 * - A commit that `beginsRenamable` also fails as `fenced` if another hold has made such a commit since this one was acquired.
 * - After any failure but a `row` one, the hold is closed and not used again.
 */
export interface DestinationHold
  extends Pick<TargetWriter, 'commit' | 'findRefused' | 'groupRows' | 'paceMs' | 'close'> {
  /** As they were when it was acquired, with no commit of an earlier holder still able to land unseen. */
  readonly record: PipelineRecord | undefined;
  readonly horizons: ReadonlyMap<string, Horizon>;
  /** Afterwards, the amendment's record is the hold's own. */
  amend(amendment: Amendment): Promise<void>;
  /** That of a destination which `replays` has this, and takes `replayed` commits. */
  standingsOf?: ReplayWriter['standingsOf'];
}

/** A table's name as it was written, less the connection's name in front. */
export type RemoteName = readonly string[];

/** A CREATE TABLE that is passed on. */
export interface RemoteCreation {
  readonly name: RemoteName;
  /** For each part of the name. */
  readonly isQuoted: readonly boolean[];
  readonly orReplace: boolean;
  /** A table that exists is left as it is. */
  readonly ifNotExists: boolean;
  /** All that follows the name, as it was written. */
  readonly body: string;
}

/** Outages are `retry` failures. No message holds a secret. */
export interface Destination {
  /** Throws a `PenstockError` that is no `Failure` where there is no such table. */
  describeTable(name: RemoteName): Promise<Omit<Table, 'database' | 'connection'>>;
  /** `pipeline` is a key that tells it from all others. `tables` are those that it loads here; they may be gone. */
  acquire(pipeline: string, tables: readonly RemoteName[]): Promise<DestinationHold>;
  /** Reads what it holds of a pipeline, and counts tables as of the same moment. It writes nothing, and fences nobody. */
  inspect?(pipeline: string, tallies: readonly Tally[]): Promise<Holdings>;
  /** One whose tables have `keys` has this. */
  addColumns?(name: RemoteName, columns: readonly TableColumn[]): Promise<void>;
  /** Removes the pipeline's rejected records that are older than this. It fences nobody. */
  expireRejected?(pipeline: string, tables: readonly RemoteName[], seconds: number): Promise<void>;
  createTable?(creation: RemoteCreation): Promise<void>;
  close(): Promise<void>;
}

export interface DestinationContext {
  /** The connection's name, for messages. */
  readonly connection: string;
  /** What relative paths are resolved against. */
  readonly directory: string;
  readonly dataDirectory: string;
  readonly engine: SqlEngine;
}

/** A type of connection that pipelines can load. */
export interface DestinationDefinition<Options = JsonObject> {
  readonly name: string;
  readonly options: OptionsSchema;
  /** The options that may be shown, since they hold no secret. */
  readonly shown: readonly string[];
  /** Its tables cannot commit together, so a pipeline loads one at most through a connection. */
  readonly hasSeparateTables?: boolean;
  /** It can mark a rejected record as replayed in the transaction that loads it. */
  readonly replays?: boolean;
  /** It makes no connection yet. */
  create(options: Options, context: DestinationContext): Promise<Destination>;
}

/** Where a pipeline's BAD_DATA_TARGET sends rejected records. Its holds take commits that have no rows. */
export interface BadDataTarget {
  /** Throws for what would keep it from being acquired. It fences nobody. */
  check(): Promise<void>;
  /** `key` tells the pipeline from all others, and `label` names it for people. */
  acquire(key: string, label: string): Promise<DestinationHold>;
}

export interface BadDataDefinition<Options = JsonObject> extends Pick<DestinationDefinition, 'name' | 'options'> {
  create(options: Options, context: Pick<DestinationContext, 'directory' | 'engine'>): Promise<BadDataTarget>;
}
