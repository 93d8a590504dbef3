import { readdirSync, readFileSync, statSync } from 'node:fs';
import { PutBucketAclCommand, PutObjectAclCommand } from '@aws-sdk/client-s3';
import { describe, expect, test } from 'vitest';
import { KEY_ID, SECRET } from '../../bench/s3-server.ts';
import { accessOf } from '../../connectors/s3/access.ts';
import { penstock, query } from '../support/command.ts';
import { Folder } from '../support/folder.ts';
import { withS3 } from '../support/s3.ts';
import { S3Proxy } from '../support/s3-proxy.ts';
import { Workspace } from '../support/workspace.ts';

const keysOf = (id, secret) => `ACCESS_KEY_ID '${id}' SECRET_ACCESS_KEY '${secret}'`;
const errorOf = (code, text = '') => `<Error><Code>${code}</Code><Message>${text}</Message></Error>`;

describe('settings', () => {
  test.each([
    ["ENDPOINT 'http://me:hunter2@127.0.0.1:1' BUCKET 'b'", /ENDPOINT takes no user, password or query/],
    ["ENDPOINT 'ftp://127.0.0.1' BUCKET 'b'", /ENDPOINT takes a URL/],
    ["ENDPOINT 'http://127.0.0.1:1' BUCKET 's3://me:hunter2@b/x'", /BUCKET takes the bucket's name alone/],
    ["ENDPOINT 'http://127.0.0.1:1' BUCKET 'b' SECRET_ACCESS_KEY 'hunter2'", /State both ACCESS_KEY_ID and/],
    ["ENDPOINT 'http://127.0.0.1:1' BUCKET 'b' FILTER '*' OBJECT_KEY 'a'", /OBJECT_KEY or a filter/],
    ["ENDPOINT 'http://127.0.0.1:1'", /S3 needs BUCKET/],
  ])('%s is refused', async (options, message) => {
    const workspace = await Workspace.open();
    const script = `CREATE TABLE t (v INT); CREATE PIPELINE p SOURCE S3 ${options} EXTRACT FORMAT csv INTO t SELECT $1`;
    await expect(workspace.sql(script)).rejects.toThrow(message);
    expect(workspace.logs.join()).not.toContain('hunter2');
  });

  test("an endpoint of Amazon's gives the region, and any other is addressed by path", () => {
    const of = (endpoint) => accessOf({ bucket: 'b', endpoint, read_timeout_seconds: 1 });
    expect(of('s3.eu-west-2.amazonaws.com')).toMatchObject({ region: 'eu-west-2', pathStyle: false });
    expect(of('http://localhost:9000/')).toMatchObject({ endpoint: 'http://localhost:9000', pathStyle: true });
  });
});

withS3('access', (s3) => {
  test.each([
    ['nothing', keysOf(KEY_ID, SECRET), /There is no bucket nothing at http.*NoSuchBucket/],
    [undefined, keysOf('UNKNOWNKEYID', SECRET), /ACCESS_KEY_ID is not known to bucket/],
    [undefined, keysOf(KEY_ID, 'mistaken-secret'), /SECRET_ACCESS_KEY is wrong for bucket/],
    [undefined, keysOf('', ''), /denied with no credentials/],
  ])('a wrong bucket or credential stops the pipeline and says which: %s %s', async (bucket, keys, message) => {
    for (const options of ['', "OBJECT_KEY 'a'"]) {
      const rig = await s3.open();
      await rig.put('a');
      const source = `S3 ENDPOINT '${s3.server.endpoint}' BUCKET '${bucket ?? rig.bucket}' ${keys}`;
      expect(await rig.load({ source, options })).toBe(false);
      expect(await rig.workspace.status()).toMatchObject({
        status: 'FAILED',
        status_message: expect.stringMatching(message),
      });
      expect(rig.workspace.logs.join()).not.toMatch(/KEYID|-secret/);
    }
  });

  test.each([
    [
      { status: 301, body: errorOf('PermanentRedirect'), answerHeaders: { 'x-amz-bucket-region': 'eu-west-1' } },
      /is in region eu-west-1/,
    ],
    [{ status: 400, body: errorOf('ExpiredToken') }, /SESSION_TOKEN has expired/],
    [{ status: 200, body: '<html><body>Welcome</body></html>' }, /did not answer with an S3 listing/],
    [{ status: 404, body: 'Not found' }, /cannot be listed. Check ENDPOINT/],
  ])('the answer %j is explained', async (answer, message) => {
    const [rig, proxy] = await Promise.all([s3.open(), S3Proxy.open(s3.server.endpoint)]);
    proxy.intercept = () => answer;
    expect(await rig.load({ endpoint: proxy.endpoint })).toBe(false);
    expect(rig.workspace.logs.at(-1)).toMatch(message);
  });

  test('https to a port that speaks http, and a missing key, are errors', async () => {
    const [first, second] = [await s3.open(), await s3.open()];
    expect(await first.load({ endpoint: s3.server.endpoint.replace('http', 'https') })).toBe(false);
    expect(first.workspace.logs.at(-1)).toMatch(/TLS failed/);
    expect(await second.load({ options: "OBJECT_KEY 'typo'" })).toBe(false);
    expect(second.workspace.logs.at(-1)).toMatch(/there is no object s3:.*typo/);
  });

  test('empty keys send no signature, no request asks for checksums, and a private object fails alone', async () => {
    const [rig, proxy] = await Promise.all([s3.open(), S3Proxy.open(s3.server.endpoint)]);
    await Promise.all([rig.put('private'), rig.put('public')]);
    await s3.server.client.send(new PutBucketAclCommand({ Bucket: rig.bucket, ACL: 'public-read' }));
    await s3.server.client.send(new PutObjectAclCommand({ Bucket: rig.bucket, Key: 'public', ACL: 'public-read' }));
    await rig.follow({ source: `S3 ENDPOINT '${proxy.endpoint}' BUCKET '${rig.bucket}' ${keysOf('', '')}` });
    await expect.poll(rig.statuses).toEqual({ private: 'FAILED', public: 'LOADED' });
    expect(proxy.requests.flatMap(({ headers }) => Object.keys(headers)).join()).not.toMatch(/authorization|checksum/);
  });

  test.each([
    [{ AWS_ACCESS_KEY_ID: KEY_ID, AWS_SECRET_ACCESS_KEY: SECRET }, 0, /1 record loaded/],
    [{}, 1, /denied with no credentials/],
  ])("with no keys stated, the SDK's chain is tried and then anonymous access: %j", async (keys, code, message) => {
    const [rig, folder] = [await s3.open(), new Folder()];
    await rig.put('a');
    folder.write('load.sql', rig.script({ source: `S3 ENDPOINT '${s3.server.endpoint}' BUCKET '${rig.bucket}'` }));
    const inherited = Object.keys(process.env).filter((name) => name.startsWith('AWS_'));
    const env = {
      ...Object.fromEntries(inherited.map((name) => [name, undefined])),
      HOME: folder.root,
      AWS_EC2_METADATA_DISABLED: 'true',
      ...keys,
    };
    const result = await penstock(['run', 'load.sql'], { cwd: folder.root, env });
    expect(result).toMatchObject({ code, stderr: expect.stringMatching(message) });
    expect(result.stderr).not.toMatch(/Warning/);
  });

  test('secrets reach no log, status or warehouse, and the files that hold them are closed to others', async () => {
    const [rig, proxy, folder] = [await s3.open(), await S3Proxy.open(s3.server.endpoint), new Folder()];
    const cwd = folder.root;
    const secrets = new RegExp(`${KEY_ID}|${SECRET}|session-token|Signature=`);
    await rig.put('a');
    folder.write('good.sql', rig.script({ endpoint: proxy.endpoint }));
    folder.write(
      'bad.sql',
      rig.script({ endpoint: proxy.endpoint, mode: 'OR REPLACE', options: "SESSION_TOKEN 'session-token'" }),
    );
    const good = await penstock(['run', 'good.sql'], { cwd });
    proxy.intercept = ({ headers }) => ({
      status: proxy.requests.length < 9 ? 500 : 403,
      body: errorOf(proxy.requests.length % 2 ? KEY_ID : 'AccessDenied', JSON.stringify(headers)),
    });
    const bad = await penstock(['run', 'bad.sql'], { cwd });
    expect([good.code, bad.code, bad.stderr]).toEqual([0, 1, expect.stringMatching(/500.*retrying.*denied/s)]);
    expect(proxy.requests.at(-1).headers['x-amz-security-token']).toBe('session-token');

    const shown = [];
    for (const sql of ['SHOW PIPELINES', 'SHOW PIPELINE_STATUS', 'FROM sys.pipeline_files'])
      shown.push(await query(cwd, sql));
    expect(JSON.stringify([good, bad, shown])).not.toMatch(secrets);
    const holders = readdirSync(folder.path('.penstock'), { recursive: true }).filter((name) => {
      const path = folder.path('.penstock', name);
      return statSync(path).isFile() && secrets.test(readFileSync(path, 'latin1'));
    });
    expect(holders.filter((name) => !name.startsWith('state/'))).toEqual([]);
    expect(statSync(folder.path('.penstock/state')).mode & 0o077).toBe(0);
  });
});
