import { rmSync } from 'node:fs';
import * as sdk from '@aws-sdk/client-s3';
import { expect, test, vi } from 'vitest';
import { withS3 } from '../support/s3.ts';
import { S3Proxy } from '../support/s3-proxy.ts';

const LINES = 130_000;
/** 13 MB, which is several ranges. */
const large = (letter) =>
  Array.from({ length: LINES }, (_, index) => `${String(index).padStart(99, letter)}\n`).join('');

withS3('reading objects', (s3) => {
  async function open() {
    const [rig, proxy] = await Promise.all([s3.open(), S3Proxy.open(s3.server.endpoint)]);
    const load = (options) => rig.load({ endpoint: proxy.endpoint, options });
    /** How many rows there are, and how many are not the line of `large(letter)` at their place. */
    const tally = async (letter) =>
      (
        await rig.workspace.sql(`SELECT count(*)::INT AS rows,
        count(*) FILTER (v <> lpad(rowid::VARCHAR, 99, '${letter}'))::INT AS wrong FROM t`)
      )[0];
    return { rig, proxy, load, tally };
  }

  test('an object is complete when it is listed, so its last line needs no end', async () => {
    const rig = await s3.open();
    await rig.put('a', 'one\ntwo');
    await rig.follow();
    await expect.poll(rig.values).toEqual(['one', 'two']);
  });

  test('ranges are read side by side, each byte once', async () => {
    const { rig, proxy, load, tally } = await open();
    await rig.put('a', large('a'));
    // The second range is answered only once a later one has been asked for.
    proxy.intercept = async () => {
      if (proxy.gets.length === 2) await expect.poll(() => proxy.gets.length).toBeGreaterThan(2);
    };
    expect(await load()).toBe(true);
    expect(await tally('a')).toEqual({ rows: LINES, wrong: 0 });
    expect(await rig.metrics()).toMatchObject({ s3_bytes_read: LINES * 100, s3_get_requests: proxy.gets.length });
  });

  test('an identical upload changes nothing, whatever its ETag, and lost checkpoints cost no download', async () => {
    const { rig, proxy, load } = await open();
    const object = { Bucket: rig.bucket, Key: 'a' };
    await rig.put('a', 'one\n');
    await load();
    await rig.put('a', 'one\n');
    await rig.workspace.reopen(() => rmSync(rig.workspace.path('data/state'), { recursive: true }));
    await load();
    expect(proxy.gets).toHaveLength(1);

    const { client } = s3.server;
    const { UploadId } = await client.send(new sdk.CreateMultipartUploadCommand(object));
    const { ETag } = await client.send(
      new sdk.UploadPartCommand({ ...object, UploadId, PartNumber: 1, Body: 'one\n' }),
    );
    await client.send(
      new sdk.CompleteMultipartUploadCommand({
        ...object,
        UploadId,
        MultipartUpload: { Parts: [{ ETag, PartNumber: 1 }] },
      }),
    );
    await load();
    expect(proxy.gets).toHaveLength(2);
    expect([await rig.values(), await rig.statuses()]).toEqual([['one'], { a: 'LOADED' }]);
  });

  test.each([
    ['HOLD', ['one', 'two'], 'CHANGED'],
    ['APPEND', ['one', 'two', 'new'], 'LOADED'],
  ])(
    'F2: an object that grows is read on, and one rewritten follows ON FILE CHANGE %s',
    async (rule, values, status) => {
      const rig = await s3.open();
      await rig.put('a', 'one\n');
      await rig.follow({ options: `ON FILE CHANGE ${rule}` });
      await expect.poll(rig.values).toEqual(['one']);
      await rig.put('a', 'one\ntwo\n');
      await expect.poll(rig.values).toEqual(['one', 'two']);
      await rig.put('a', 'new\n');
      await expect.poll(async () => [await rig.values(), await rig.statuses()]).toEqual([values, { a: status }]);
    },
  );

  test.each([
    ['that honours If-Match', undefined],
    ['that ignores If-Match', { drop: ['if-match', 'authorization'] }],
  ])('F5: versions never mix when an object is overwritten between ranges, on a service %s', async (_, answer) => {
    const { rig, proxy, load, tally } = await open();
    const upload = (letter) =>
      s3.server.client.send(
        new sdk.PutObjectCommand({ Bucket: rig.bucket, Key: 'a', Body: large(letter), ACL: 'public-read' }),
      );
    await s3.server.client.send(new sdk.PutBucketAclCommand({ Bucket: rig.bucket, ACL: 'public-read' }));
    await upload('a');
    const hasBegun = () => proxy.gets.filter(({ isOver }) => isOver).length >= 2;
    const overwrites = [];
    proxy.intercept = async ({ start }) => {
      if (start > 4_000_000) overwrites[0] ??= vi.waitUntil(hasBegun, 10_000).then(() => upload('b'));
      if (start > 4_000_000) await overwrites[0];
      return answer;
    };
    expect(await load()).toBe(true);
    const { rows, wrong } = await tally('a');
    expect({ isPartial: rows > 0 && rows < LINES, wrong }).toEqual({ isPartial: true, wrong: 0 });
    expect(await rig.statuses()).toEqual({ a: 'CHANGED' });

    await upload('a');
    await load();
    expect(await tally('a')).toEqual({ rows: LINES, wrong: 0 });
  });

  test('F5: an object that is overwritten before its first byte is read loads in its new version', async () => {
    const { rig, proxy, load } = await open();
    await rig.put('a', 'old\n');
    proxy.intercept = async ({ key }) => key && (await rig.put('a', 'newer\n'));
    expect(await load()).toBe(true);
    expect(await rig.values()).toEqual(['newer']);
  });

  test('objects that are deleted unread, or half read, are reported', async () => {
    const { rig, proxy, load } = await open();
    const remove = (Key) => s3.server.client.send(new sdk.DeleteObjectCommand({ Bucket: rig.bucket, Key }));
    await Promise.all([rig.put('a', large('a')), rig.put('b'), rig.put('c')]);
    proxy.intercept = async ({ key, start }) => void ((key === 'b' || start > 5_000_000) && (await remove(key)));
    expect(await load()).toBe(true);
    expect(await rig.statuses()).toEqual({ a: 'VANISHED', b: 'VANISHED', c: 'LOADED' });
  });

  test.each(['cutAfter', 'stallAfter'])('F7: a body is resumed by range, with %s', async (fault) => {
    const { rig, proxy, load, tally } = await open();
    await rig.put('a', large('a'));
    proxy.intercept = ({ key }) => (key ? { [fault]: 1_000_001 } : undefined);
    expect(await load('READ_TIMEOUT_SECONDS 0.5')).toBe(true);
    expect(await tally('a')).toEqual({ rows: LINES, wrong: 0 });
    const metrics = await rig.metrics();
    expect(metrics.s3_retried_requests).toBeGreaterThan(8);
    expect(metrics).toMatchObject({ s3_bytes_read: LINES * 100 });
  });

  test('F7: an outage in mid-object is shown, and the load resumes at its horizon', async () => {
    const { rig, proxy, tally } = await open();
    await rig.put('a', large('a'));
    proxy.intercept = ({ start }) => (start > 8_000_000 ? { cutAfter: 0 } : undefined);
    await rig.follow({ endpoint: proxy.endpoint });
    const message = async () => (await rig.workspace.status()).status_message;
    await expect.poll(message).toMatch(/^Retrying: bucket/);
    proxy.refuse();
    await expect.poll(message).toMatch(/cannot be reached \(ECONNREFUSED\)/);
    proxy.intercept = () => {};
    proxy.requests = [];
    await proxy.listen();
    await expect.poll(() => tally('a')).toEqual({ rows: LINES, wrong: 0 });
    await expect.poll(message).toBeNull();
    expect(Math.min(...proxy.gets.map(({ start }) => start))).toBeGreaterThan(1_000_000);
  });

  test('a listing that stalls, an answer that never starts and a 503 are each tried again', async () => {
    const { rig, proxy, load } = await open();
    await rig.put('a');
    const faults = [{ stallAfter: 10 }, undefined, new Promise(() => {}), { status: 503 }];
    proxy.intercept = () => faults.shift();
    expect(await load('READ_TIMEOUT_SECONDS 0.5')).toBe(true);
    expect(await rig.values()).toEqual(['a']);
    expect(await rig.metrics()).toMatchObject({ s3_list_requests: 2, s3_get_requests: 3 });
  });

  test('no unread body keeps a socket: not of a wrong version, nor at STOP', async () => {
    const { rig, proxy } = await open();
    const keys = Array.from({ length: 60 }, (_, index) => `k${index + 10}`);
    await Promise.all(keys.map((key) => rig.put(key)));
    const stale = new Set(keys);
    const endless = { status: 206, body: 'x', answerHeaders: { etag: '"other"', 'content-length': 1000 } };
    proxy.intercept = ({ key }) => (stale.delete(key) ? endless : key === 'z' ? { stallAfter: 1 } : undefined);
    await rig.follow({ endpoint: proxy.endpoint, options: 'MAX_CONCURRENCY 4' });
    await expect.poll(async () => (await rig.values()).sort()).toEqual(keys);
    expect(proxy.sockets.size).toBeLessThan(20);
    await rig.put('z');
    await expect.poll(() => proxy.gets.at(-1).key).toBe('z');
    await rig.workspace.sql('STOP PIPELINE p');
    await expect.poll(() => proxy.sockets.size).toBe(0);
  });
});
