import { randomBytes } from 'node:crypto';
import { gzipSync } from 'node:zlib';
import { expect, test } from 'vitest';
import { s3 as definition } from '../../connectors/s3/definition.ts';
import { writeOrc } from '../orc/write.ts';
import { withS3 } from '../support/s3.ts';
import { S3Proxy } from '../support/s3-proxy.ts';
import { withDefaults } from '../support/scan.ts';

const ROWS = 4000;

/** Four stripes of a megabyte each, nearly all of it in a column that is not selected. */
const wide = (v) =>
  writeOrc(
    { v: 'string', unused: 'string' },
    Array.from({ length: ROWS }, () => ({ v, unused: 'x'.repeat(1000) })),
    { stripeRows: ROWS / 4 },
  );

withS3('S3', (s3) => {
  const loadOrc = (rig, settings) => rig.workspace.run(rig.script(settings).replace('csv', 'orc'));

  test('a small object takes one request, compressed or not', async () => {
    const rig = await s3.open();
    await rig.put('a.gz', gzipSync(randomBytes(200_000).toString('hex')));
    expect(await rig.load()).toBe(true);
    expect(await rig.metrics()).toMatchObject({ s3_get_requests: 1 });
  });

  test('columns that are not selected are not fetched', async () => {
    const rig = await s3.open();
    await rig.put('a', wide('a'));
    expect(await loadOrc(rig)).toBe(true);
    expect(await rig.values()).toEqual(Array(ROWS).fill('a'));
    expect((await rig.metrics()).s3_bytes_read).toBeLessThan(100_000);
  });

  test('F5: groups of two versions never mix, and the change is not taken for damage', async () => {
    const rig = await s3.open();
    const proxy = await S3Proxy.open(s3.server.endpoint);
    await rig.put('a', wide('a'));
    proxy.intercept = async ({ key }) => {
      if (key && proxy.gets.length === 2) await rig.put('a', wide('b'));
    };
    expect(await loadOrc(rig, { endpoint: proxy.endpoint })).toBe(true);
    expect(await rig.values()).toEqual(Array(ROWS).fill('b'));
    expect(await rig.statuses()).toEqual({ a: 'LOADED' });
  });

  test('objects are listed by a plain prefix, and removed only in the version that was listed', async () => {
    const rig = await s3.open();
    for (const key of ['in/a', 'in/a1/b', 'in/ab', 'in/b']) await rig.put(key);
    const stated = Array.from(s3.server.source(rig.bucket).matchAll(/(\w+) '(.*?)'/g), ([, name, value]) => [
      name.toLowerCase(),
      value,
    ]);
    const options = withDefaults(definition, { ...Object.fromEntries(stated), prefix: 'in', name_prefix: 'a' });
    const { root, list, remove } = (await definition.create(options)).files;
    const names = (files) => files.map(({ name }) => name.slice(root.length));
    const files = await list('');
    expect(names(files)).toEqual(['a', 'a1/b', 'ab']);
    await rig.put('in/ab', 'other');
    for (const _ of ['first', 'again']) expect(names(await remove(files))).toEqual(['ab']);
    expect(names(await list(''))).toEqual(['ab']);
  });
});
