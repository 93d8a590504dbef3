import { createReadStream, createWriteStream } from 'node:fs';
import { stat } from 'node:fs/promises';
import { Readable } from 'node:stream';
import { buffer } from 'node:stream/consumers';
import { pipeline } from 'node:stream/promises';
import { diskFull, Failure, messageOf } from '../../src/core/errors.ts';
import { Bucket, ifGone } from './bucket.ts';
import { placeOf, statusOf } from './failures.ts';

/** Bytes, or a local file that has them. */
export type Content = Uint8Array | { readonly path: string };

async function* watched(chunks: Readable, stirred: () => void): AsyncIterable<Uint8Array> {
  for await (const chunk of chunks) {
    stirred();
    yield chunk;
  }
}

/** The SDK hears no error of a body. A file that cannot be read leaves its request to the watchdog. */
function streamOf(path: string, stirred: () => void): Readable {
  const chunks = async function* (): AsyncIterable<Uint8Array> {
    yield* watched(createReadStream(path), stirred);
  };
  return Readable.from(chunks(), { objectMode: false }).on('error', () => {});
}

/** The requests of a destination, which reads and writes whole objects. */
export class WritableBucket extends Bucket {
  /** Gives undefined where there is no such object. */
  bytesOf(key: string): Promise<Buffer | undefined> {
    return this.get(key, buffer);
  }

  /** Says whether there is such an object. */
  async download(key: string, path: string): Promise<boolean> {
    const save = (chunks: AsyncIterable<Uint8Array>): Promise<boolean> =>
      pipeline(chunks, createWriteStream(path)).then(
        () => true,
        (error: unknown) => Promise.reject(diskFull(messageOf(error)) ?? error),
      );
    return (await this.get(key, save)) ?? false;
  }

  /**
   * Gives false if `ifAbsent` is set and the key is taken, even by an earlier try of the same call.
   * With `ifAbsent`, a failure is `unknown` unless the object is sure not to be written.
   */
  async put(key: string, content: Content, ifAbsent = false): Promise<boolean> {
    const length = 'path' in content ? (await stat(content.path)).size : content.length;
    let tries = 0;
    return this.request('put', async ({ sdk, client, access, abortSignal, stirred }) => {
      const file = 'path' in content ? streamOf(content.path, stirred) : undefined;
      const command = new sdk.PutObjectCommand({
        Bucket: access.bucket,
        Key: key,
        Body: file ?? (content as Uint8Array),
        ContentLength: length,
        IfNoneMatch: ifAbsent ? '*' : undefined,
      });
      tries++;
      try {
        await client.send(command, { abortSignal });
        return true;
      } catch (error) {
        if (statusOf(error) === 412) return false;
        // Amazon's answer while another conditional write of the key is under way.
        if (statusOf(error) === 409) throw new Failure('retry', `${placeOf(access)} answered status 409`);
        throw error;
      } finally {
        file?.destroy();
      }
    }).catch((error: unknown) => {
      const isRefused = tries <= 1 && error instanceof Failure && error.kind === 'fatal';
      throw ifAbsent && !isRefused ? new Failure('unknown', messageOf(error)) : error;
    });
  }

  async delete(key: string): Promise<void> {
    await this.request('delete', ({ sdk, client, access, abortSignal }) =>
      client.send(new sdk.DeleteObjectCommand({ Bucket: access.bucket, Key: key }), { abortSignal }),
    ).catch(ifGone);
  }

  private get<Result>(
    key: string,
    take: (chunks: AsyncIterable<Uint8Array>) => Promise<Result>,
  ): Promise<Result | undefined> {
    return this.request('get', async ({ sdk, client, access, abortSignal, stirred }) => {
      const { Body } = await client.send(new sdk.GetObjectCommand({ Bucket: access.bucket, Key: key }), {
        abortSignal,
      });
      return take(watched(Body as Readable, stirred));
    }).catch(ifGone);
  }
}
