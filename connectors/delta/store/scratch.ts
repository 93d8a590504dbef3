import { mkdir, mkdtemp, rm } from 'node:fs/promises';
import { join } from 'node:path';
import { rethrowLocal } from './directory-store.ts';

/** By folder. One process holds a data directory, so what it first finds there was left by one that was killed. */
const emptied = new Map<string, Promise<void>>();

/** Gives `work` a local folder for the files that DuckDB reads and writes, and removes it afterwards. */
export async function withScratch<Result>(
  dataDirectory: string,
  work: (folder: string) => Promise<Result>,
): Promise<Result> {
  const root = join(dataDirectory, 'delta');
  const empty = (path: string): Promise<void> => rm(path, { recursive: true, force: true }).catch(() => {});
  if (!emptied.has(root)) emptied.set(root, empty(root));
  await emptied.get(root);
  await mkdir(root, { recursive: true, mode: 0o700 }).catch(rethrowLocal);
  const folder = await mkdtemp(join(root, 'work-')).catch(rethrowLocal);
  try {
    return await work(folder);
  } finally {
    await empty(folder);
  }
}
