import { type BlockCodec, checkSize, LZ4_GREATEST_RATIO, loadBlockCodec } from '../../../src/codecs/blocks.ts';

/** The most that one record batch may unpack to. */
const MAX_BYTES = 256 * 1024 * 1024;

type Decompress = (packed: Buffer) => Uint8Array[];

async function inBlocks(codec: BlockCodec, blocksOf = (packed: Buffer): Buffer[] => [packed]): Promise<Decompress> {
  const unpack = await loadBlockCodec(codec);
  return (packed) => {
    let room = MAX_BYTES;
    return blocksOf(packed).map((block) => {
      const unpacked = unpack(block, room);
      room -= unpacked.length;
      return unpacked;
    });
  };
}

/** Java's producer frames its blocks as snappy-java does, after this and two version numbers. librdkafka's sends one bare block. */
const XERIAL_MAGIC = Buffer.from('\x82SNAPPY\0', 'latin1');
const XERIAL_HEADER_BYTES = 16;

function snappyBlocks(packed: Buffer): Buffer[] {
  if (!XERIAL_MAGIC.equals(packed.subarray(0, XERIAL_MAGIC.length))) return [packed];
  const blocks: Buffer[] = [];
  for (let at = XERIAL_HEADER_BYTES; at < packed.length; ) {
    const end = at + 4 + packed.readUInt32BE(at);
    if (end > packed.length) throw new Error('a snappy block is cut short');
    blocks.push(packed.subarray(at + 4, end));
    at = end;
  }
  return blocks;
}

const Lz4Flag = { dictionary: 0x01, contentChecksum: 0x04, contentSize: 0x08, blockChecksums: 0x10 } as const;

/** The library stops after one frame and has no limit, so the frames are found, and their size bounded, here. */
function lz4Frames(packed: Buffer): Buffer[] {
  const frames: Buffer[] = [];
  let most = 0;
  for (let start = 0, at = 0; start < packed.length; start = at) {
    const flags = packed.readUInt8(at + 4);
    const blockBytes = 2 ** (8 + 2 * ((packed.readUInt8(at + 5) >> 4) & 7));
    at += 7 + (flags & Lz4Flag.contentSize ? 8 : 0) + (flags & Lz4Flag.dictionary ? 4 : 0);
    // A block's highest bit says that it is stored as it is, and a length of zero ends the frame.
    for (let word = packed.readUInt32LE(at); word !== 0; word = packed.readUInt32LE(at)) {
      const length = word & 0x7fffffff;
      most += Math.min(blockBytes, length * LZ4_GREATEST_RATIO);
      at += 4 + length + (flags & Lz4Flag.blockChecksums ? 4 : 0);
    }
    at += flags & Lz4Flag.contentChecksum ? 8 : 4;
    frames.push(packed.subarray(start, at));
  }
  checkSize(most, MAX_BYTES);
  return frames;
}

async function lz4(): Promise<Decompress> {
  const { decompressFrameSync } = await import('lz4-napi');
  return (packed) => lz4Frames(packed).map((frame) => decompressFrameSync(frame));
}

/** By the number in a batch's attributes. */
const LOADERS = [
  undefined,
  () => inBlocks('gzip'),
  () => inBlocks('snappy', snappyBlocks),
  lz4,
  () => inBlocks('zstd'),
];
const loaded: Promise<Decompress>[] = [];

/** Loads a codec on first use. Its function gives the unpacked bytes in pieces, and throws on damage. */
export async function loadCodec(codec: number): Promise<Decompress> {
  const load = LOADERS[codec];
  if (!load) {
    return () => {
      throw new Error(`its compression, number ${codec}, is unknown`);
    };
  }
  loaded[codec] ??= load();
  return loaded[codec];
}
