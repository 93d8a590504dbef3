import type { Unpack } from '../../../src/codecs/blocks.ts';
import { messageOf, UnreadableFile } from '../../../src/core/errors.ts';
import { grouped } from '../../../src/core/names.ts';
import { Cursor, MAX_EMPTY_VALUES, Malformed } from './cursor.ts';
import { SYNC_BYTES } from './header.ts';

/** Packed or unpacked. */
export const MAX_BLOCK_BYTES = 256 * 1024 * 1024;

/** What a group's blocks are read by. `start` is where they are in their file. */
export type GroupDetail = { readonly schema: string; readonly codec: string; readonly start: number };

export interface Block {
  /** Where it is in its file. */
  readonly start: number;
  readonly rows: number;
  readonly bytes: Uint8Array;
}

export function damaged(blockStart: number, why: string): UnreadableFile {
  return new UnreadableFile(`the block at byte ${grouped(blockStart)} cannot be read: ${why}`);
}

/** Reads the two numbers that a block starts with. */
export function readBlockHead(cursor: Cursor): { readonly rows: number; readonly size: number } {
  const [rows, size] = [cursor.number(), cursor.number()];
  if (rows < 0 || rows > MAX_BLOCK_BYTES) throw new Malformed('its count of records is impossible');
  if (size < 0) throw new Malformed('its size is negative');
  if (size > MAX_BLOCK_BYTES) throw new Malformed(`it is larger than ${MAX_BLOCK_BYTES / 2 ** 20} MiB`);
  return { rows, size };
}

/** Unpacks a group's blocks, one at a time. */
export function* unpackBlocks(packed: Buffer, groupStart: number, unpack: Unpack): Generator<Block> {
  for (const cursor = new Cursor(packed); cursor.at < cursor.end; ) {
    const start = groupStart + cursor.at;
    let block: Block;
    try {
      const { rows, size } = readBlockHead(cursor);
      block = { start, rows, bytes: unpack(cursor.take(size), MAX_BLOCK_BYTES) };
      cursor.pass(SYNC_BYTES);
    } catch (error) {
      throw damaged(start, messageOf(error));
    }
    if (block.rows > (block.bytes.length || MAX_EMPTY_VALUES))
      throw damaged(start, 'it counts more records than it can hold');
    if (block.rows > 0) yield block;
    else if (block.bytes.length > 0) throw damaged(start, LEFT_OVER);
  }
}

export const LEFT_OVER = 'bytes are left over after the records that it counts';
