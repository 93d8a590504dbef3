import { createHash } from 'node:crypto';

export const LOG = '_delta_log';
export const LAST_CHECKPOINT = `${LOG}/_last_checkpoint`;
/** It is inside the log's folder because Trino's VACUUM removes every unknown file outside. */
export const OWN_FOLDER = `${LOG}/_penstock`;
/** Starts the `appId` of each pipeline's `txn` action. */
export const APP_PREFIX = 'penstock:';

export const padded = (version: number): string => String(version).padStart(20, '0');
export const entryName = (version: number): string => `${LOG}/${padded(version)}.json`;
export const checkpointName = (version: number): string => `${LOG}/${padded(version)}.checkpoint.parquet`;

/** A folder for what is kept under some key. No name in it starts with a digit, or a reader might take it for a version. */
export function ownFolder(kind: 'positions' | 'rejected', key: string): string {
  const hash = createHash('sha256').update(key).digest('hex').slice(0, 16);
  return `${OWN_FOLDER}/${kind}/${key.replace(/[^\w.-]/g, '_').slice(0, 60)}-${hash}`;
}
