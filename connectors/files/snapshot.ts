import { type FileVersion, Interrupted, type OpenFile } from './store.ts';

/** A file up to this size is read at once, which in a bucket is one request. */
const WHOLE_BYTES = 1024 * 1024;
/** Of a larger one, this much of the end is kept. It holds most footers. */
const TAIL_BYTES = 64 * 1024;
const WINDOW_BYTES = 1024;

/**
 * The bytes that a file had when it was opened. A read gives all that it is asked for inside them, or
 * throws `Interrupted`. A file may grow meanwhile, as long as what were its two ends stay as they were.
 */
export class Snapshot implements OpenFile {
  readonly file: FileVersion;
  private readonly opened: OpenFile;
  private readonly tail: Buffer;
  private readonly tailStart: number;
  /** Kept where the file could change under its reader. */
  private readonly head: Buffer | undefined;

  private constructor(opened: OpenFile, tail: Buffer, head: Buffer | undefined) {
    this.file = opened.file;
    this.opened = opened;
    this.tail = tail;
    this.tailStart = opened.file.size - tail.length;
    this.head = head;
  }

  static async take(opened: OpenFile, isImmutable: boolean): Promise<Snapshot> {
    const { size } = opened.file;
    const length = size <= WHOLE_BYTES ? size : TAIL_BYTES;
    const tail = await bytesAt(opened, size - length, length);
    const head = isImmutable || length === size ? undefined : await bytesAt(opened, 0, WINDOW_BYTES);
    if (tail.length < length || !(await opened.isUnchanged())) throw new Interrupted();
    return new Snapshot(opened, tail, head);
  }

  read(into: Uint8Array, position: number): Promise<number> {
    return this.fill(into, position, (part) => this.opened.read(part, position));
  }

  readRange(into: Uint8Array, position: number): Promise<number> {
    return this.fill(into, position, (part) => readRange(this.opened, part, position));
  }

  isUnchanged(): Promise<boolean> {
    return this.opened.isUnchanged();
  }

  close(): Promise<void> {
    return this.opened.close();
  }

  private async fill(into: Uint8Array, position: number, read: (part: Uint8Array) => Promise<number>): Promise<number> {
    const before = into.subarray(0, Math.max(0, this.tailStart - position));
    if (before.length > 0 && ((await read(before)) < before.length || !(await this.isIntact())))
      throw new Interrupted();
    const from = Math.min(Math.max(0, position - this.tailStart), this.tail.length);
    return before.length + (before.length < into.length ? this.tail.copy(into, before.length, from) : 0);
  }

  private async isIntact(): Promise<boolean> {
    const { opened, head, tail, file } = this;
    if (!head || (await opened.isUnchanged())) return true;
    const end = await bytesAt(opened, file.size - WINDOW_BYTES, WINDOW_BYTES + 1);
    return (
      end.length > WINDOW_BYTES &&
      end.subarray(0, WINDOW_BYTES).equals(tail.subarray(-WINDOW_BYTES)) &&
      head.equals(await bytesAt(opened, 0, WINDOW_BYTES))
    );
  }
}

function readRange(opened: OpenFile, into: Uint8Array, position: number): Promise<number> {
  return opened.readRange ? opened.readRange(into, position) : opened.read(into, position);
}

async function bytesAt(opened: OpenFile, position: number, length: number): Promise<Buffer> {
  const bytes = Buffer.allocUnsafe(length);
  return bytes.subarray(0, length === 0 ? 0 : await readRange(opened, bytes, position));
}
