import type { PipelineRecord } from '../../../src/core/destination.ts';
import type { RejectedRecord } from '../../../src/core/target.ts';
import { toLines } from '../log/actions.ts';
import type { Snapshot } from '../log/log.ts';
import { APP_PREFIX, ownFolder } from '../log/names.ts';
import { removeAll } from '../store/remove-all.ts';
import type { Store } from '../store/store.ts';
import { FORGOTTEN } from './find-position.ts';
import { IDS_PER_MS, PipelineFolder } from './pipeline-folder.ts';

// Rejected records are kept under the pipeline's id, so they stay with it when it is renamed.

/** Writes the rejected records of the commit whose position has this id, and gives the file's name. */
export async function writeRejected(
  store: Store,
  pipeline: PipelineRecord,
  positionId: number,
  records: readonly RejectedRecord[],
): Promise<string> {
  const name = `${ownFolder('rejected', pipeline.id)}/rejected-${positionId}.json`;
  const lines = records.map(({ raw, ...rest }) => ({ ...rest, raw: Buffer.from(raw).toString('base64') }));
  await store.replace(name, toLines(lines));
  return name;
}

/** The files of a pipeline's rejected records, unless the table still knows it under some name. */
export async function unownedRejected(store: Store, { id }: PipelineRecord, snapshot: Snapshot): Promise<string[]> {
  for (const [appId, version] of snapshot.transactions) {
    const folder = new PipelineFolder(store, appId.slice(APP_PREFIX.length));
    if (version !== FORGOTTEN && (await folder.file(version)).record.id === id) return [];
  }
  const folder = ownFolder('rejected', id);
  return (await store.list(folder)).map((name) => `${folder}/${name}`);
}

/** `cutOff` is in milliseconds since 1970. */
export async function removeRejectedBefore(store: Store, { id }: PipelineRecord, cutOff: number): Promise<void> {
  const folder = ownFolder('rejected', id);
  const isOld = (name: string): boolean => Number(/^rejected-(\d+)\.json$/.exec(name)?.[1]) < cutOff * IDS_PER_MS;
  const old = (await store.list(folder)).filter(isOld).map((name) => `${folder}/${name}`);
  await removeAll(store, old);
}
