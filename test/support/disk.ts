import { spawnSync } from 'node:child_process';
import { closeSync, fstatSync, ftruncateSync, mkdirSync, openSync, rmSync, writeSync } from 'node:fs';
import { join } from 'node:path';
import { atEnd } from './lifetime.ts';

/** A small file system in memory. Where this user cannot mount one, it is a folder, and a limit on file size fills it. */
export class Disk {
  constructor(root) {
    mkdirSync(root);
    this.root = root;
    this.isMounted = spawnSync('mount', ['-t', 'tmpfs', '-o', 'size=64m', 'tmpfs', root]).status === 0;
    if (this.isMounted) atEnd(() => void spawnSync('umount', ['-l', root]));
  }

  get method() {
    return this.isMounted ? 'ENOSPC on a tmpfs' : 'a limit on file size';
  }

  path(...parts) {
    return join(this.root, ...parts);
  }

  /** Gives what makes room again. Without a mount, only the writes of `nodes` fail. */
  fill(nodes, spareBytes = 0) {
    if (!this.isMounted) {
      for (const node of nodes) node.limitFileSize(1024);
      return () => nodes.forEach((node) => void node.limitFileSize('unlimited'));
    }
    const [ballast, block] = [openSync(this.path('ballast'), 'w'), Buffer.alloc(2 ** 20)];
    try {
      for (;;) writeSync(ballast, block);
    } catch (error) {
      if (error.code !== 'ENOSPC') throw error;
      ftruncateSync(ballast, fstatSync(ballast).size - spareBytes);
    } finally {
      closeSync(ballast);
    }
    return () => rmSync(this.path('ballast'));
  }
}
