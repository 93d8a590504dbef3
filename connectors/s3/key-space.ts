import { FileFilter } from '../files/filter.ts';
import { Sequence } from '../files/sequence.ts';
import type { FileVersion } from '../files/store.ts';
import type { ObjectVersion, PageRequest } from './bucket.ts';
import type { S3Options } from './options.ts';

const relative = (path: string): string => path.replace(/^\/+/, '');

/** The keys of a bucket that a source takes, and their names as files. */
export class KeySpace {
  readonly label: string;
  /** The full name of PREFIX. */
  readonly root: string;
  readonly sequence: Sequence;
  /** The keys of OBJECT_KEY. */
  readonly stated: ReadonlySet<string> | undefined;
  /** The narrowest listing that holds every match. */
  readonly listing: PageRequest;
  private readonly origin: string;
  private readonly base: string;
  private readonly filter: FileFilter;

  constructor(options: S3Options) {
    const { object_key: keys } = options;
    const folder = relative(`${options.prefix ?? ''}/`).replace(/\/\/$/, '/');
    this.origin = `s3://${options.bucket}/`;
    this.filter = new FileFilter(options);
    this.base = folder + relative(this.filter.base);
    this.stated = keys && new Set(keys.map((key) => folder + key));
    this.root = this.nameOf(folder);
    this.label = this.root + relative(this.filter.text);
    this.sequence = new Sequence(options, this.root, (name) => {
      if (name.startsWith(this.origin)) return name;
      return this.nameOf(relative(name).startsWith(folder) ? relative(name) : folder + relative(name));
    });
    const { firstName } = this.sequence;
    this.listing = {
      prefix: this.base + this.filter.lead,
      isFlat: this.filter.depth === 0,
      // A listing starts after a key, and the first name must be in it.
      after: (firstName && [...this.keyOf(firstName)].slice(0, -1).join('')) || undefined,
    };
  }

  nameOf(key: string): string {
    return this.origin + key;
  }

  keyOf(name: string): string {
    return name.slice(this.origin.length);
  }

  fileOf({ key, size, modified, etag }: ObjectVersion): FileVersion {
    return { name: this.nameOf(key), size, modified, version: etag };
  }

  selects(name: string): boolean {
    const key = this.keyOf(name);
    if (!name.startsWith(this.origin) || !this.sequence.hasName(name)) return false;
    if (this.stated) return this.stated.has(key);
    // Consoles and Hadoop mark a folder with an empty object.
    const isFolder = key.endsWith('/') || key.endsWith('_$folder$');
    return !isFolder && key.startsWith(this.base) && this.filter.matches(key.slice(this.base.length));
  }
}
