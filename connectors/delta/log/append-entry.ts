import { randomUUID } from 'node:crypto';
import { setTimeout as sleep } from 'node:timers/promises';
import { Failure } from '../../../src/core/errors.ts';
import { putOnce } from '../store/put-once.ts';
import type { Store } from '../store/store.ts';
import { isSet } from '../table/properties.ts';
import { type Action, type CommitInfo, toLines } from './actions.ts';
import { catchUp, type Snapshot, withEntry } from './log.ts';
import { entryName } from './names.ts';

export const MOST_RACES = 30;
const LONGEST_PAUSE_MS = 200;

export function pauseAfter(races: number): Promise<void> {
  return sleep(Math.random() * Math.min(2 ** races, LONGEST_PAUSE_MS));
}

export interface Entry {
  readonly info: CommitInfo;
  readonly actions: readonly Action[];
  /** Throws unless the entry may follow this version. Undefined where the log has been replaced or cut short. */
  check(snapshot: Snapshot | undefined): Promise<Snapshot>;
}

/** Writes the log's next entry, after those of any other writers. Only an `unknown` failure may have written it. */
export async function appendEntry(store: Store, known: Snapshot, { info, actions, check }: Entry): Promise<Snapshot> {
  let snapshot = known;
  for (let races = 0; races < MOST_RACES; races++) {
    if (races > 0) await pauseAfter(races);
    snapshot = await check(await catchUp(store, snapshot));
    const timestamp = Date.now();
    const commitInfo: CommitInfo = {
      inCommitTimestamp: isSet(snapshot.metadata, 'delta.enableInCommitTimestamps')
        ? Math.max(timestamp, (snapshot.inCommitTimestamp ?? 0) + 1)
        : undefined,
      timestamp,
      ...info,
      readVersion: snapshot.version,
      isBlindAppend: true,
      engineInfo: 'Penstock',
      txnId: randomUUID(),
    };
    const version = snapshot.version + 1;
    const content = toLines([{ commitInfo }, ...actions]);
    if (await putOnce(store, entryName(version), content)) return withEntry(store, snapshot, version, content);
  }
  throw new Failure('retry', `other writers of ${store.label} were first ${MOST_RACES} times in a row`);
}
