/** Readers may look this far past the end, where they find zeros, so they need no length checks. */
const PADDING_BYTES = 64;
const KEPT_BYTES = 8 * 1024 * 1024;

/** Bytes to read, followed by zeros. */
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

  load(bytes: Uint8Array): this {
    this.reserve(bytes.length);
    this.bytes.set(bytes);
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
