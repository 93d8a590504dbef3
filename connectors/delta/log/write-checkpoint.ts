import { basename, join } from 'node:path';
import { quoteName, quoteText } from '../../../src/core/sql-text.ts';
import { withScratch } from '../store/scratch.ts';
import { DAY_MS, durationOf, isSet } from '../table/properties.ts';
import { toLines } from './actions.ts';
import { type ActionKind, actionsQuery } from './checkpoint-schema.ts';
import { listLog } from './listing.ts';
import type { Site, Snapshot } from './log.ts';
import { checkpointName, entryName, LAST_CHECKPOINT, LOG } from './names.ts';
import { downloadAll } from './read-checkpoint.ts';

const KINDS: readonly ActionKind[] = ['protocol', 'metaData', 'txn', 'domainMetadata', 'add', 'remove'];
const USUAL_INTERVAL = 10;
/** A checkpoint rewrites every action, so a large one waits until each commit's share of that is this many. */
const ACTIONS_PER_COMMIT = 1000;

const ofFile = (member: string): string => `coalesce("add".${member}, "remove".${member})`;
/** Of the actions with one key, the last holds. */
const KEY = `CASE WHEN protocol IS NOT NULL THEN 'protocol' WHEN metaData IS NOT NULL THEN 'metaData'
  WHEN txn IS NOT NULL THEN 'txn ' || txn.appId WHEN domainMetadata IS NOT NULL THEN 'domain ' || domainMetadata.domain
  ELSE 'file ' || coalesce(TRY(url_decode(${ofFile('path')})), ${ofFile('path')}) || chr(0) || concat(
    ${ofFile('deletionVector.storageType')}, ${ofFile('deletionVector.pathOrInlineDv')}, '@', ${ofFile('deletionVector."offset"')}) END`;

export function isCheckpointDue({ version, checkpoint, metadata }: Snapshot): boolean {
  const interval = Number(metadata.configuration?.['delta.checkpointInterval']) || USUAL_INTERVAL;
  return version - checkpoint.version >= Math.max(interval, checkpoint.actions / ACTIONS_PER_COMMIT);
}

/** Writes the classic checkpoint of a version, and gives its count of actions. */
export async function writeCheckpoint(site: Site, { version, metadata }: Snapshot): Promise<number> {
  const { store, engine, dataDirectory } = site;
  // Such a table asks for statistics in a form that is not written here, so its own engine checkpoints it.
  if (
    isSet(metadata, 'delta.checkpoint.writeStatsAsStruct') ||
    !isSet(metadata, 'delta.checkpoint.writeStatsAsJson', true)
  )
    return 0;
  const expiry = Date.now() - durationOf(metadata, 'delta.deletedFileRetentionDuration', 7 * DAY_MS);
  return withScratch(dataDirectory, async (folder) => {
    const path = join(folder, 'checkpoint.parquet');
    const [[size, sizeInBytes]] = (
      await engine.query(
        `COPY (SELECT ${KINDS.map(quoteName)} FROM (${await reconciled(site, version, folder)})
           WHERE key IS NOT NULL AND domainMetadata.removed IS NOT TRUE AND ("remove".deletionTimestamp < ${Math.max(0, expiry)}) IS NOT TRUE)
         TO ${quoteText(path)} (FORMAT parquet, WRITE_BLOOM_FILTER false, RETURN_STATS)`,
      )
    ).map((row) => row.slice(1) as number[]);
    if (await store.create(checkpointName(version), { path }))
      await store.replace(LAST_CHECKPOINT, toLines([{ version, size, sizeInBytes }]));
    return size;
  });
}

/** A query for the last action of each key. Only the entries since the last checkpoint are held in memory. */
async function reconciled({ store, engine }: Site, version: number, folder: string): Promise<string> {
  const keyed = (paths: readonly string[]): string => `SELECT *, ${KEY} AS key FROM (${actionsQuery(paths, KINDS)})`;
  const { checkpoint } = await listLog(store, version - 1);
  const first = (checkpoint?.version ?? -1) + 1;
  const entries = Array.from({ length: version + 1 - first }, (_, index) => entryName(first + index));
  const recent = `${keyed(await downloadAll(store, entries, folder))}
    QUALIFY row_number() OVER (PARTITION BY key ORDER BY filename DESC, "add" IS NULL) = 1`;
  if (!checkpoint) return recent;

  const parts = await downloadAll(store, checkpoint.names, folder);
  const named = await engine.query(
    `SELECT sidecar.path FROM (${actionsQuery(parts, ['sidecar'])}) WHERE sidecar IS NOT NULL`,
  );
  const sidecars = named.map(([uri]) => `${LOG}/_sidecars/${basename(decodeURIComponent(uri as string))}`);
  const earlier = [parts, await downloadAll(store, sidecars, folder)].filter(({ length }) => length > 0).map(keyed);
  return `WITH recent AS MATERIALIZED (${recent})
    FROM recent UNION ALL FROM (${earlier.join(' UNION ALL ')}) ANTI JOIN recent USING (key)`;
}
