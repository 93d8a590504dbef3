import { Failure, UnreadableFile } from '../../../src/core/errors.ts';
import type { WritableBucket } from '../../s3/writable-bucket.ts';
import { OWN_FOLDER } from '../log/names.ts';
import type { Content, Store } from './store.ts';

interface SharedBucket {
  readonly name: string;
  readonly requests: WritableBucket;
  /** It has been seen to honour If-None-Match. */
  isConditional: boolean;
}

export class BucketStore implements Store {
  readonly label: string;
  private readonly bucket: SharedBucket;
  private readonly requests: WritableBucket;
  private readonly prefix: string;

  constructor(bucket: SharedBucket, prefix: string) {
    this.bucket = bucket;
    this.requests = bucket.requests;
    this.prefix = prefix;
    this.label = `s3://${bucket.name}/${prefix}`.slice(0, -1);
  }

  below(folder: string): Store {
    return new BucketStore(this.bucket, `${this.prefix}${folder}/`);
  }

  read(name: string): Promise<Buffer | undefined> {
    return this.about(name, (key) => this.requests.bytesOf(key));
  }

  download(name: string, path: string): Promise<boolean> {
    return this.about(name, (key) => this.requests.download(key, path));
  }

  async list(folder: string, after = '', limit = Number.POSITIVE_INFINITY): Promise<string[]> {
    const prefix = `${this.prefix}${folder}/`;
    const names: string[] = [];
    let token: string | undefined;
    do {
      const page = await this.requests.page({ prefix, isFlat: true, after: prefix + after, token });
      names.push(...page.objects.map(({ key }) => key.slice(prefix.length)));
      token = page.token;
    } while (token && names.length < limit);
    return names.slice(0, limit);
  }

  async upload(name: string, path: string): Promise<void> {
    await this.requests.put(this.prefix + name, { path });
  }

  async create(name: string, content: Content): Promise<boolean> {
    await this.checkConditions();
    return this.requests.put(this.prefix + name, content, true);
  }

  async replace(name: string, content: Uint8Array): Promise<void> {
    await this.requests.put(this.prefix + name, content);
  }

  remove(name: string): Promise<void> {
    return this.about(name, (key) => this.requests.delete(key));
  }

  close(): void {
    this.requests.close();
  }

  /** A service that ignores the condition would let two writers take one version, and lose the rows of one. */
  private async checkConditions(): Promise<void> {
    if (this.bucket.isConditional) return;
    const write = (): Promise<boolean> =>
      this.requests.put(`${this.prefix}${OWN_FOLDER}/probe`, Buffer.from('\n'), true);
    if ((await write()) && (await write()))
      throw new Failure(
        'fatal',
        `The service of ${this.label} ignores If-None-Match, so two writers could overwrite each other's commits. A Delta table cannot be written there.`,
      );
    this.bucket.isConditional = true;
  }

  private about<Result>(name: string, work: (key: string) => Promise<Result>): Promise<Result> {
    return work(this.prefix + name).catch((error: unknown) => {
      throw error instanceof UnreadableFile ? new Failure('fatal', `${this.label}/${name}: ${error.message}`) : error;
    });
  }
}
