import fs, { type Stats } from 'node:fs';
import { statfs } from 'node:fs/promises';
import { promisify } from 'node:util';

type Eventually<Value> = Value | Promise<Value>;

export interface FileCalls {
  stat(path: string): Eventually<Stats>;
  open(path: string, flags: number): Eventually<number>;
  fstat(descriptor: number): Eventually<Stats>;
  read(descriptor: number, into: Uint8Array, position: number): Eventually<number>;
  close(descriptor: number): Eventually<void>;
}

/** Linux's numbers for ext2 to ext4, XFS, Btrfs, tmpfs, overlayfs, ZFS and F2FS. */
const LOCAL_TYPES = [0xef53, 0x58465342, 0x9123683e, 0x01021994, 0x794c7630, 0x2fc12fc1, 0xf2f52010];
const DIRECT_READ_BYTES = 64 * 1024;

const read = promisify(fs.read);

/** On other threads, so that a slow or hung mount stops nothing else. */
export const pooledCalls: FileCalls = {
  stat: promisify(fs.stat),
  open: promisify(fs.open),
  fstat: promisify(fs.fstat),
  read: async (descriptor, into, position) => (await read(descriptor, into, 0, into.length, position)).bytesRead,
  close: promisify(fs.close),
};

/** On a local disk, handing a small call to another thread costs several times what the call does. */
const directCalls: FileCalls = {
  stat: fs.statSync,
  open: fs.openSync,
  fstat: fs.fstatSync,
  read: (descriptor, into, position) =>
    into.length <= DIRECT_READ_BYTES
      ? fs.readSync(descriptor, into, 0, into.length, position)
      : pooledCalls.read(descriptor, into, position),
  close: fs.closeSync,
};

export async function callsFor(folder: string): Promise<FileCalls> {
  const system = process.platform === 'linux' ? await statfs(folder).catch(() => undefined) : undefined;
  return system && LOCAL_TYPES.includes(system.type) ? directCalls : pooledCalls;
}
