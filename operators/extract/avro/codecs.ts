import { crc32 } from 'node:zlib';
import { loadBlockCodec, type Unpack } from '../../../src/codecs/blocks.ts';
import { UnreadableFile } from '../../../src/core/errors.ts';

const CHECKSUM_BYTES = 4;

/** A snappy block ends with the CRC-32 of what it holds. */
async function snappy(): Promise<Unpack> {
  const unpack = await loadBlockCodec('snappy');
  return (packed, limit) => {
    if (packed.length <= CHECKSUM_BYTES) throw new Error('it has no checksum');
    const bytes = unpack(packed.subarray(0, -CHECKSUM_BYTES), limit);
    if (crc32(bytes) !== packed.readUInt32BE(packed.length - CHECKSUM_BYTES)) throw new Error('its checksum is wrong');
    return bytes;
  };
}

/** zlib gives a small block as part of a large buffer, and thousands of blocks may be held at once. */
async function deflate(): Promise<Unpack> {
  const unpack = await loadBlockCodec('deflate');
  return (packed, limit) => {
    const bytes = unpack(packed, limit);
    return bytes.length * 2 < bytes.buffer.byteLength ? Buffer.from(bytes) : bytes;
  };
}

const LOADERS = new Map<string, () => Promise<Unpack>>([
  ['null', async () => (bytes) => bytes],
  ['deflate', deflate],
  ['snappy', snappy],
  ['bzip2', () => loadBlockCodec('bzip2')],
  ['zstandard', () => loadBlockCodec('zstd')],
]);

/** What loads the codec that a file names. */
export function codecLoader(name: string): () => Promise<Unpack> {
  const load = LOADERS.get(name);
  if (load) return load;
  const known = [...LOADERS.keys()].join(', ');
  throw new UnreadableFile(
    `the file's codec is ${JSON.stringify(name.slice(0, 40))}, and only these are read: ${known}`,
  );
}
