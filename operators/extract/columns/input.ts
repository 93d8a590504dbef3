import { concatenate, PADDING_BYTES } from '../../../src/core/buffers.ts';

const KEPT_BYTES = 8 * 1024 * 1024;

/** Bytes to read, followed by zeros, so that readers need no length checks. */
export class Input {
  bytes = Buffer.alloc(PADDING_BYTES);
  view = new DataView(this.bytes.buffer);
  length = 0;

  /** Makes room for `length` bytes. The content is lost. */
  reserve(length: number): void {
    const needed = length + PADDING_BYTES;
    const size = this.bytes.length;
    if (needed <= size && (size <= KEPT_BYTES || needed > KEPT_BYTES)) return;
    this.bytes = Buffer.allocUnsafeSlow(needed + Math.min(needed, 64 * 1024));
    this.view = new DataView(this.bytes.buffer);
  }

  /** Ends the content at `length`. */
  seal(length: number): this {
    this.length = length;
    // A loop beats the call to `fill` at this size.
    for (let at = length; at < length + PADDING_BYTES; at += 8) this.view.setFloat64(at, 0);
    return this;
  }

  /** Reads `bytes` where they are if their buffer has room after them, which it overwrites. */
  adopt(bytes: Uint8Array<ArrayBuffer>): this {
    const hasRoom = bytes.byteOffset + bytes.length + PADDING_BYTES <= bytes.buffer.byteLength;
    const { buffer, byteOffset } = hasRoom ? bytes : concatenate([bytes]);
    this.bytes = Buffer.from(buffer, byteOffset);
    this.view = new DataView(buffer, byteOffset);
    return this.seal(bytes.length);
  }

  loadText(text: string): this {
    this.reserve(Buffer.byteLength(text));
    return this.seal(this.bytes.write(text));
  }

  text(start: number, end: number): string {
    return this.bytes.toString('utf8', start, end);
  }
}
