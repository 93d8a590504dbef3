import type { Readable } from 'node:stream';
import { setTimeout as sleep } from 'node:timers/promises';
import { Failure, UnreadableFile } from '../../src/core/errors.ts';
import type { Access } from './access.ts';
import { receive } from './body.ts';
import { type Connection, connect } from './client.ts';
import { classify, placeOf, type RequestKind, statusOf, VersionGone } from './failures.ts';

export interface ObjectVersion {
  readonly key: string;
  readonly size: number;
  readonly modified: number;
  /** Without its quotes. */
  readonly etag: string;
}

export interface PageRequest {
  readonly prefix: string;
  /** Leave out what is in folders below the prefix. */
  readonly isFlat: boolean;
  readonly after?: string;
  readonly token?: string;
  readonly limit?: number;
}

export interface Page {
  readonly objects: readonly ObjectVersion[];
  /** Asks for the next page, if there is one. */
  readonly token: string | undefined;
}

export interface Attempt extends Connection {
  readonly abortSignal: AbortSignal;
  /** Puts the watchdog off, and earns a failed request its retries back. */
  progressed(): void;
  /** Only puts the watchdog off, for a request that would start over. */
  stirred(): void;
}

/** After these, the runtime shows the outage and takes over the retrying. */
const RETRY_DELAYS_MS = [20, 200];

const unquoted = (etag = ''): string => etag.replaceAll('"', '');

function versionOf(key: string, size = 0, modified?: Date, etag?: string): ObjectVersion {
  // Some services list milliseconds, and a header has only seconds.
  return { key, size, modified: Math.floor((modified?.getTime() ?? 0) / 1000) * 1000, etag: unquoted(etag) };
}

/** The requests that are made of a bucket. Each is watched, retried and counted. */
export class Bucket {
  private readonly access: Access;
  private readonly count: (metric: string, amount?: number) => void;
  private readonly underWay = new Set<AbortController>();
  private connection: Promise<Connection> | undefined;
  private isClosed = false;

  constructor(access: Access, count: Bucket['count']) {
    this.access = access;
    this.count = count;
  }

  page({ prefix, isFlat, after, token, limit }: PageRequest): Promise<Page> {
    return this.request('list', async ({ sdk, client, access, abortSignal }) => {
      const command = new sdk.ListObjectsV2Command({
        Bucket: access.bucket,
        Prefix: prefix,
        Delimiter: isFlat ? '/' : undefined,
        StartAfter: token ? undefined : after,
        ContinuationToken: token,
        MaxKeys: limit,
        // XML cannot carry every character that a key can.
        EncodingType: 'url',
      });
      const page = await client.send(command, { abortSignal });
      if (page.IsTruncated === undefined || (page.IsTruncated && !page.NextContinuationToken))
        throw new Failure('fatal', `The ${placeOf(access)} did not answer with an S3 listing. Check ENDPOINT.`);
      const decoded = (key = ''): string => (page.EncodingType ? decodeURIComponent(key.replaceAll('+', ' ')) : key);
      return {
        objects: (page.Contents ?? []).map((each) =>
          versionOf(decoded(each.Key), each.Size, each.LastModified, each.ETag),
        ),
        token: page.IsTruncated ? page.NextContinuationToken : undefined,
      };
    });
  }

  /** Gives undefined where there is no such object. */
  async head(key: string): Promise<ObjectVersion | undefined> {
    const found = await this.request('head', async ({ sdk, client, access, abortSignal }) => {
      try {
        const head = await client.send(new sdk.HeadObjectCommand({ Bucket: access.bucket, Key: key }), { abortSignal });
        return versionOf(key, head.ContentLength, head.LastModified, head.ETag);
      } catch (error) {
        if ([400, 403, 404].includes(statusOf(error) ?? 0)) return undefined;
        throw error;
      }
    }).catch(ifGone);
    // The answer to HEAD has no body, so only a GET tells a missing key from a wrong bucket or secret.
    return found ?? this.probe(key).catch(ifGone);
  }

  /** Fills `into` with one version's bytes from `start`. A cut or stalled body is resumed where it stopped. */
  read(key: string, etag: string, into: Uint8Array, start: number, cancelled?: AbortSignal): Promise<void> {
    let filled = 0;
    const work = async ({ sdk, client, access, abortSignal, progressed }: Attempt): Promise<void> => {
      if (filled === into.length) return;
      const range = `${start + filled}-${start + into.length - 1}`;
      const command = new sdk.GetObjectCommand({
        Bucket: access.bucket,
        Key: key,
        Range: `bytes=${range}`,
        IfMatch: `"${etag}"`,
      });
      const { Body, ETag, ContentRange, ContentLength } = await client.send(command, { abortSignal });
      const body = Body as Readable;
      try {
        // Not every service honours If-Match or Range.
        if (ETag !== undefined && unquoted(ETag) !== etag) throw new VersionGone();
        const isWhole = ContentRange === undefined && start + filled === 0 && ContentLength === into.length;
        if (!isWhole && !ContentRange?.startsWith(`bytes ${range}/`))
          throw new UnreadableFile('the service did not answer with the range of bytes that was asked for');
        await receive(body, into.subarray(filled), (length) => {
          filled += length;
          this.count('s3_bytes_read', length);
          progressed();
        });
        if (filled < into.length) throw new Failure('retry', `${placeOf(access)} cut an object short`);
      } catch (error) {
        // An unread body would hold its socket.
        body.destroy();
        throw error;
      }
    };
    return this.request('get', work, cancelled);
  }

  /** Deletes an object if it has this ETag. Says whether it is gone. */
  async remove(key: string, etag: string): Promise<boolean> {
    // Not every service honours If-Match here.
    const found = await this.head(key);
    if (found?.etag !== etag) return !found;
    const deleted = await this.request('delete', ({ sdk, client, access, abortSignal }) =>
      client.send(new sdk.DeleteObjectCommand({ Bucket: access.bucket, Key: key, IfMatch: etag }), { abortSignal }),
    ).catch(ifGone);
    return deleted !== undefined || !(await this.head(key));
  }

  close(): void {
    this.isClosed = true;
    for (const controller of this.underWay) controller.abort();
    this.connection?.then(({ client }) => client.destroy()).catch(() => {});
  }

  private probe(key: string): Promise<ObjectVersion> {
    return this.request('get', async ({ sdk, client, access, abortSignal }) => {
      const got = await client.send(new sdk.GetObjectCommand({ Bucket: access.bucket, Key: key }), { abortSignal });
      (got.Body as Readable).destroy();
      return versionOf(key, got.ContentLength, got.LastModified, got.ETag);
    });
  }

  protected async request<Result>(
    kind: RequestKind,
    work: (attempt: Attempt) => Promise<Result>,
    cancelled?: AbortSignal,
  ): Promise<Result> {
    this.connection ??= connect(this.access);
    const connection = await this.connection;
    const { access } = connection;
    for (let failures = 0; ; ) {
      if (this.isClosed || cancelled?.aborted) throw new Failure('retry', 'the request was cancelled');
      const controller = new AbortController();
      const abort = (): void => controller.abort();
      // The SDK's own timeouts end when the headers arrive.
      const watchdog = setTimeout(abort, access.timeoutMs);
      const progressed = (): void => {
        failures = 0;
        watchdog.refresh();
      };
      cancelled?.addEventListener('abort', abort);
      this.underWay.add(controller);
      this.count(`s3_${kind}_requests`);
      try {
        return await work({
          ...connection,
          abortSignal: controller.signal,
          progressed,
          stirred: () => watchdog.refresh(),
        });
      } catch (error) {
        if (this.isClosed || cancelled?.aborted) continue;
        const failure = controller.signal.aborted
          ? new Failure('retry', `${placeOf(access)} sent nothing for ${access.timeoutMs / 1000} s`)
          : isClassified(error)
            ? error
            : classify(error, access, kind);
        if (!(failure instanceof Failure) || failure.kind !== 'retry' || failures === RETRY_DELAYS_MS.length)
          throw failure;
      } finally {
        clearTimeout(watchdog);
        cancelled?.removeEventListener('abort', abort);
        this.underWay.delete(controller);
      }
      this.count('s3_retried_requests');
      await sleep(RETRY_DELAYS_MS[failures++] * (0.5 + Math.random()));
    }
  }
}

function isClassified(error: unknown): error is Error {
  return error instanceof Failure || error instanceof VersionGone || error instanceof UnreadableFile;
}

export function ifGone(error: unknown): undefined {
  if (error instanceof VersionGone) return undefined;
  throw error;
}
