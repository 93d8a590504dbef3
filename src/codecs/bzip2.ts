import { setImmediate } from 'node:timers/promises';
import Bunzip from 'seek-bzip';
import { messageOf } from '../core/errors.ts';
import { CUT_SHORT, Damage, type MemberUnpacker } from './decoder.ts';

/** A block has up to 900,000 symbols of up to 20 bits, and its tables. It unpacks to 46 MB at most. */
const MOST_BLOCK_BYTES = 2400 * 1000;

/** One bzip2 stream, a block at a time. */
class Blocks {
  /** How many of the bytes that it was last given it used. */
  used = 0;
  private bytes: Uint8Array = new Uint8Array(0);
  private output = new Uint8Array(4096);
  private made = 0;
  private bunzip: Bunzip | undefined;

  /** The next block, valid until the one after, or undefined at the end of the stream. */
  next(bytes: Uint8Array): Uint8Array | undefined {
    this.bytes = bytes;
    this.used = 0;
    this.made = 0;
    try {
      this.bunzip ??= new Bunzip(this, this);
      if (this.bunzip._init_block()) {
        this.bunzip._read_bunzip();
        return this.output.subarray(0, this.made);
      }
      if (this.bunzip.reader.read(32) >>> 0 !== this.bunzip.streamCRC) throw new Damage('incorrect data check');
      return undefined;
    } catch (error) {
      throw error instanceof Damage ? error : new Damage(messageOf(error).toLowerCase());
    }
  }

  readByte(): number {
    if (this.used === this.bytes.length) throw new Damage(CUT_SHORT);
    return this.bytes[this.used++];
  }

  read(into: Uint8Array, at: number, length: number): number {
    for (let index = 0; index < length; index++) into[at + index] = this.readByte();
    return length;
  }

  writeByte(byte: number): void {
    if (this.made === this.output.length) {
      const larger = new Uint8Array(this.made * 2);
      larger.set(this.output);
      this.output = larger;
    }
    this.output[this.made++] = byte;
  }
}

export const unpackBzip2Stream: MemberUnpacker = async function* (input) {
  for (const blocks = new Blocks(); ; await setImmediate()) {
    const block = blocks.next(await input.peek(MOST_BLOCK_BYTES));
    input.skip(blocks.used);
    if (!block) return;
    yield block;
  }
};

/** The blocks of one or more whole streams. Each is valid until the next is asked for. */
export function* bzip2Blocks(packed: Uint8Array): Generator<Uint8Array, void> {
  for (let at = 0, blocks = new Blocks(); ; ) {
    const block = blocks.next(packed.subarray(at));
    at += blocks.used;
    if (block) yield block;
    else if (at < packed.length) blocks = new Blocks();
    else return;
  }
}
