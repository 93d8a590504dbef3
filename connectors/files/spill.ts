import { randomUUID } from 'node:crypto';
import { type FileHandle, open, statfs, unlink } from 'node:fs/promises';
import { totalmem } from 'node:os';
import { join } from 'node:path';
import { Failure, messageOf } from '../../src/core/errors.ts';

/** Past this the system would write it out, and a disk can be slower than decoding again. */
const MOST_BYTES = totalmem() / 8;
/** The disk must have this many times as much left, for the targets. */
const SPARE_FACTOR = 3;
const LOOK_BYTES = 32 * 1024 * 1024;

/** Decoded content in a file that has no name, so that not even a kill leaves it behind. */
export class Spill {
  private readonly folder: string;
  private file: FileHandle | undefined;
  private length = 0;
  /** The length that the disk was last seen to have room for. */
  private allowed = 0;

  constructor(folder: string) {
    this.folder = folder;
  }

  /** Says whether there was room. The content can be decoded again, so no failure here is the load's. */
  async append(bytes: Uint8Array): Promise<boolean> {
    const position = this.length;
    this.length += bytes.length;
    try {
      if (this.length > this.allowed) {
        const { bavail, bsize } = await statfs(this.folder);
        this.allowed = this.length + LOOK_BYTES;
        if (this.allowed > Math.min(MOST_BYTES, (bavail * bsize) / SPARE_FACTOR)) return false;
      }
      if (!this.file) {
        const path = join(this.folder, `${randomUUID()}.tmp`);
        this.file = await open(path, 'wx+', 0o600);
        await unlink(path);
      }
      return (await this.file.write(bytes, 0, bytes.length, position)).bytesWritten === bytes.length;
    } catch {
      return false;
    }
  }

  /** Fills `into`, which must lie within what was appended. */
  async read(into: Uint8Array, position: number): Promise<number> {
    try {
      const { bytesRead } = await (this.file as FileHandle).read(into, 0, into.length, position);
      if (bytesRead < into.length) throw new Error('it is cut short');
      return bytesRead;
    } catch (error) {
      throw new Failure('retry', `unpacked content cannot be read back: ${messageOf(error)}`, error);
    }
  }

  async close(): Promise<void> {
    await this.file?.close().catch(() => {});
  }
}
