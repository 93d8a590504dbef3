import { exhaustMap, filter, interval, mergeAll, type Observable } from 'rxjs';
import { isTransient, UnreadableFile } from '../../src/core/errors.ts';
import { concurrently } from '../files/concurrently.ts';
import type { FileStore, FileVersion, Listing, ListingProblem, OpenFile, WakeUp } from '../files/store.ts';
import type { Bucket } from './bucket.ts';
import type { KeySpace } from './key-space.ts';
import { Lister } from './lister.ts';
import { ObjectReader, type ReadAhead } from './object-reader.ts';
import type { S3Options } from './options.ts';

/** So sweeps add a fifth to the requests of polling, however large the bucket is. */
const POLLS_PER_SWEEP_REQUEST = 5;

export class BucketStore implements FileStore {
  readonly label: string;
  readonly isImmutable = true;
  readonly concurrency: number;
  private readonly bucket: Bucket;
  private readonly keys: KeySpace;
  private readonly options: S3Options;
  private readonly lister: Lister;
  private readonly ahead: ReadAhead = { bytes: 0 };

  constructor(bucket: Bucket, keys: KeySpace, options: S3Options) {
    this.bucket = bucket;
    this.keys = keys;
    this.options = options;
    this.label = keys.label;
    this.concurrency = options.max_concurrency;
    this.lister = new Lister(bucket, keys);
  }

  selects(name: string): boolean {
    return this.keys.selects(name);
  }

  async list(): Promise<Listing> {
    const { keys } = this;
    if (!keys.stated) return { files: await this.lister.sweep(), problems: [] };
    const problems: ListingProblem[] = [];
    const names = Array.from(keys.stated, (key) => keys.nameOf(key)).filter((name) => keys.selects(name));
    return { files: await concurrently(names, this.concurrency, (name) => this.head(name, problems)), problems };
  }

  sweepIntervalMs(): number {
    const { sweep_seconds: sweepSeconds, poll_seconds: pollSeconds } = this.options;
    const requests = this.keys.stated?.size ?? this.lister.sweepRequests;
    // A listing of one page costs no more than a look at its tail, and takes the place of one.
    return (sweepSeconds ?? pollSeconds * (requests === 1 ? 1 : requests * POLLS_PER_SWEEP_REQUEST)) * 1000;
  }

  /** Only a listing gives the version of an object that may not be read, which is then FAILED and not passed over. */
  async stat(name: string): Promise<FileVersion | undefined> {
    const { bucket, keys } = this;
    const problems: ListingProblem[] = [];
    const file = await this.head(name, problems);
    if (keys.stated || problems[0]?.file !== 'refused') return file;
    try {
      const [first] = (await bucket.page({ prefix: keys.keyOf(name), isFlat: false, limit: 1 })).objects;
      return first?.key === keys.keyOf(name) ? keys.fileOf(first) : undefined;
    } catch (error) {
      // The name may be one that no key can have.
      if (isTransient(error)) throw error;
      return undefined;
    }
  }

  async open(file: FileVersion): Promise<OpenFile> {
    return new ObjectReader(this.bucket, this.keys.keyOf(file.name), file, this.ahead);
  }

  remove({ name, version }: FileVersion): Promise<boolean> {
    return this.bucket.remove(this.keys.keyOf(name), version);
  }

  wakeUps(): Observable<WakeUp> {
    const pollMs = this.options.poll_seconds * 1000;
    return interval(pollMs).pipe(
      filter(() => this.sweepIntervalMs() > pollMs),
      exhaustMap(() => this.lister.poll()),
      mergeAll(),
    );
  }

  close(): void {
    this.bucket.close();
  }

  private async head(name: string, problems: ListingProblem[]): Promise<FileVersion | undefined> {
    try {
      const object = await this.bucket.head(this.keys.keyOf(name));
      if (object) return this.keys.fileOf(object);
      problems.push({ place: name, message: `there is no object ${name}`, file: 'missing' });
    } catch (error) {
      if (!(error instanceof UnreadableFile)) throw error;
      problems.push({ place: name, message: `${name}: ${error.message}`, file: 'refused' });
    }
    return undefined;
  }
}
