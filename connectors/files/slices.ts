import { allocate } from '../../src/core/buffers.ts';
import { SAMPLE_BYTES, type Scanning } from '../../src/core/format.ts';
import type { Finding, Pass, ReadContext } from './opening.ts';
import { Interrupted, type OpenFile } from './store.ts';

interface Piece {
  readonly bytes: Uint8Array<ArrayBuffer>;
  /** `complete`: the last one. `short`: the last one, since the rest is gone. */
  readonly last?: 'complete' | 'short';
}

/** Reads a file from `start` to the size that it was opened at, cut where records seem to end. */
async function* readPieces(opened: OpenFile, start: number, context: ReadContext): AsyncGenerator<Piece, void> {
  const { format, options } = context.reading;
  const split = (format.scanning as Scanning).createSplitter(options);
  let carried: Uint8Array = new Uint8Array(0);
  // The first slice must hold the whole sample even after its cut. It is small so that the rest can start soon.
  for (let position = start, size = SAMPLE_BYTES * 1.25; ; size = context.credits.sliceBytes) {
    const wanted = Math.min(size, opened.file.size - position);
    const buffer = allocate(carried.length + wanted);
    buffer.set(carried);
    const count = await opened.read(buffer.subarray(carried.length), position);
    position += count;
    if (count < wanted || position === opened.file.size) {
      const isShort = count < wanted && !(await opened.isUnchanged());
      yield { bytes: buffer.subarray(0, carried.length + count), last: isShort ? 'short' : 'complete' };
      return;
    }
    const guess = split(buffer);
    const cut = guess >= SAMPLE_BYTES ? guess : buffer.length;
    carried = Uint8Array.prototype.slice.call(buffer, cut);
    yield { bytes: buffer.subarray(0, cut) };
  }
}

/** Reads the first piece, and gives a pass that emits it and the rest. */
export async function beginSlices(
  opened: OpenFile,
  start: number,
  context: ReadContext,
): Promise<Exclude<Finding, { kind: 'damaged' }>> {
  const rest = readPieces(opened, start, context);
  const next = async (): Promise<Piece> => (await rest.next()).value as Piece;
  const first = await next();
  if (first.last === 'short') return { kind: 'moved' };
  const emit: Pass['emit'] = async (read) => {
    const onError = (error: unknown): Piece => {
      read.halt(error);
      return { bytes: new Uint8Array(0) };
    };
    for (let piece = first; ; piece = await next().catch(onError)) {
      if (piece.last === 'short') read.halt(new Interrupted());
      const isFinal =
        piece.last === 'complete' &&
        read.isQuiet &&
        ((piece === first && !read.replaces) || (await opened.isUnchanged()));
      if (read.replaces && piece.last && !isFinal) read.halt(new Interrupted());
      const end = isFinal ? 'final' : piece.last || !read.isWanted ? 'open' : undefined;
      await context.credits.acquire(piece.bytes.length);
      read.emit({ kind: 'slice', read, bytes: piece.bytes, end });
      if (end) return;
    }
  };
  return { kind: 'readable', pass: { isBrief: first.last !== undefined, emit } };
}
