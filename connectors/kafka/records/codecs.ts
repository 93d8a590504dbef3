/** The most that one record batch may unpack to. */
const MAX_BYTES = 256 * 1024 * 1024;

type Decompress = (packed: Buffer) => Uint8Array[];

function checkSize(bytes: number): void {
  if (bytes > MAX_BYTES) throw new Error(`it would unpack to more than ${MAX_BYTES / 2 ** 20} MiB`);
}

async function gzip(): Promise<Decompress> {
  const { gunzipSync } = await import('node:zlib');
  return (packed) => [gunzipSync(packed, { maxOutputLength: MAX_BYTES, chunkSize: 64 * 1024 })];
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

/** A block starts with its unpacked length, as a varint. */
function snappyLength(block: Buffer): number {
  let length = 0;
  for (let at = 0; at < 5; at++) {
    length += (block[at] & 0x7f) * 2 ** (7 * at);
    if (block[at] < 0x80) break;
  }
  return length;
}

async function snappy(): Promise<Decompress> {
  const { uncompressSync } = await import('snappy');
  return (packed) => {
    const blocks = snappyBlocks(packed);
    checkSize(blocks.reduce((sum, block) => sum + snappyLength(block), 0));
    return blocks.map((block) => uncompressSync(block) as Buffer);
  };
}

const Lz4Flag = { dictionary: 0x01, contentChecksum: 0x04, contentSize: 0x08, blockChecksums: 0x10 } as const;
const LZ4_GREATEST_RATIO = 255;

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
  checkSize(most);
  return frames;
}

async function lz4(): Promise<Decompress> {
  const { decompressFrameSync } = await import('lz4-napi');
  return (packed) => lz4Frames(packed).map((frame) => decompressFrameSync(frame));
}

const ZSTD_MAGIC = 0xfd2fb528;
/** How the library's message ends for ZSTD_error_dstSize_tooSmall. */
const ZSTD_TOO_SMALL = 'code -70';

/** The unpacked size in a frame's header, if it is large. Java's producer states none. */
function zstdStatedSize(packed: Buffer): number {
  if (packed.readUInt32LE(0) !== ZSTD_MAGIC) throw new Error('it is not a zstd frame');
  const descriptor = packed.readUInt8(4);
  const hasWindow = (descriptor & 0x20) === 0;
  const at = 5 + Number(hasWindow) + [0, 1, 2, 4][descriptor & 3];
  const sizeField = descriptor >> 6;
  return sizeField === 3 ? Number(packed.readBigUInt64LE(at)) : sizeField === 2 ? packed.readUInt32LE(at) : 0;
}

async function zstd(): Promise<Decompress> {
  const { init, decompress } = await import('@bokuweb/zstd-wasm');
  await init();
  let room = 1024 * 1024;
  return (packed) => {
    checkSize(zstdStatedSize(packed));
    for (let tried = room; ; tried *= 2) {
      try {
        const unpacked = decompress(packed, { defaultHeapSize: tried });
        room = tried;
        return [unpacked];
      } catch (error) {
        if (!(error as Error).message.endsWith(ZSTD_TOO_SMALL)) throw new Error('its zstd frame is damaged');
        checkSize(tried * 2);
      }
    }
  };
}

/** By the number in a batch's attributes. */
const LOADERS = [undefined, gzip, snappy, lz4, zstd];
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
