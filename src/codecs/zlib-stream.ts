import { createBrotliDecompress, createGunzip, createInflate, createInflateRaw } from 'node:zlib';
import { codeOf, messageOf } from '../core/errors.ts';
import { CUT_SHORT, Damage, type MemberUnpacker } from './decoder.ts';

const ENGINES = {
  gzip: createGunzip,
  deflate: createInflate,
  raw_deflate: createInflateRaw,
  brotli: createBrotliDecompress,
};

const LEAST_CHUNK_BYTES = 16 * 1024;
const MOST_CHUNK_BYTES = 1024 * 1024;
const USUAL_RATIO = 8;

/** Node's own streams, which work on other threads. They end in silence at bytes that are not theirs, so they are fed by hand. */
export function zlibUnpacker(method: keyof typeof ENGINES): MemberUnpacker {
  return async function* (input) {
    const chunkSize = Math.min(LEAST_CHUNK_BYTES + input.remaining * USUAL_RATIO, MOST_CHUNK_BYTES);
    const engine = ENGINES[method]({ chunkSize });
    let inputError: unknown;
    let written: ((value: unknown) => void) | undefined;
    const feed = async (): Promise<void> => {
      while (input.remaining > 0) {
        const bytes = await input.peek(1);
        const before = engine.bytesWritten;
        if (engine.destroyed) return;
        await new Promise((resolve) => {
          written = resolve;
          engine.write(bytes, resolve);
        });
        const used = engine.bytesWritten - before;
        input.skip(used);
        if (used < bytes.length || engine.destroyed) return;
      }
      engine.end();
    };
    // A write that fails never calls back.
    engine.once('close', () => written?.(undefined));
    const feeding = feed().catch((error: unknown) => {
      inputError = error;
      engine.destroy();
    });
    try {
      yield* engine;
    } catch (error) {
      throw inputError ?? new Damage(codeOf(error) === 'Z_BUF_ERROR' ? CUT_SHORT : messageOf(error).toLowerCase());
    } finally {
      engine.destroy();
      await feeding;
    }
  };
}
