import { existsSync } from 'node:fs';
import { join } from 'node:path';
import { fileURLToPath } from 'node:url';

const CORPUS = fileURLToPath(new URL('../../../shared/corpus', import.meta.url));

/** A path in the public test files, which live beside the checkout. Without them the test is skipped, and says so. */
export function corpus(context, ...parts) {
  context.skip(!existsSync(CORPUS), '../shared/corpus is absent');
  return join(CORPUS, ...parts);
}
