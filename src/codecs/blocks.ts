/** Unpacks one block. It throws on damage, and before it makes more than `limit` bytes. */
export type Unpack = (packed: Buffer, limit: number) => Uint8Array;

export function checkSize(bytes: number, limit: number): void {
  if (bytes <= limit) return;
  const size = limit % 2 ** 20 === 0 ? `${limit / 2 ** 20} MiB` : `${limit} bytes`;
  throw new Error(`it would unpack to more than ${size}`);
}

async function zlib(method: 'gunzipSync' | 'inflateRawSync' | 'brotliDecompressSync'): Promise<Unpack> {
  const unpack = (await import('node:zlib'))[method];
  return (packed, limit) => {
    // A block that fits one chunk is not copied again.
    const chunkSize = Math.max(1024, Math.min(limit + 1, packed.length * 8, 2 ** 20));
    return unpack(packed, { maxOutputLength: Math.max(limit, 1), chunkSize });
  };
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

async function snappy(): Promise<Unpack> {
  const { uncompressSync } = await import('snappy');
  return (packed, limit) => {
    checkSize(snappyLength(packed), limit);
    return uncompressSync(packed) as Buffer;
  };
}

export const LZ4_GREATEST_RATIO = 255;

/** A bare block, with no frame. The library wants the room for its result written before it. */
async function lz4(): Promise<Unpack> {
  const { uncompressSync } = await import('lz4-napi');
  return (packed, limit) => {
    const sized = Buffer.allocUnsafe(packed.length + 4);
    sized.writeUInt32LE(Math.min(limit, packed.length * LZ4_GREATEST_RATIO));
    packed.copy(sized, 4);
    return uncompressSync(sized);
  };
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

async function zstd(): Promise<Unpack> {
  const { init, decompress } = await import('@bokuweb/zstd-wasm');
  await init();
  let room = 1024 * 1024;
  return (packed, limit) => {
    checkSize(zstdStatedSize(packed), limit);
    for (let tried = Math.min(room, limit); ; tried = Math.min(tried * 2, limit)) {
      try {
        const unpacked = decompress(packed, { defaultHeapSize: tried });
        room = Math.max(room, tried);
        return unpacked;
      } catch (error) {
        if (!(error as Error).message.endsWith(ZSTD_TOO_SMALL)) throw new Error('its zstd frame is damaged');
        checkSize(tried + 1, limit);
      }
    }
  };
}

async function bzip2(): Promise<Unpack> {
  const { bzip2Blocks } = await import('./bzip2.ts');
  return (packed, limit) => {
    const blocks: Uint8Array[] = [];
    let size = 0;
    for (const block of bzip2Blocks(packed)) {
      size += block.length;
      checkSize(size, limit);
      blocks.push(block.slice());
    }
    return Buffer.concat(blocks);
  };
}

const LOADERS = {
  gzip: () => zlib('gunzipSync'),
  deflate: () => zlib('inflateRawSync'),
  brotli: () => zlib('brotliDecompressSync'),
  snappy,
  lz4,
  zstd,
  bzip2,
};

export type BlockCodec = keyof typeof LOADERS;

const loaded = new Map<BlockCodec, Promise<Unpack>>();

/** Loads a codec on first use. */
export function loadBlockCodec(codec: BlockCodec): Promise<Unpack> {
  const unpack = loaded.get(codec) ?? LOADERS[codec]();
  loaded.set(codec, unpack);
  return unpack;
}
