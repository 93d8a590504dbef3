import { loadBlockCodec } from '../../../src/codecs/blocks.ts';

export interface Compressor {
  /** Its number in a batch's attributes. */
  readonly codec: number;
  compress(records: Buffer): Uint8Array;
}

export async function loadCompressor(name: 'gzip' | 'snappy' | 'lz4' | 'zstd'): Promise<Compressor> {
  switch (name) {
    case 'gzip':
      return { codec: 1, compress: (await import('node:zlib')).gzipSync };
    case 'snappy':
      return { codec: 2, compress: (await import('snappy')).compressSync };
    case 'lz4':
      return { codec: 3, compress: (await import('lz4-napi')).compressFrameSync };
    case 'zstd':
      // The library is initialised once in a thread, by the reader's loader.
      await loadBlockCodec('zstd');
      return { codec: 4, compress: (await import('@bokuweb/zstd-wasm')).compress };
  }
}
