import { defer, mergeAll, type Observable, tap } from 'rxjs';
import type { FileStore } from '../files/store.ts';

/** A store's methods, for one that differs from it in a few. */
export function delegating(store: FileStore): FileStore {
  return {
    label: store.label,
    isImmutable: store.isImmutable,
    concurrency: store.concurrency,
    selects: (name) => store.selects(name),
    list: () => store.list(),
    sweepIntervalMs: (tookMs) => store.sweepIntervalMs(tookMs),
    stat: (name) => store.stat(name),
    open: (file) => store.open(file),
    remove: (file) => store.remove(file),
    wakeUps: (warn) => store.wakeUps(warn),
    close: () => store.close?.(),
  };
}

/**
 * A store that is woken by the names in notices, whose first says that they are heard. It lists only after
 * that, so each file is in the listing or in a notice. Only a name is taken, since a notice's version may be stale.
 */
export function noticing(
  store: FileStore,
  noticesOf: (warn: (message: string) => void) => Observable<readonly string[]>,
): FileStore {
  let listening: Promise<void> | undefined;
  return {
    ...delegating(store),
    async list() {
      await listening;
      return store.list();
    },
    wakeUps: (warn) =>
      defer(() => {
        let heard = (): void => {};
        let fail: (error: unknown) => void = heard;
        listening = new Promise((resolve, reject) => {
          [heard, fail] = [resolve, reject];
        });
        // Its failure is met by a listing, which would otherwise be made in vain at each retry of an outage.
        listening.catch(() => {});
        return noticesOf(warn).pipe(tap({ next: heard, error: fail, finalize: heard }), mergeAll());
      }),
  };
}
