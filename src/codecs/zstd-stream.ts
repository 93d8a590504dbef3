import { setImmediate } from 'node:timers/promises';
import { ZSTDDecoder } from 'zstddec/stream';
import { CUT_SHORT, Damage, type MemberUnpacker } from './decoder.ts';

/** The part of libzstd that the package exports. Every argument is an address or a size. */
interface Library {
  readonly memory: { readonly buffer: ArrayBuffer };
  malloc(bytes: number): number;
  free(address: number): void;
  ZSTD_createDCtx(): number;
  ZSTD_freeDCtx(context: number): void;
  ZSTD_decompressStream(context: number, output: number, input: number): number;
}

const STEP_BYTES = 512 * 1024;
/** ZSTD_inBuffer and ZSTD_outBuffer are each an address, a size and a position. */
const STRUCT_WORDS = 3;
const STRUCTS_BYTES = 2 * STRUCT_WORDS * 4;

/** By libzstd's error codes. */
const REASONS: Readonly<Record<number, string>> = {
  10: 'incorrect header check',
  16: 'it needs a window of more than 128 MiB',
  22: 'incorrect data check',
  32: 'it needs a dictionary',
};

/** The package's own loop ignores errors and cannot wait for input, so only its build of libzstd is used. */
async function loadLibrary(): Promise<Library> {
  let library: unknown;
  class Loader extends ZSTDDecoder {
    override _init = (result: { instance: { exports: unknown } }): void => {
      ZSTDDecoder.prototype._init(result);
      library = result.instance.exports;
    };
  }
  await new Loader().init();
  return library as Library;
}

let loading: Promise<Library> | undefined;

export const unpackZstdFrame: MemberUnpacker = async function* (input) {
  loading ??= loadLibrary();
  const zstd = await loading;
  const context = zstd.ZSTD_createDCtx();
  const structs = zstd.malloc(STRUCTS_BYTES + 2 * STEP_BYTES);
  const from = structs + STRUCTS_BYTES;
  const to = from + STEP_BYTES;
  // A view of the library's memory is lost whenever that grows.
  const words = (): Uint32Array => new Uint32Array(zstd.memory.buffer, structs, 2 * STRUCT_WORDS);
  let piece = new Uint8Array(0);
  try {
    for (let wanted = 1; wanted > 0; await setImmediate()) {
      const bytes = (await input.peek(1)).subarray(0, STEP_BYTES / 4);
      new Uint8Array(zstd.memory.buffer).set(bytes, from);
      words().set([from, bytes.length, 0, to, STEP_BYTES, 0]);
      wanted = zstd.ZSTD_decompressStream(context, structs + STRUCT_WORDS * 4, structs);
      if (wanted < 0) throw new Damage(REASONS[-wanted] ?? 'invalid data');
      const [, , used, , , made] = words();
      if (wanted > 0 && used + made === 0) throw new Damage(CUT_SHORT);
      input.skip(used);
      if (piece.length < made) piece = new Uint8Array(wanted > 0 ? STEP_BYTES : made);
      piece.set(new Uint8Array(zstd.memory.buffer, to, made));
      yield piece.subarray(0, made);
    }
  } finally {
    zstd.ZSTD_freeDCtx(context);
    zstd.free(structs);
  }
};
