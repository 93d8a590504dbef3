import { allocate, recycle } from '../../src/core/buffers.ts';
import type { FileVersion, OpenFile } from '../files/store.ts';
import type { Bucket } from './bucket.ts';
import { VersionGone } from './failures.ts';

const BLOCK_BYTES = 4 * 1024 * 1024;
/** What all the open objects of a source may fetch ahead of their reads. */
const AHEAD_BYTES = 8 * BLOCK_BYTES;
/** A smaller read is a check of an object's ends, and says nothing of the next one. */
const SEQUENTIAL_BYTES = 64 * 1024;

/** The bytes that a source's readers hold in blocks. */
export interface ReadAhead {
  bytes: number;
}

interface Block {
  readonly start: number;
  readonly bytes: Buffer<ArrayBuffer>;
  readonly filled: Promise<void>;
}

/** Reads one version of an object, with the ranges after each read fetched side by side. */
export class ObjectReader implements OpenFile {
  readonly file: FileVersion;
  private readonly bucket: Bucket;
  private readonly key: string;
  private readonly ahead: ReadAhead;
  /** Contiguous, and in order. */
  private readonly blocks: Block[] = [];
  private fetching: AbortController | undefined;
  private readTo: number | undefined;
  private isGone = false;

  constructor(bucket: Bucket, key: string, file: FileVersion, ahead: ReadAhead) {
    this.bucket = bucket;
    this.key = key;
    this.file = file;
    this.ahead = ahead;
  }

  async read(into: Uint8Array, position: number): Promise<number> {
    const end = Math.min(position + into.length, this.file.size);
    const isUnderWay = position === this.readTo;
    if (!isUnderWay) this.discard();
    this.readTo = end;
    let at = position;
    try {
      while (at < end) {
        const block: Block | undefined = this.blocks[0];
        const to = block ? Math.min(end, block.start + block.bytes.length) : end;
        const part = into.subarray(at - position, to - position);
        const filled = block?.filled ?? this.bucket.read(this.key, this.file.version, part, at);
        if (into.length >= SEQUENTIAL_BYTES) this.fetchAhead(end, isUnderWay);
        await filled;
        block?.bytes.copy(part, 0, at - block.start);
        if (block && to === block.start + block.bytes.length) this.release(this.blocks.shift() as Block);
        at = to;
      }
    } catch (error) {
      if (!(error instanceof VersionGone)) throw error;
      this.isGone = true;
    }
    return at - position;
  }

  async readRange(into: Uint8Array, position: number): Promise<number> {
    try {
      await this.bucket.read(this.key, this.file.version, into, position);
      return into.length;
    } catch (error) {
      if (!(error instanceof VersionGone)) throw error;
      this.isGone = true;
      return 0;
    }
  }

  async isUnchanged(): Promise<boolean> {
    return !this.isGone;
  }

  async close(): Promise<void> {
    this.discard();
  }

  /** An object that waits for its turn gets one block, and leaves half of the room to the one that is being read. */
  private fetchAhead(from: number, isUnderWay: boolean): void {
    const { blocks, ahead, file } = this;
    const room = isUnderWay ? AHEAD_BYTES : AHEAD_BYTES / 2;
    while (isUnderWay || blocks.length === 0) {
      const last = blocks.at(-1);
      const start = last ? last.start + last.bytes.length : from;
      const length = Math.min(BLOCK_BYTES, file.size - start);
      if (length === 0 || ahead.bytes + length > room) return;
      const bytes = allocate(length);
      this.fetching ??= new AbortController();
      const filled = this.bucket.read(this.key, file.version, bytes, start, this.fetching.signal);
      // Its failure is met when its turn comes.
      filled.catch(() => {});
      ahead.bytes += length;
      blocks.push({ start, bytes, filled });
    }
  }

  private discard(): void {
    if (this.blocks.length === 0) return;
    this.fetching?.abort();
    this.fetching = undefined;
    for (const block of this.blocks.splice(0)) block.filled.catch(() => {}).then(() => this.release(block));
  }

  private release({ bytes }: Block): void {
    this.ahead.bytes -= bytes.length;
    recycle([bytes.buffer]);
  }
}
