import { UnreadableFile } from '../core/errors.ts';
import { Damage, type Decoder, type Input, type MemberUnpacker, RESTART } from './decoder.ts';

const zlib = (method: 'gzip' | 'deflate' | 'raw_deflate' | 'brotli') => async (): Promise<MemberUnpacker> =>
  (await import('./zlib-stream.ts')).zlibUnpacker(method);

/** A method has members where each starts with a signature, so that one file can be several joined. */
const METHODS = {
  gzip: { extension: /\.(gz|gzip)$/i, hasMembers: true, load: zlib('gzip') },
  zstd: {
    extension: /\.(zst|zstd)$/i,
    hasMembers: true,
    load: async () => (await import('./zstd-stream.ts')).unpackZstdFrame,
  },
  bzip2: {
    extension: /\.(bz2|bzip2)$/i,
    hasMembers: true,
    load: async () => (await import('./bzip2.ts')).unpackBzip2Stream,
  },
  brotli: { extension: /\.(br|brotli)$/i, hasMembers: false, load: zlib('brotli') },
  deflate: { extension: /\.(deflate|zz)$/i, hasMembers: false, load: zlib('deflate') },
  raw_deflate: { extension: /\.raw_deflate$/i, hasMembers: false, load: zlib('raw_deflate') },
};

export type Compression = keyof typeof METHODS;

const NAMES = Object.keys(METHODS) as Compression[];

/** The method that a file's extension stands for, if any. */
export function compressionOf(name: string): Compression | undefined {
  return NAMES.find((method) => METHODS[method].extension.test(name));
}

/** Tape and block devices pad a file with zeros. */
async function skipZeros(input: Input): Promise<void> {
  while (input.remaining > 0) {
    const bytes = await input.peek(1);
    const first = bytes.findIndex((byte) => byte !== 0);
    input.skip(first < 0 ? bytes.length : first);
    if (first >= 0) return;
  }
}

export async function loadDecompressor(method: Compression): Promise<Decoder> {
  const { hasMembers, load } = METHODS[method];
  const unpack = await load();
  return async function* (input) {
    try {
      while (input.remaining > 0) {
        yield* unpack(input);
        if (!hasMembers && input.remaining > 0) throw new Damage('it has bytes after its end');
        if (!hasMembers) return;
        await skipZeros(input);
        yield RESTART;
      }
    } catch (error) {
      if (!(error instanceof Damage)) throw error;
      const isOther = /header check|not bzip/.test(error.message);
      const advice = isOther ? `. If it is not ${method}, state its COMPRESSION_METHOD, or 'none'` : '';
      throw new UnreadableFile(`the file cannot be unpacked as ${method}: ${error.message}${advice}`);
    }
  };
}
