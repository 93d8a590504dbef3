import { execFileSync } from 'node:child_process';
import { brotliCompressSync, constants, deflateRawSync, deflateSync, gzipSync } from 'node:zlib';
import { missing } from './programs.ts';

const program = (name) => ({
  reason: missing(name, name),
  pack: (input) => execFileSync(name, ['-c', '-1'], { input, maxBuffer: 2 ** 28 }),
});

/** By COMPRESSION_METHOD. One with a `reason` cannot be used here. */
export const PACKERS = {
  gzip: { extension: 'gz', pack: (input) => gzipSync(input, { level: 1 }) },
  zstd: { extension: 'zst', ...program('zstd') },
  bzip2: { extension: 'bz2', ...program('bzip2') },
  brotli: {
    extension: 'br',
    pack: (input) => brotliCompressSync(input, { params: { [constants.BROTLI_PARAM_QUALITY]: 3 } }),
  },
  deflate: { extension: 'deflate', pack: deflateSync },
  raw_deflate: { extension: 'raw_deflate', pack: deflateRawSync },
};
