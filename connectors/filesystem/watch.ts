import { join } from 'node:path';
import { defer, Observable, switchMap } from 'rxjs';
import { messageOf } from '../../src/core/errors.ts';
import type { WakeUp } from '../files/store.ts';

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
          const ignored = (path: string, stats?: { isDirectory(): boolean; isFile(): boolean }): boolean =>
            stats?.isFile() ||
            (path.length > root.length && stats?.isDirectory() === true && isPassedOver(path)) ||
            false;
          const watcher = watch(root, {
            ignored,
            depth,
            ignoreInitial: true,
            atomic: false,
            ignorePermissionErrors: true,
          });
          let hasWarned = false;
          watcher.on('raw', (_event, name, details) => {
            const folder = (details as { watchedPath?: string }).watchedPath;
            if (!name || !folder) subscriber.next(undefined);
            else if (join(folder, name).startsWith(root)) subscriber.next(join(folder, name));
          });
          // Files may have arrived in a folder before it was watched.
          for (const event of ['ready', 'addDir', 'unlinkDir'] as const)
            watcher.on(event, () => subscriber.next(undefined));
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
