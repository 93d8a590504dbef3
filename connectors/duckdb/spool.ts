import { randomUUID } from 'node:crypto';
import { mkdir, open, rm } from 'node:fs/promises';
import { join } from 'node:path';
import { diskFull, Failure, messageOf } from '../../src/core/errors.ts';

/** The files that DuckDB reads a batch from. Each lasts as long as its batch is staged. */
export class Spool {
  idle: Promise<unknown> = Promise.resolve();
  private readonly folder: string;
  private emptied: Promise<unknown> | undefined;

  constructor(dataDirectory: string) {
    this.folder = join(dataDirectory, 'spool');
  }

  async write(pieces: readonly Uint8Array[]): Promise<string> {
    const { folder } = this;
    const path = join(folder, `${randomUUID()}.parquet`);
    try {
      // A process that was killed leaves its last files.
      this.emptied ??= rm(folder, { recursive: true, force: true }).catch(() => {});
      await this.emptied;
      await mkdir(folder, { recursive: true, mode: 0o700 });
      const file = await open(path, 'wx');
      const { bytesWritten } = await file.writev(pieces).finally(() => file.close());
      if (bytesWritten < pieces.reduce((sum, { length }) => sum + length, 0))
        throw new Error('No space left on device');
      return path;
    } catch (error) {
      this.remove(path);
      throw diskFull(messageOf(error)) ?? new Failure('retry', `a batch could not be staged: ${messageOf(error)}`);
    }
  }

  remove(path: string): void {
    this.idle = this.idle.then(() => rm(path, { force: true })).catch(() => {});
  }
}
