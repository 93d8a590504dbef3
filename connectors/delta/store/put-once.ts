import { Failure, messageOf } from '../../../src/core/errors.ts';
import type { Store } from './store.ts';

/**
 * Writes a file unless its name is taken, and says whether the name now has these bytes, which no other
 * writer's can equal. Only an `unknown` failure may have written it, or may still.
 */
export async function putOnce(store: Store, name: string, content: Buffer): Promise<boolean> {
  let doubt = new Failure('unknown', `${store.label}/${name} can be neither written nor read`);
  try {
    if (await store.create(name, content)) return true;
  } catch (error) {
    if (!(error instanceof Failure) || error.kind !== 'unknown') throw error;
    doubt = error;
  }
  // A name may also be taken by our own request, if that was made again.
  const found = await store.read(name).catch((error: unknown) => {
    throw new Failure('unknown', messageOf(error));
  });
  if (!found) throw doubt;
  return found.equals(content);
}
