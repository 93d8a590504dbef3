import { crc32, deflateRawSync } from 'node:zlib';
import type { Scale } from '../../src/core/files.ts';
import { Interrupted, type OpenFile } from './store.ts';

// zlib finds the processor's CRC instructions only when it first compresses. They are six times as fast.
deflateRawSync('');

const WINDOW_BYTES = 1024;
const CHECK_BYTES = 1024 * 1024;

/** What every kind of mark has. A mark is what a stream's file is recognised by, and is stored with the horizon. */
export type MarkOrigin = {
  readonly identity?: string;
  /** In a store of immutable files, the version that was read. It needs no other check. */
  readonly version?: string;
  /** The stream that this one took over from when its file was rewritten. */
  readonly supersedes?: string;
  /** The other names that the file had while its rows loaded. */
  readonly formerNames?: readonly string[];
  /** Its rows were taken out, when the file had this size. */
  readonly retracted?: number;
  /** How the file was unpacked and transcoded, if it was. The marked bytes are then what that gave. */
  readonly coding?: string;
  readonly scale?: Scale;
};

export type FileMark = MarkOrigin & {
  /** The bytes before the horizon: their count, and the CRC-32 of all of them, the first and the last. */
  readonly length: number;
  readonly all: number;
  readonly head: number;
  readonly tail: number;
  readonly tailLength: number;
};

const NO_BYTES: FileMark = { length: 0, all: 0, head: 0, tail: 0, tailLength: 0 };

export function extendMark(origin: MarkOrigin, bytes: Uint8Array, mark = NO_BYTES): FileMark {
  const tail = bytes.subarray(-WINDOW_BYTES);
  if (bytes.length === 0) return { ...mark, ...origin };
  const { identity, version, supersedes, formerNames, coding, scale } = origin;
  const extended = {
    identity,
    version,
    length: mark.length + bytes.length,
    all: crc32(bytes, mark.all),
    head: mark.length < WINDOW_BYTES ? crc32(bytes.subarray(0, WINDOW_BYTES - mark.length), mark.head) : mark.head,
    tail: crc32(tail),
    tailLength: tail.length,
  };
  // The ledger keeps a mark for every file, and most have no use for these.
  return (supersedes ?? formerNames ?? coding ?? scale)
    ? Object.assign(extended, { supersedes, formerNames, coding, scale })
    : extended;
}

async function hashOf(opened: OpenFile, start: number, length: number): Promise<number | undefined> {
  const buffer = Buffer.allocUnsafe(Math.min(length, CHECK_BYTES));
  let hash = 0;
  for (let done = 0; done < length; done += buffer.length) {
    const piece = buffer.subarray(0, length - done);
    if ((await opened.read(piece, start + done)) < piece.length) {
      if (await opened.isUnchanged()) return undefined;
      throw new Interrupted();
    }
    hash = crc32(piece, hash);
  }
  return hash;
}

export async function hasSameHead(opened: OpenFile, mark: FileMark): Promise<boolean> {
  return (await hashOf(opened, 0, Math.min(mark.length, WINDOW_BYTES))) === mark.head;
}

/** Whether the file still starts with the marked bytes. A quick check reads only their two ends. */
export async function hasMark(opened: OpenFile, mark: FileMark, quick: boolean): Promise<boolean> {
  if (opened.file.size < mark.length) return false;
  // The end of decoded content is reached only through the rest, so a look there first saves nothing.
  if (quick || (mark.length > CHECK_BYTES && !mark.coding)) {
    const hasSameTail = (await hashOf(opened, mark.length - mark.tailLength, mark.tailLength)) === mark.tail;
    if (!hasSameTail || !(await hasSameHead(opened, mark))) return false;
  }
  return quick || (await hashOf(opened, 0, mark.length)) === mark.all;
}
