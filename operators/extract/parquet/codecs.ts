import { LZ4_GREATEST_RATIO, loadBlockCodec, type Unpack } from '../../../src/codecs/blocks.ts';
import { UnreadableFile } from '../../../src/core/errors.ts';

interface Codec {
  /** No page unpacks to more than this many times its size. */
  readonly greatestRatio: number;
  load?(): Promise<Unpack>;
}

/** Hadoop writes the length of a run of blocks, and then each block after its packed length. */
function hadoopBlocks(packed: Buffer, limit: number, unpack: Unpack): Buffer {
  const blocks: Uint8Array[] = [];
  for (let at = 0, size = 0, runEnd = 0; at < packed.length; ) {
    if (size === runEnd) runEnd += packed.readUInt32BE(at);
    else {
      const length = packed.readUInt32BE(at);
      const block = unpack(packed.subarray(at + 4, at + 4 + length), Math.min(runEnd, limit) - size);
      blocks.push(block);
      size += block.length;
      at += length;
    }
    at += 4;
  }
  return Buffer.concat(blocks);
}

/** Older Arrow wrote a bare block under the same number. That never starts with a length that fits the page. */
async function hadoopLz4(): Promise<Unpack> {
  const unpack = await loadBlockCodec('lz4');
  return (packed, limit) =>
    packed.length >= 8 && packed.readUInt32BE(0) <= limit ? hadoopBlocks(packed, limit, unpack) : unpack(packed, limit);
}

const LZO = 3;
const CODECS: Readonly<Record<number, Codec | undefined>> = {
  0: { greatestRatio: 1 },
  1: { greatestRatio: 22, load: () => loadBlockCodec('snappy') },
  2: { greatestRatio: 1032, load: () => loadBlockCodec('gzip') },
  4: { greatestRatio: Number.MAX_SAFE_INTEGER, load: () => loadBlockCodec('brotli') },
  5: { greatestRatio: LZ4_GREATEST_RATIO, load: hadoopLz4 },
  6: { greatestRatio: 32_768, load: () => loadBlockCodec('zstd') },
  7: { greatestRatio: LZ4_GREATEST_RATIO, load: () => loadBlockCodec('lz4') },
};

export function codecOf(number: number, column: string): Codec {
  const codec = CODECS[number];
  if (codec) return codec;
  const name = number === LZO ? 'LZO' : `codec number ${number}`;
  throw new UnreadableFile(`column ${column} is compressed with ${name}, which cannot be read`);
}
