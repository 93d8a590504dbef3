import type { FileBytes, Group } from '../../../src/core/container.ts';
import { UnreadableFile } from '../../../src/core/errors.ts';
import { grouped } from '../../../src/core/names.ts';
import { damaged, type GroupDetail, readBlockHead, unpackBlocks } from './blocks.ts';
import { codecLoader } from './codecs.ts';
import { Cursor, CutShort, Malformed } from './cursor.ts';
import { readHeader, SYNC_BYTES } from './header.ts';
import { MAX_LONG_BYTES } from './long.ts';

const GROUP_BYTES = 1024 * 1024;
const HEAD_BYTES = 2 * MAX_LONG_BYTES;

/** Whole blocks, and what is wrong after them. */
interface Run {
  rows: number;
  size: number;
  blocks: number;
  damage?: UnreadableFile;
}

/** A file has no index, so it is read a window at a time. A group is the whole blocks in a window, or one larger block. */
export async function* listGroups(file: FileBytes): AsyncGenerator<Group> {
  const { schema, codec, sync, end } = await readHeader(file);
  const loadCodec = codecLoader(codec);
  /** The latest group's bytes, so that it need not be read twice. */
  let held: { readonly start: number; readonly bytes: Buffer<ArrayBuffer> } | undefined;
  const groupOf = (start: number, { rows, size }: Run): Group => ({
    rows,
    size,
    async load() {
      const bytes = held?.start === start ? held.bytes : undefined;
      if (bytes) held = undefined;
      const detail: GroupDetail = { schema, codec, start };
      return { bytes: bytes ?? (await file.read([{ start, length: size }])), detail };
    },
  });

  for (let start = end, length = GROUP_BYTES; start < file.size; ) {
    const window = await file.read([{ start, length: Math.min(length, file.size - start) }]);
    const run = await findRun(file, window, start, sync);
    held = run.size <= window.length ? { start, bytes: window.subarray(0, run.size) } : undefined;
    if (run.rows > 0) yield groupOf(start, run);
    // No one will decode blocks that count no records, so here they are checked to hold none.
    else if (run.size > 0)
      unpackBlocks(await file.read([{ start, length: run.size }]), start, await loadCodec()).next();
    if (run.damage) throw run.damage;
    start += run.size;
    // Where blocks are large, a window would be read in vain.
    length = run.size / run.blocks > GROUP_BYTES / 2 ? HEAD_BYTES : GROUP_BYTES;
  }
}

async function findRun(file: FileBytes, window: Buffer, start: number, sync: Buffer): Promise<Run> {
  const run: Run = { rows: 0, size: 0, blocks: 0 };
  const isLast = start + window.length === file.size;
  try {
    while (run.size + (isLast ? 1 : HEAD_BYTES) <= window.length) {
      const cursor = new Cursor(window, run.size);
      const { rows, size } = readBlockHead(cursor);
      const end = cursor.at + size + SYNC_BYTES;
      if (start + end > file.size) throw new CutShort();
      if (end > window.length && run.blocks > 0) break;
      const marker =
        end > window.length
          ? await file.read([{ start: start + end - SYNC_BYTES, length: SYNC_BYTES }])
          : window.subarray(end - SYNC_BYTES, end);
      if (!marker.equals(sync)) throw new Malformed("it does not end with the file's sync marker");
      run.rows += rows;
      run.size = end;
      run.blocks++;
    }
  } catch (error) {
    if (!(error instanceof Malformed)) throw error;
    const at = start + run.size;
    run.damage =
      error instanceof CutShort
        ? new UnreadableFile(`the file ends inside the block at byte ${grouped(at)}, so it may be cut short`)
        : damaged(at, error.message);
  }
  return run;
}
