import { allocate, recycle } from '../../src/core/buffers.ts';
import { type ByteRange, type FileBytes, MAX_GROUP_BYTES } from '../../src/core/container.ts';
import { UnreadableFile } from '../../src/core/errors.ts';
import { concurrently } from './concurrently.ts';
import type { Snapshot } from './snapshot.ts';

/** Reading through a gap of this size costs less than another request. */
const GAP_BYTES = 32 * 1024;
const REQUEST_BYTES = 4 * 1024 * 1024;
const REQUESTS_AT_ONCE = 8;

/** Bytes of the file, and where they go. */
interface Piece {
  readonly start: number;
  readonly into: Uint8Array;
}

/** Pieces that one request serves. */
interface Run {
  readonly start: number;
  end: number;
  readonly pieces: Piece[];
}

function runsOf(ranges: readonly ByteRange[], into: Uint8Array): Run[] {
  const pieces: Piece[] = [];
  let offset = 0;
  for (const { start, length } of ranges) {
    for (let done = 0; done < length; done += REQUEST_BYTES)
      pieces.push({
        start: start + done,
        into: into.subarray(offset + done, offset + Math.min(length, done + REQUEST_BYTES)),
      });
    offset += length;
  }
  const runs: Run[] = [];
  for (const piece of pieces.sort((left, right) => left.start - right.start)) {
    const end = piece.start + piece.into.length;
    const last = runs.at(-1);
    if (last && piece.start - last.end <= GAP_BYTES && end - last.start <= REQUEST_BYTES) {
      last.end = Math.max(last.end, end);
      last.pieces.push(piece);
    } else runs.push({ start: piece.start, end, pieces: [piece] });
  }
  return runs;
}

/** Reads the ranges that a container asks for: near ones together, and far ones side by side. */
export class RangeReader implements FileBytes {
  readonly size: number;
  /** Where the latest read ended, which tells how far through the file its groups are. */
  reached = 0;
  private readonly snapshot: Snapshot;

  constructor(snapshot: Snapshot) {
    this.size = snapshot.file.size;
    this.snapshot = snapshot;
  }

  async read(ranges: readonly ByteRange[]): Promise<Buffer<ArrayBuffer>> {
    const isInside = ({ start, length }: ByteRange): boolean =>
      Number.isInteger(start) && Number.isInteger(length) && start >= 0 && length >= 0 && start + length <= this.size;
    if (!ranges.every(isInside))
      throw new UnreadableFile('the file is damaged or cut short: it refers to bytes that it does not have');
    const total = ranges.reduce((sum, { length }) => sum + length, 0);
    checkGroupSize(total);
    const bytes = allocate(total);
    const runs = runsOf(ranges, bytes);
    await concurrently(runs, REQUESTS_AT_ONCE, (run) => this.readRun(run));
    this.reached = runs.at(-1)?.end ?? this.reached;
    return bytes;
  }

  private async readRun({ start, end, pieces }: Run): Promise<void> {
    const { buffer, byteOffset } = pieces[0].into;
    const isInPlace =
      pieces.reduce((sum, { into }) => sum + into.length, 0) === end - start &&
      pieces.every((piece) => piece.into.byteOffset - byteOffset === piece.start - start);
    if (isInPlace) return void (await this.snapshot.readRange(new Uint8Array(buffer, byteOffset, end - start), start));
    const bytes = allocate(end - start);
    await this.snapshot.readRange(bytes, start);
    for (const piece of pieces) bytes.copy(piece.into, 0, piece.start - start);
    recycle([bytes.buffer]);
  }
}

export function checkGroupSize(bytes: number): void {
  if (!(bytes >= 0 && bytes <= MAX_GROUP_BYTES))
    throw new UnreadableFile(
      `the selected columns of one group of its rows take more than ${MAX_GROUP_BYTES / 2 ** 30} GiB. Write it with smaller groups, or select fewer columns`,
    );
}
