import { concurrently } from '../../files/concurrently.ts';
import { AT_ONCE, type Store } from './store.ts';

/** Removes files that nothing names. One that stays only takes space, so a failure is not reported. */
export async function removeAll(store: Store, names: readonly string[]): Promise<void> {
  await concurrently(names, AT_ONCE, (name) => store.remove(name)).catch(() => {});
}
