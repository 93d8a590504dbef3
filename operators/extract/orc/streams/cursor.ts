import { damaged } from '../damaged.ts';
import { type Chunks, endedEarly } from './chunks.ts';

/** The longest run has 512 values and 31 patches, of 8 bytes each, after its header. */
export const MAX_RUN_BYTES = 4400;
const MAX_WINDOW_BYTES = 32 * 1024;

/**
 * A window on a stream, in which the next run is whole wherever the chunks end. There is room for a
 * run after the window too, so a reader checks no bounds until it has finished one.
 */
export class Cursor {
  readonly bytes: Uint8Array;
  readonly view: DataView;
  at = 0;
  /** The halves of the last varint. */
  low = 0;
  high = 0;
  private end = 0;

  constructor(readonly chunks: Chunks) {
    const windowBytes = Math.max(MAX_RUN_BYTES, Math.min(MAX_WINDOW_BYTES, chunks.packed.length * 4));
    chunks.hold(windowBytes + MAX_RUN_BYTES);
    this.bytes = new Uint8Array(windowBytes + MAX_RUN_BYTES);
    this.view = new DataView(this.bytes.buffer);
  }

  startRun(): void {
    if (this.end - this.at < MAX_RUN_BYTES) this.slide();
  }

  finishRun(): void {
    if (this.at > this.end) throw endedEarly();
  }

  isAtEnd(): boolean {
    return this.at === this.end && this.chunks.isAtEnd();
  }

  byte(): number {
    return this.bytes[this.at++];
  }

  varint(isSigned: boolean): void {
    const { bytes } = this;
    let { at } = this;
    let low = 0;
    let high = 0;
    for (let shift = 0; ; shift += 7) {
      if (shift > 63) throw damaged('an integer has more than 64 bits');
      const byte = bytes[at++];
      const bits = byte & 0x7f;
      if (shift < 32) low |= bits << shift;
      if (shift >= 28) high |= shift === 28 ? bits >> 4 : bits << (shift - 32);
      if (byte < 0x80) break;
    }
    const sign = -(low & 1);
    this.at = at;
    this.low = isSigned ? ((low >>> 1) | (high << 31)) ^ sign : low;
    this.high = isSigned ? (high >>> 1) ^ sign : high;
  }

  private slide(): void {
    const { bytes, at, end, chunks } = this;
    if (chunks.isAtEnd()) return;
    bytes.copyWithin(0, at, end);
    this.end = chunks.copyTo(bytes, end - at, bytes.length - MAX_RUN_BYTES);
    this.at = 0;
  }
}
