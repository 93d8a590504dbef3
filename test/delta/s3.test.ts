import { once } from 'node:events';
import { rmSync } from 'node:fs';
import { createServer, request } from 'node:http';
import { expect, onTestFinished, test } from 'vitest';
import { KEY_ID, SECRET } from '../../bench/s3-server.ts';
import { COLUMNS } from '../support/checker.ts';
import { query } from '../support/command.ts';
import { withS3 } from '../support/s3.ts';
import { targetContract } from '../support/target-contract.ts';
import { Lake } from './lake.ts';
import { keysOf, mirror, optionsFor, removeKeys } from './mirror.ts';
import { held, replay } from './replay.ts';

const ENTRY = /_delta_log\/\d{20}\.json/;

/** An endpoint that passes requests on. `meddle` may change one, or give `drop` to lose its answer or a status to refuse it. */
async function relay(endpoint, meddle) {
  const server = createServer(async (incoming, response) => {
    const fate = await meddle(incoming);
    if (typeof fate === 'number') return response.writeHead(fate).end();
    const { method, url: path, headers } = incoming;
    const upstream = request(endpoint, { method, path, headers, agent: false }, (answer) =>
      fate === 'drop' ? response.destroy() : answer.pipe(response.writeHead(answer.statusCode, answer.headers)),
    );
    incoming.pipe(upstream.on('error', () => response.destroy()));
  });
  await once(server.listen(0, '127.0.0.1'), 'listening');
  onTestFinished(() => server.close().closeAllConnections());
  return `http://127.0.0.1:${server.address().port}`;
}

withS3('Delta on S3', (s3) => {
  targetContract(async (folder) => {
    const { server } = s3;
    const bucket = await server.createBucket();
    const port = Number(new URL(server.endpoint).port);
    const connection = (at) =>
      `CREATE OR REPLACE CONNECTION lake TYPE = 'delta' URL = 's3://${bucket}/a lake' ENDPOINT = 'http://127.0.0.1:${at}'
       ACCESS_KEY_ID = '${KEY_ID}' SECRET_ACCESS_KEY = '${SECRET}' PACE_SECONDS = 0`;
    let saved = [];
    return {
      table: 'lake.t',
      port,
      connection,
      isCommit: (bytes) => bytes.includes('{"add":'),
      makeTable: () => query(folder.root, `${connection(port)}; CREATE TABLE lake.t (${COLUMNS})`),
      read: () => mirror(server, bucket, folder).then(() => held(folder.path('a lake/t'))),
      // With a cache, it would wait 30 s to tell the dead gateway of a new bucket.
      restart: () => server.restart('--rgw-cache-enabled=false'),
      backUp: async () => {
        saved = await keysOf(server, bucket);
      },
      restore: async () => {
        await removeKeys(
          server,
          bucket,
          (await keysOf(server, bucket)).filter((key) => !saved.includes(key)),
        );
        rmSync(folder.path('a lake'), { recursive: true });
      },
    };
  });

  async function open(body) {
    const bucket = await s3.server.createBucket();
    const lake = await Lake.open(body, optionsFor(bucket, s3.server.endpoint));
    return Object.assign(lake, {
      keys: (pattern) => keysOf(s3.server, bucket).then((keys) => keys.filter((key) => pattern.test(key))),
      fetch: () => mirror(s3.server, bucket, lake),
      through: async (meddle) => lake.hold('p', { endpoint: await relay(s3.server.endpoint, meddle) }),
    });
  }
  const isEntry = ({ method, url }) => method === 'PUT' && ENTRY.test(url);

  test('large files, odd partitions and checkpoints go there and back', async () => {
    const lake = await open('(n INT, note VARCHAR, p VARCHAR) PARTITIONED BY (p)');
    const loader = await lake.hold();
    await loader.load("SELECT i, md5(i::VARCHAR), 'a b/+%é' FROM range(100000) AS r(i)");
    for (let n = 0; n < 9; n++) await loader.load("SELECT 1, '', NULL");
    expect(await lake.keys(/checkpoint/)).toHaveLength(2);
    expect((await lake.hold()).position).toBe(10);
    await lake.fetch();
    expect(await lake.numbers()).toHaveLength(100_009);
  });

  test('a service that ignores If-None-Match is refused', async () => {
    const lake = await open();
    await lake.hold();
    // The signature covers the header, so the relay stands in for such a service.
    const loader = await lake.through(({ headers }) => (headers['if-none-match'] ? 200 : undefined));
    await expect(loader.load('SELECT 1')).rejects.toMatchObject({
      kind: 'fatal',
      message: expect.stringContaining('ignores If-None-Match'),
    });
    expect(await lake.keys(/part-/)).toEqual([]);
  });

  test('a commit whose answers are all lost is settled by reading', async () => {
    const lake = await open();
    await lake.hold();
    await (await lake.through((incoming) => isEntry(incoming) && 'drop')).load('SELECT 1');
    await lake.fetch();
    expect(await lake.numbers()).toEqual([1]);
  });

  test.each([
    [503, 'unknown', 1],
    [409, 'unknown', 1],
    [403, 'fatal', 0],
  ])('a commit that is answered with %i fails as %s, and keeps %i files', async (status, kind, kept) => {
    const lake = await open();
    await lake.hold();
    const loader = await lake.through((incoming) => isEntry(incoming) && status);
    await expect(loader.load('SELECT 1')).rejects.toMatchObject({ kind });
    expect(await lake.keys(/part-/)).toHaveLength(kept);
  });

  test('a race for a version is lost to another pipeline, and to a second writer', async () => {
    const lake = await open();
    await lake.hold();
    let rival = await lake.hold('other');
    const loader = await lake.through(async (incoming) => {
      if (!isEntry(incoming) || !rival) return;
      await rival.load('SELECT 0');
      rival = undefined;
    });
    await loader.load('SELECT 1');
    rival = await lake.hold();
    await expect(loader.load('SELECT 2')).rejects.toMatchObject({ kind: 'fenced' });
    await lake.fetch();
    expect(await lake.numbers()).toEqual([0, 1, 0]);
    expect(await lake.keys(/part-/)).toHaveLength(replay(lake.table).files.size);
  });

  test('a wrong secret is named, and not shown', async () => {
    const lake = await open();
    const error = await lake.hold('p', { secret_access_key: 'hunter2' }).catch((thrown) => thrown);
    expect(error).toMatchObject({ kind: 'fatal', message: expect.stringContaining('SECRET_ACCESS_KEY is wrong') });
    expect(error.message).not.toContain('hunter2');
  });
});
