import { appendFileSync, mkdirSync, mkdtempSync, realpathSync, rmSync, utimesSync, writeFileSync } from 'node:fs';
import { tmpdir } from 'node:os';
import { dirname, join } from 'node:path';
import { atEnd } from './lifetime.ts';

/** A scratch folder that lasts for one test. */
export class Folder {
  readonly root = realpathSync(mkdtempSync(join(tmpdir(), 'penstock-test-')));

  constructor() {
    atEnd(() => rmSync(this.root, { recursive: true, force: true }));
  }

  path(...parts) {
    return join(this.root, ...parts);
  }

  /** Writes a file as a writer does now, so an unfinished last record waits. */
  write(name, content) {
    mkdirSync(dirname(this.path(name)), { recursive: true });
    writeFileSync(this.path(name), content);
    return this.path(name);
  }

  /** Writes a file that has been quiet for an hour. */
  writeOld(name, content) {
    const then = new Date(Date.now() - 3_600_000);
    utimesSync(this.write(name, content), then, then);
    return this.path(name);
  }

  append(name, content) {
    appendFileSync(this.path(name), content);
  }
}
