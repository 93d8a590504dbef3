import { basename, join } from 'node:path';
import { Failure, isRowFailure } from '../../../src/core/errors.ts';
import { quoteText } from '../../../src/core/sql-text.ts';
import { concurrently } from '../../files/concurrently.ts';
import { withScratch } from '../store/scratch.ts';
import { AT_ONCE, type Store } from '../store/store.ts';
import type { Action } from './actions.ts';
import { actionsQuery } from './checkpoint-schema.ts';
import type { LogCheckpoint } from './listing.ts';
import type { Site } from './log.ts';
import { APP_PREFIX } from './names.ts';

/** Copies files of the log into a local folder, and gives their paths. */
export function downloadAll(store: Store, names: readonly string[], folder: string): Promise<string[]> {
  return concurrently(names, AT_ONCE, async (name) => {
    const path = join(folder, basename(name));
    if (await store.download(name, path)) return path;
    throw new Failure('retry', `${store.label}/${name} was removed while the log was being read`);
  });
}

/** Gives a checkpoint's protocol, metadata and pipelines' transactions, and the count of all its actions. */
export function readCheckpoint(
  { store, engine, dataDirectory }: Site,
  { names }: LogCheckpoint,
): Promise<{ actions: Action[]; count: number }> {
  return withScratch(dataDirectory, async (folder) => {
    const rows = actionsQuery(await downloadAll(store, names, folder), ['protocol', 'metaData', 'txn']);
    const found = await engine
      .query(
        `SELECT count(*), list(CAST(to_json({protocol: protocol, metaData: metaData, txn: txn}) AS VARCHAR))
         FILTER (protocol IS NOT NULL OR metaData IS NOT NULL OR starts_with(txn.appId, ${quoteText(APP_PREFIX)})) FROM (${rows})`,
      )
      .catch((error: unknown) => {
        if (!isRowFailure(error)) throw error;
        throw new Failure('fatal', `${store.label}/${names[0]} is damaged: ${error.message}`);
      });
    const [[count, lines]] = found as [number, string[] | null][];
    return { count, actions: (lines ?? []).map((line) => JSON.parse(line) as Action) };
  });
}
