import type { Cursor } from './cursor.ts';

/** The most that one run decodes to: 512 integers. */
const MAX_DECODED_RUN_BYTES = 4096;

/**
 * Values that are decoded a run at a time, and can be looked at before they are taken. That is how
 * the size of a part is known before anything is allocated for it.
 */
export abstract class Runs {
  /** The values that are decoded and not yet taken are the bytes from `head` to `tail`. */
  protected bytes = new Uint8Array(0);
  protected words = new Int32Array(0);
  protected head = 0;
  protected tail = 0;

  constructor(protected readonly cursor: Cursor) {}

  isAtEnd(): boolean {
    return this.head === this.tail && this.cursor.isAtEnd();
  }

  /** Writes the next run's values at `tail`, and gives the bytes that they take. */
  protected abstract decodeRun(): number;

  /** Makes at least `length` bytes of values ready at `head`. */
  protected decode(length: number): void {
    const { cursor, bytes, head, tail } = this;
    if (tail - head >= length) return;
    if (bytes.length < length + MAX_DECODED_RUN_BYTES) {
      const wordCount = Math.ceil((length * 1.125 + MAX_DECODED_RUN_BYTES) / 4);
      cursor.chunks.hold(wordCount * 4 - bytes.length);
      this.words = new Int32Array(wordCount);
      this.bytes = new Uint8Array(this.words.buffer);
    }
    this.bytes.set(bytes.subarray(head, tail));
    this.head = 0;
    this.tail = tail - head;
    while (this.tail < length) {
      cursor.startRun();
      this.tail += this.decodeRun();
      cursor.finishRun();
    }
  }
}
