import { statSync } from 'node:fs';
import { join } from 'node:path';
import { defer, Observable, switchMap } from 'rxjs';
import { messageOf } from '../../src/core/errors.ts';
import type { WakeUp } from '../files/store.ts';

function isFolder(path: string): boolean {
  try {
    return statSync(path, { throwIfNoEntry: false })?.isDirectory() === true;
  } catch {
    return false;
  }
}

/**
 * Watches folders only. chokidar would otherwise keep state for every file and drop changes that
 * come close together; its raw events name each file that is touched.
 */
export function watchDirectory(
  root: string,
  depth: number,
  isPassedOver: (folder: string) => boolean,
  warn: (message: string) => void,
): Observable<WakeUp> {
  return defer(() => import('chokidar')).pipe(
    switchMap(
      ({ watch }) =>
        new Observable<WakeUp>((subscriber) => {
          const folders = new Set<string>();
          let isReady = false;
          let hasWarned = false;
          const ignored = (path: string, stats?: { isDirectory(): boolean; isFile(): boolean }): boolean => {
            if (path.length <= root.length) return false;
            // chokidar lists a whole folder again when a name that it does not know disappears from it.
            if (!stats) return isReady && !folders.has(path) && !isFolder(path);
            if (stats.isDirectory()) {
              if (isPassedOver(path)) return true;
              folders.add(path);
            }
            // It lists a new folder once it watches it, which finds the files that came before that.
            if (stats.isFile() && isReady) subscriber.next(path);
            return stats.isFile();
          };
          const watcher = watch(root, {
            ignored,
            depth,
            ignoreInitial: true,
            atomic: false,
            ignorePermissionErrors: true,
          });
          watcher.on('raw', (_event, name, details) => {
            const folder = (details as { watchedPath?: string }).watchedPath;
            if (!name || !folder) subscriber.next(undefined);
            else if (join(folder, name).startsWith(root)) subscriber.next(join(folder, name));
          });
          watcher.on('unlinkDir', (path) => folders.delete(path));
          watcher.on('ready', () => {
            isReady = true;
            subscriber.next(undefined);
          });
          watcher.on('error', (error) => {
            if (!hasWarned)
              warn(`${root} cannot be watched, so new files are found only by sweeps: ${messageOf(error)}`);
            hasWarned = true;
          });
          return () => void watcher.close();
        }),
    ),
  );
}
