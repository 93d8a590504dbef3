import { Failure } from '../../../src/core/errors.ts';
import { concurrently } from '../../files/concurrently.ts';
import { actionsIn, type CommitInfo } from '../log/actions.ts';
import { loadSnapshot, type Site, type Snapshot } from '../log/log.ts';
import { entryName } from '../log/names.ts';
import { AT_ONCE, type Store } from '../store/store.ts';
import type { PipelineFolder } from './pipeline-folder.ts';
import { NO_POSITION, type Position } from './position.ts';

/** The `txn` version of a pipeline that was dropped. An action cannot be taken out of the log. */
export const FORGOTTEN = 0;

/**
 * The position that goes with a version's rows. RESTORE takes rows back and leaves `txn` actions as they are,
 * so after one, the position is that of the version that was restored.
 */
export async function findPosition(
  site: Site,
  folder: PipelineFolder,
  snapshot: Snapshot,
  known = NO_POSITION,
): Promise<Position> {
  const id = snapshot.transactions.get(folder.appId);
  if (id === undefined) await checkNeverCommitted(folder, snapshot);
  if (id === undefined || id === FORGOTTEN) return NO_POSITION;
  const file = await folder.file(id);
  const restore = await lastRestore(site.store, file.after, snapshot);
  if (!restore) return folder.read(id, file, known);

  const version = Number(restore.operationParameters?.version ?? Number.NaN);
  if (!(version < snapshot.version))
    throw new Failure(
      'fatal',
      `${site.store.label} was restored to a time, and its log does not say to which version, so it is not known which records it has. Restore it again with VERSION AS OF.`,
    );
  const restored = await loadSnapshot(site, version);
  if (restored?.version !== version)
    throw new Failure(
      'fatal',
      `${site.store.label} was restored to version ${version}, which its log no longer has, so it is not known which records it has. Load afresh under another pipeline name.`,
    );
  return findPosition(site, folder, restored);
}

/** Looks among the entries after version `after`, as far back as the log has them. */
async function lastRestore(store: Store, after: number, snapshot: Snapshot): Promise<CommitInfo | undefined> {
  for (let last = snapshot.version; last > after; last -= AT_ONCE) {
    const versions = Array.from({ length: Math.min(AT_ONCE, last - after) }, (_, index) => last - index);
    const infos = await concurrently<number, CommitInfo>(versions, AT_ONCE, async (version) => {
      const entry = await store.read(entryName(version));
      if (!entry) return undefined;
      for (const { commitInfo } of actionsIn(entry, `${store.label}/${entryName(version)}`))
        if (commitInfo) return commitInfo;
      return {};
    });
    const restore = infos.find(({ operation }) => operation === 'RESTORE');
    if (restore || infos.length < versions.length) return restore;
  }
  return undefined;
}

/** Refuses a table that has lost a pipeline's `txn` action and kept its rows, which would be loaded twice. */
async function checkNeverCommitted(folder: PipelineFolder, snapshot: Snapshot): Promise<void> {
  const id = (await folder.ids()).at(-1);
  const file = id === undefined ? undefined : await folder.file(id);
  if (file?.follows && file.after <= snapshot.version)
    throw new Failure(
      'fatal',
      `The table's log has lost the transaction ${folder.appId}, so it is not known which records it has. To load afresh, remove ${folder.label}.`,
    );
}
