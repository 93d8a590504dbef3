import { compareNames } from '../files/sequence.ts';
import type { FileVersion } from '../files/store.ts';
import type { Bucket, ObjectVersion, PageRequest } from './bucket.ts';
import type { KeySpace } from './key-space.ts';

/** The folders, besides the last, whose ends are polled in turn. */
const FOLLOWED_FOLDERS = 8;
/** A look at a folder's end runs on into old keys, so it asks for few. */
const FOLDER_PAGE_KEYS = 50;

/** A stretch of keys in which new ones are expected. */
interface Tail {
  after: string;
  /** The old key that ends it. The listing's last tail has none. */
  before?: string;
  modified: number;
}

const folderOf = (key: string): string => key.slice(0, key.lastIndexOf('/') + 1);

/**
 * Lists a source's objects. Writers mostly add keys after their last one, so between sweeps it
 * looks only at the end of the listing and at the ends of the folders last written to.
 */
export class Lister {
  /** How many requests the last sweep took. */
  sweepRequests = 0;
  private readonly bucket: Bucket;
  private readonly keys: KeySpace;
  private end: Tail | undefined;
  private folders: Tail[] = [];
  private turn = 0;

  constructor(bucket: Bucket, keys: KeySpace) {
    this.bucket = bucket;
    this.keys = keys;
  }

  async sweep(): Promise<FileVersion[]> {
    const files: FileVersion[] = [];
    const tails: Tail[] = [];
    let requests = 0;
    for await (const objects of this.pages(this.keys.listing)) {
      requests++;
      for (const object of objects) {
        const { key, modified } = object;
        const last = tails.at(-1);
        files.push(this.keys.fileOf(object));
        if (last && folderOf(last.after) === folderOf(key)) {
          last.after = key;
          last.modified = Math.max(last.modified, modified);
          continue;
        }
        if (last) last.before = key;
        tails.push({ after: key, modified });
      }
    }
    this.sweepRequests = requests;
    this.end = tails.pop() ?? { after: this.keys.listing.after ?? '', modified: 0 };
    this.folders = tails.sort((left, right) => right.modified - left.modified).slice(0, FOLLOWED_FOLDERS);
    return files;
  }

  /** The objects that have appeared in the listing's last tail, and in one other. */
  async poll(): Promise<FileVersion[]> {
    const tails = [this.folders[this.turn++ % this.folders.length], this.end].filter((tail) => tail !== undefined);
    return (await Promise.all(tails.map((tail) => this.follow(tail)))).flat();
  }

  private async follow(tail: Tail): Promise<FileVersion[]> {
    const { after, before } = tail;
    const files: FileVersion[] = [];
    const limit = before === undefined ? undefined : FOLDER_PAGE_KEYS;
    for await (const objects of this.pages({ ...this.keys.listing, after: after || undefined, limit })) {
      const added = objects.filter(({ key }) => before === undefined || compareNames(key, before) < 0);
      files.push(...added.map((object) => this.keys.fileOf(object)));
      tail.after = added.at(-1)?.key ?? tail.after;
      // A run of keys that the filter leaves out is not paged through at every poll.
      if (added.length === 0 || added.length < objects.length) break;
    }
    return files;
  }

  /** The selected objects of each page, up to the source's last name. */
  private async *pages(request: PageRequest): AsyncGenerator<ObjectVersion[]> {
    const { bucket, keys } = this;
    let token: string | undefined;
    do {
      const page = await bucket.page({ ...request, token });
      const last = page.objects.at(-1);
      token = last && keys.sequence.isPastEnd(keys.nameOf(last.key)) ? undefined : page.token;
      yield page.objects.filter(({ key }) => keys.selects(keys.nameOf(key)));
    } while (token);
  }
}
