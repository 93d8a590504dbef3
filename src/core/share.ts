import type { Observable } from 'rxjs';
import type { Horizon } from './stream.ts';

/**
 * The streams of a pipeline that its group has given to this node. It only divides the work:
 * where two nodes take a stream for their own, the target's conditional commit lets one of them load it.
 */
export interface Assignment {
  /** The group is dividing them anew, or may have given this node up. */
  readonly revoked: AbortSignal;
  /** By a stream's name, which is a partition's or a file's. */
  owns(name: string): boolean;
  /** One node has this, and finds new files for all. */
  readonly hasListing: boolean;
  /** Tells these files' owners to look at them. */
  post(names: readonly string[]): Promise<void>;
  /** The names that are posted to this node. The first value says that it listens, and nothing earlier is given. */
  readonly posted: Observable<readonly string[]>;
}

export interface Share extends Assignment {
  /** Those of every node's streams, as they were when the run took its share. Its ledger has only its own. */
  readonly horizons: ReadonlyMap<string, Horizon>;
}

/** A node's place in the group of one pipeline. Its errors are `Failure`s. */
export interface Membership {
  readonly isJoined: boolean;
  /** Joins if it has not, and waits for an assignment that is not revoked. */
  assignment(signal: AbortSignal): Promise<Assignment>;
  /** It may join again. */
  leave(): Promise<void>;
}

/** Who runs a pipeline, as its targets record it. */
export type ClusterStamp = {
  readonly name: string;
  /** A digest, which is equal on nodes that have the same definition. */
  readonly definition: string;
};
