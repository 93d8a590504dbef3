import { createHash } from 'node:crypto';
import type { DestinationContext } from '../../../src/core/destination.ts';
import { Failure } from '../../../src/core/errors.ts';
import type { Store } from '../store/store.ts';
import { type Action, actionsIn, type Metadata, type Protocol } from './actions.ts';
import { listLog } from './listing.ts';
import { APP_PREFIX, entryName } from './names.ts';
import { readCheckpoint } from './read-checkpoint.ts';

/** One table's files, and what reading them takes. */
export interface Site extends Pick<DestinationContext, 'engine' | 'dataDirectory'> {
  readonly store: Store;
}

/** A version of a table, without its list of files. */
export interface Snapshot {
  readonly version: number;
  readonly protocol: Protocol;
  readonly metadata: Metadata;
  /** The `txn` version of each pipeline, by its `appId`. */
  readonly transactions: ReadonlyMap<string, number>;
  /** The hash of this version's entry, unless only a checkpoint is left of it. */
  readonly digest?: string;
  readonly inCommitTimestamp?: number;
  /** The last RESTORE among the entries that were read. */
  readonly restoredAt?: number;
  /** The last checkpoint that is known of. */
  readonly checkpoint: { readonly version: number; readonly actions: number };
}

type Unfinished = Omit<Snapshot, 'protocol' | 'metadata'> & Partial<Snapshot>;

const NOTHING: Unfinished = { version: -1, transactions: new Map(), checkpoint: { version: 0, actions: 0 } };

const digestOf = (entry: Buffer | undefined): string | undefined =>
  entry && createHash('sha256').update(entry).digest('hex');

/** Reads a table's last version, or version `upTo`. Gives undefined where there is no table. */
export async function loadSnapshot(site: Site, upTo = Number.POSITIVE_INFINITY): Promise<Snapshot | undefined> {
  const { store } = site;
  const { checkpoint, version } = await listLog(store, upTo);
  if (version < 0) return undefined;
  let start = NOTHING;
  if (checkpoint) {
    const { actions, count } = await readCheckpoint(site, checkpoint);
    start = {
      ...apply(NOTHING, checkpoint.version, actions),
      checkpoint: { version: checkpoint.version, actions: count },
    };
    const entry = await store.read(entryName(start.version));
    if (entry) start = withEntry(store, start, start.version, entry);
  }
  const snapshot = await readOn(store, start, upTo);
  if (snapshot.version < version)
    throw new Failure('fatal', `The log of ${store.label} is damaged: version ${snapshot.version + 1} is missing.`);
  if (!snapshot.protocol || !snapshot.metadata)
    throw new Failure('fatal', `The log of ${store.label} is damaged: it has no protocol or no metadata.`);
  return snapshot as Snapshot;
}

/**
 * Reads what was added to the log since a snapshot. Gives undefined if the log no longer has that version,
 * as after a clean-up or a restore from backup: the next name is then free, and is still not the log's end.
 */
export async function catchUp(store: Store, known: Snapshot): Promise<Snapshot | undefined> {
  const snapshot = await readOn(store, known);
  if (digestOf(await store.read(entryName(known.version))) !== known.digest) return undefined;
  return known.digest || (await listLog(store)).version === snapshot.version ? snapshot : undefined;
}

export function withEntry<Known extends Unfinished>(store: Store, known: Known, version: number, entry: Buffer): Known {
  const actions = actionsIn(entry, `${store.label}/${entryName(version)}`);
  return { ...apply(known, version, actions), digest: digestOf(entry) };
}

async function readOn<Known extends Unfinished>(
  store: Store,
  known: Known,
  upTo = Number.POSITIVE_INFINITY,
): Promise<Known> {
  let snapshot = known;
  while (snapshot.version < upTo) {
    const entry = await store.read(entryName(snapshot.version + 1));
    if (!entry) break;
    snapshot = withEntry(store, snapshot, snapshot.version + 1, entry);
  }
  return snapshot;
}

function apply<Known extends Unfinished>(known: Known, version: number, actions: Iterable<Action>): Known {
  const transactions = new Map(known.transactions);
  let { protocol, metadata, inCommitTimestamp, restoredAt } = known;
  for (const action of actions) {
    const { txn, commitInfo } = action;
    protocol = action.protocol ?? protocol;
    metadata = action.metaData ?? metadata;
    inCommitTimestamp = commitInfo?.inCommitTimestamp ?? inCommitTimestamp;
    if (commitInfo?.operation === 'RESTORE') restoredAt = version;
    if (txn?.appId?.startsWith(APP_PREFIX)) transactions.set(txn.appId, txn.version);
  }
  return { ...known, version, protocol, metadata, transactions, inCommitTimestamp, restoredAt };
}
