import { randomUUID } from 'node:crypto';
import { constants, copyFile, link, mkdir, open, readdir, readFile, rename, rm, writeFile } from 'node:fs/promises';
import { basename, dirname, join } from 'node:path';
import { codeOf, diskFull, Failure, messageOf } from '../../../src/core/errors.ts';
import type { Content, Store } from './store.ts';

const PASSING_CODES = ['EIO', 'ESTALE', 'EMFILE', 'ENFILE', 'EAGAIN', 'EBUSY', 'ETIMEDOUT', 'ENOTCONN', 'ENOENT'];

export function rethrowLocal(error: unknown): never {
  if (error instanceof Failure) throw error;
  const message = messageOf(error);
  throw diskFull(message) ?? new Failure(PASSING_CODES.includes(codeOf(error) ?? '') ? 'retry' : 'fatal', message);
}

function ifAbsent(error: unknown): undefined {
  return codeOf(error) === 'ENOENT' ? undefined : rethrowLocal(error);
}

async function sync(path: string): Promise<void> {
  const file = await open(path, 'r');
  await file.sync().finally(() => file.close());
}

/** Writes a file, and makes its bytes and any new folders above it durable. Its own name is not durable yet. */
async function write(path: string, content: Content): Promise<void> {
  const firstMade = await mkdir(dirname(path), { recursive: true });
  await ('path' in content ? copyFile(content.path, path, constants.COPYFILE_FICLONE) : writeFile(path, content));
  await sync(path);
  for (let made = dirname(path); firstMade && made.length >= firstMade.length; made = dirname(made))
    await sync(dirname(made));
}

export class DirectoryStore implements Store {
  readonly label: string;

  constructor(root: string) {
    this.label = root;
  }

  below(folder: string): Store {
    return new DirectoryStore(this.pathOf(folder));
  }

  read(name: string): Promise<Buffer | undefined> {
    return readFile(this.pathOf(name)).catch(ifAbsent);
  }

  async download(name: string, path: string): Promise<boolean> {
    return (await copyFile(this.pathOf(name), path, constants.COPYFILE_FICLONE).then(() => true, ifAbsent)) ?? false;
  }

  async list(folder: string, after = '', limit?: number): Promise<string[]> {
    const names = (await readdir(this.pathOf(folder)).catch(ifAbsent)) ?? [];
    const later = names.filter((name) => name > after);
    return later.sort().slice(0, limit);
  }

  async upload(name: string, path: string): Promise<void> {
    const target = this.pathOf(name);
    await write(target, { path }).catch(rethrowLocal);
    await sync(dirname(target)).catch(rethrowLocal);
  }

  create(name: string, content: Content): Promise<boolean> {
    // Unlike a rename, a hard link fails where the name is taken.
    return this.publish(name, content, link).then(
      () => true,
      (error: NodeJS.ErrnoException) => {
        if (error.syscall !== 'link') rethrowLocal(error);
        if (error.code === 'EEXIST') return false;
        if (error.code === 'EPERM' || error.code === 'ENOTSUP' || error.code === 'ENOSYS')
          throw new Failure('fatal', `${this.label} is on a file system without hard links, which commits need.`);
        // A network mount may have made the link, and lost its answer.
        throw diskFull(error.message) ?? new Failure('unknown', error.message);
      },
    );
  }

  async replace(name: string, content: Uint8Array): Promise<void> {
    // Hadoop keeps a checksum beside a local file, and would take the new content for damage.
    await this.remove(join(dirname(name), `.${basename(name)}.crc`));
    await this.publish(name, content, rename).catch(rethrowLocal);
  }

  remove(name: string): Promise<void> {
    return rm(this.pathOf(name), { force: true }).catch(rethrowLocal);
  }

  close(): void {}

  private async publish(name: string, content: Content, place: typeof link): Promise<void> {
    const path = this.pathOf(name);
    const draft = join(dirname(path), `.${randomUUID()}.tmp`);
    try {
      await write(draft, content);
      await place(draft, path);
    } finally {
      await rm(draft, { force: true }).catch(() => {});
    }
    await sync(dirname(path)).catch((error: unknown) => {
      throw new Failure('unknown', messageOf(error));
    });
  }

  private pathOf(name: string): string {
    return join(this.label, name);
  }
}
