import { loadBlockCodec } from '../../../../src/codecs/blocks.ts';
import { allocate } from '../../../../src/core/buffers.ts';
import { messageOf } from '../../../../src/core/errors.ts';
import { damaged } from '../damaged.ts';
import type { Compression } from '../layout.ts';
import { unpackLzo } from './lzo.ts';

const HEADER_BYTES = 3;
const NO_BYTES = new Uint8Array(0);

/** Unpacks one chunk. A file that is not compressed has no chunks, and so no unpacker. */
export type Unpacker = ((packed: Buffer) => Uint8Array) | undefined;

export async function loadUnpacker({ codec, chunkBytes }: Compression): Promise<Unpacker> {
  if (codec === 'none') return undefined;
  const unpack = codec === 'lzo' ? unpackLzo : await loadBlockCodec(codec);
  return (packed) => {
    try {
      return unpack(packed, chunkBytes);
    } catch (error) {
      throw damaged(`a chunk does not unpack (${messageOf(error)})`);
    }
  };
}

export function endedEarly(): Error {
  return damaged('a stream ends before its last value');
}

/** The bytes of a stream, which is unpacked a chunk at a time. */
export class Chunks {
  private chunk: Uint8Array = NO_BYTES;
  private at = 0;
  private packedAt = 0;
  private heldBytes = 0;

  /** `hold` is told when the stream, or a reader of it, comes to keep more bytes in memory. */
  constructor(
    readonly packed: Buffer,
    private readonly unpacker: Unpacker,
    readonly hold: (bytes: number) => void = () => {},
  ) {}

  /** Copies bytes until `end` is reached in `target` or the stream ends, and gives where it stopped. */
  copyTo(target: Uint8Array, start: number, end: number): number {
    let filled = start;
    while (filled < end && !this.isAtEnd()) {
      const length = Math.min(end - filled, this.chunk.length - this.at);
      target.set(this.chunk.subarray(this.at, this.at + length), filled);
      this.at += length;
      filled += length;
    }
    return filled;
  }

  readInto(target: Uint8Array, length: number): void {
    if (this.copyTo(target, 0, length) < length) throw endedEarly();
  }

  /** `check` is given the length so far before each chunk is kept, and throws if that is too much. */
  readAll(check: (length: number) => void): Buffer<ArrayBuffer> {
    let bytes = allocate(0);
    let length = 0;
    while (!this.isAtEnd()) {
      const end = length + this.chunk.length;
      check(end);
      if (end > bytes.length) {
        const grown = allocate(Math.max(end, length * 2));
        bytes.copy(grown, 0, 0, length);
        bytes = grown;
      }
      length = this.copyTo(bytes, length, end);
    }
    return bytes.subarray(0, length);
  }

  isAtEnd(): boolean {
    while (this.at === this.chunk.length) {
      if (this.packedAt === this.packed.length) return true;
      this.chunk = this.nextChunk();
      this.at = 0;
    }
    return false;
  }

  private nextChunk(): Uint8Array {
    const { packed, packedAt, unpacker } = this;
    if (!unpacker) {
      this.packedAt = packed.length;
      return packed;
    }
    const start = packedAt + HEADER_BYTES;
    const header = start <= packed.length ? packed.readUIntLE(packedAt, HEADER_BYTES) : 0;
    this.packedAt = start + (header >>> 1);
    if (this.packedAt > packed.length) throw damaged('a chunk is longer than its stream');
    const body = packed.subarray(start, this.packedAt);
    const isStored = (header & 1) === 1;
    if (isStored) return body;
    const chunk = unpacker(body);
    if (chunk.length > this.heldBytes) {
      this.hold(chunk.length - this.heldBytes);
      this.heldBytes = chunk.length;
    }
    return chunk;
  }
}
