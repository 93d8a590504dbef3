import { createHash, randomBytes, timingSafeEqual } from 'node:crypto';
import { readFile, rename, stat, writeFile } from 'node:fs/promises';
import { join } from 'node:path';
import { codeOf, PenstockError } from '../core/errors.ts';
import { controlFolder } from './socket-path.ts';

export type Access = 'full' | 'read-only';

const TOKEN_BYTES = 32;
const VALID = /^[!-~]{32,512}$/;
const OTHERS_BITS = 0o077;

/** Digests are equally long, which a comparison in constant time needs. */
function digestOf(token: string): Buffer {
  return createHash('sha256').update(token).digest();
}

async function tokenIn(file: string): Promise<string> {
  const found = await stat(file).catch((error: unknown) => {
    if (codeOf(error) !== 'ENOENT') throw error;
  });
  if (!found) {
    await writeFile(`${file}.new`, `${randomBytes(TOKEN_BYTES).toString('hex')}\n`, { mode: 0o600, flush: true });
    await rename(`${file}.new`, file);
  } else if (found.mode & OTHERS_BITS)
    throw new PenstockError(`Others can use ${file}. Remove it to have a new token made, or run chmod 600 on it.`);
  const token = (await readFile(file, 'utf8')).trim();
  if (!VALID.test(token))
    throw new PenstockError(
      `${file} must hold 32 to 512 ASCII characters, with no spaces. Remove it to have a token made.`,
    );
  return token;
}

/** The two secrets that open a daemon. They are made at its first start, and only their digests are held. */
export class Tokens {
  private readonly digests: readonly Buffer[];

  private constructor(digests: readonly Buffer[]) {
    this.digests = digests;
  }

  static async open(dataDirectory: string): Promise<Tokens> {
    const files = ['token', 'read-only-token'].map((name) => join(controlFolder(dataDirectory), name));
    const [full, readOnly] = await Promise.all(files.map(tokenIn));
    if (full === readOnly) throw new PenstockError(`${files.join(' and ')} hold the same token. Remove one.`);
    return new Tokens([full, readOnly].map(digestOf));
  }

  accessOf(given: string): Access | undefined {
    const [isFull, isReadOnly] = this.digests.map((digest) => timingSafeEqual(digest, digestOf(given)));
    return isFull ? 'full' : isReadOnly ? 'read-only' : undefined;
  }
}
