import type { Input } from '../../src/codecs/decoder.ts';
import { allocate } from '../../src/core/buffers.ts';
import { Interrupted, type OpenFile } from './store.ts';

const READ_BYTES = 1024 * 1024;

/** Feeds a decoder from a file. */
export class FileInput implements Input {
  position: number;
  private readonly opened: OpenFile;
  private buffer = allocate(0);
  /** The part of the buffer that is from `position` on. */
  private unread: Buffer = this.buffer;

  constructor(opened: OpenFile, position: number) {
    this.opened = opened;
    this.position = position;
  }

  get remaining(): number {
    return this.opened.file.size - this.position;
  }

  async peek(least: number): Promise<Buffer> {
    const kept = this.unread.length;
    if (kept >= Math.min(least, this.remaining)) return this.unread;
    const length = Math.min(least + READ_BYTES, this.remaining);
    if (this.buffer.length < length) this.buffer = allocate(length);
    this.unread.copy(this.buffer);
    const into = this.buffer.subarray(kept, length);
    if ((await this.opened.read(into, this.position + kept)) < into.length) throw new Interrupted();
    this.unread = this.buffer.subarray(0, length);
    return this.unread;
  }

  skip(count: number): void {
    this.position += count;
    this.unread = this.unread.subarray(count);
  }
}
