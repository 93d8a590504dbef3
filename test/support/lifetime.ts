import { AsyncLocalStorage } from 'node:async_hooks';
import { onTestFinished } from 'vitest';

const current = new AsyncLocalStorage();

/** Has something cleaned up when the enclosing `withLifetime` ends, or else when the test does. */
export function atEnd(cleanUp) {
  const cleanUps = current.getStore();
  if (cleanUps) cleanUps.push(cleanUp);
  else onTestFinished(cleanUp);
}

/** Does some work, and then cleans up after it, latest first. It needs no test, and several may run at once. */
export async function withLifetime(work) {
  const cleanUps = [];
  try {
    return await current.run(cleanUps, work);
  } finally {
    while (cleanUps.length > 0) await cleanUps.pop()();
  }
}
