import { expect, test } from 'vitest';
import { concurrently } from '../../connectors/files/concurrently.ts';
import { withS3 } from '../support/s3.ts';
import { S3Proxy } from '../support/s3-proxy.ts';

withS3('choosing objects', (s3) => {
  const keys = [
    'in/a.csv',
    'in/ab.json',
    'in/b.csv',
    'in/x/c.csv',
    'in/x/',
    'in/x/_SUCCESS',
    'in/d.tmp',
    'input/e.csv',
  ];

  test.each([
    ["PREFIX 'in'", ['in/a.csv', 'in/ab.json', 'in/b.csv', 'in/x/c.csv'], { prefix: 'in/' }],
    ["PREFIX '/in/' FILTER '*.csv'", ['in/a.csv', 'in/b.csv'], { prefix: 'in/', delimiter: '/' }],
    ["FILTER '/in/a*'", ['in/a.csv', 'in/ab.json'], { prefix: 'in/a' }],
    ["FILTER 'in/a.csv'", ['in/a.csv'], { prefix: 'in/a.csv' }],
    ["FILTER_GLOB 'in*/**/[ce].csv'", ['in/x/c.csv', 'input/e.csv'], { prefix: 'in' }],
    ["FILTER_REGEX 'in/ab?\\.\\w+'", ['in/a.csv', 'in/ab.json'], { prefix: 'in/a' }],
    [
      "PREFIX 'in' START_FILENAME 'ab.json' END_FILENAME 'in/b.csv' SORT_DIRECTION DESC",
      ['in/b.csv', 'in/ab.json'],
      { 'start-after': 'in/ab.jso' },
    ],
    ["PREFIX 'in' OBJECT_KEY ['d.tmp', 'b.csv']", ['in/b.csv', 'in/d.tmp'], undefined],
    ["OBJECT_KEY 'in/a.csv' END_MODIFIED_TIMESTAMP '2001-01-01'", [], undefined],
  ])('%s', async (options, expected, query) => {
    const [rig, proxy] = await Promise.all([s3.open(), S3Proxy.open(s3.server.endpoint)]);
    await Promise.all(keys.map((key) => rig.put(key)));
    expect(await rig.load({ options, endpoint: proxy.endpoint })).toBe(true);
    expect(await rig.values()).toEqual(expected);
    expect(proxy.listings).toMatchObject(query ? [{ query }] : []);
  });

  test('keys with odd characters load under their own names, and so does an empty object', async () => {
    const rig = await s3.open();
    const odd = [' a b ', 'a%20b', 'a&<b>', 'a+b', 'a//b', 'a?b#c', 'c\u0001\rd', 'é/日本', '\uff5e', '😀'];
    await Promise.all([...odd.map((key) => rig.put(key, 'x\n')), rig.put('empty', '')]);
    expect(await rig.load({ select: "METADATA('filename')" })).toBe(true);
    expect(await rig.values()).toEqual(odd.map((key) => `s3://${rig.bucket}/${key}`));
    expect(await rig.statuses()).toMatchObject({ empty: 'LOADED' });
  });

  test('name=value segments are metadata, and a rejected record names its object', async () => {
    const rig = await s3.open();
    await rig.put('year=2024/a.csv', '1\nx\n');
    await rig.follow({ select: "INT($1) + INT(METADATA('hive_partition', 'year'))" });
    await expect.poll(rig.values).toEqual(['2025']);
    expect(await rig.workspace.column('SELECT source_name FROM sys.pipeline_errors')).toEqual([
      `s3://${rig.bucket}/year=2024/a.csv`,
    ]);
  });

  test('a continuous pipeline waits for a stated key that is not there yet', async () => {
    const rig = await s3.open();
    await rig.put('a');
    await rig.follow({ options: "OBJECT_KEY ['a', 'b']" });
    await expect.poll(rig.values).toEqual(['a']);
    expect(rig.workspace.logs.join()).toContain(`there is no object s3://${rig.bucket}/b`);
    await rig.put('b');
    await expect.poll(rig.values).toEqual(['a', 'b']);
  });

  test('F6: among pages of old keys, polls of the tails find new ones, and sweeps find the rest', async () => {
    const [rig, proxy] = await Promise.all([s3.open(), S3Proxy.open(s3.server.endpoint)]);
    const old = Array.from({ length: 2100 }, (_, index) => `${index < 1000 ? 'east' : 'west'}/${10_000 + index}`);
    await concurrently(old, 16, (key) => rig.put(key));
    await rig.follow({ endpoint: proxy.endpoint, options: 'SWEEP_SECONDS 3600' });
    await expect.poll(rig.values, { timeout: 40_000, interval: 500 }).toEqual(old);
    expect((await rig.metrics()).commits).toBeLessThan(50);

    const added = async () => (await rig.values()).slice(old.length).sort();
    await Promise.all(['east/00000', 'east/20000', 'north/1', 'west/20000'].map((key) => rig.put(key)));
    await expect.poll(added).toEqual(['east/20000', 'north/1', 'west/20000']);
    await rig.workspace.sql('STOP PIPELINE p');
    expect(proxy.listings.filter(({ query }) => !query['start-after'])).toHaveLength(3);
    const metrics = await rig.metrics();
    expect(metrics.s3_get_requests).toBe(old.length + 3);
    // A poll that is under way at the stop is counted, and may not arrive.
    expect([0, 1, 2]).toContain(metrics.s3_list_requests - proxy.listings.length);

    await rig.workspace.sql(
      rig.script({ mode: 'OR REPLACE CONTINUOUS', endpoint: proxy.endpoint, options: 'POLL_SECONDS 0.05' }),
    );
    await expect.poll(added).toContain('east/00000');
    await rig.put('east/00001');
    await expect.poll(added).toEqual(['east/00000', 'east/00001', 'east/20000', 'north/1', 'west/20000']);
    expect((await rig.metrics()).s3_get_requests).toBe(2);
  });
});
