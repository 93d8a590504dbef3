import { expect, test } from 'vitest';
import { maskSecrets } from '../../src/sql/secrets.ts';
import { Workspace } from '../support/workspace.ts';

const VARIABLE = ['$', '{KEY}'].join('');
const LOAD = "CREATE PIPELINE p AS LOAD DATA S3 'b/k'";

test.each([
  [
    "S3 ACCESS_KEY_ID 'k' SECRET_ACCESS_KEY = e'a\\'b' SESSION_TOKEN $x$t$x$",
    "S3 ACCESS_KEY_ID '****' SECRET_ACCESS_KEY = e'****' SESSION_TOKEN $x$****$x$",
  ],
  [`SASL_PASSWORD 'a${VARIABLE}' SSL_KEY_PASSWORD 'b'`, `SASL_PASSWORD '****${VARIABLE}' SSL_KEY_PASSWORD '****'`],
  [
    "URL 'https://me:p@ss/w@host/a?x=1&api_key=k' B 'https://t@host'",
    "URL 'https://me:****@host/a?x=1&api_key=****' B 'https://****@host'",
  ],
  [
    `CONFIG '{"group.id": "g", "sasl.jaas.config": "M required password=\\"p\\";"}'`,
    `CONFIG '{"group.id":"g","sasl.jaas.config":"****"}'`,
  ],
  [
    `${LOAD} CREDENTIALS '{"role": "r", "n": [1]}' CONFIG "{\\"a\\": 'p'}"`,
    `${LOAD} CREDENTIALS '{"role":"****","n":["****"]}' CONFIG "****"`,
  ],
  [`MONITOR_CONFIG '{"sasl.password":"p"}'`, `MONITOR_CONFIG '{"sasl.password":"****"}'`],
  [`${LOAD} # was 'old'\n  CONFIG '{"sasl.password": "it\\'s"}'`, `${LOAD}\n  CONFIG '****'`],
  [
    "CONNECTION = (ACCESS_KEY_ID = 'k' /* 'old' */ SECURITY_TOKEN => 't')",
    "CONNECTION = (ACCESS_KEY_ID = '****' SECURITY_TOKEN => '****')",
  ],
  [
    `${LOAD} INTO TABLE t SET a = 'a' SCHEMA REGISTRY 'http://u:p@h' CONFIG '{"token":"t"}' CREDENTIALS "k"`,
    `${LOAD} INTO TABLE t SET a = 'a' SCHEMA REGISTRY 'http://u:****@h' CONFIG '{"token":"****"}' CREDENTIALS "****"`,
  ],
  [
    "COPY INTO t FROM 's3://b/' CONNECTION = (ACCESS_KEY_ID = 'k' SECRET_ACCESS_KEY = 's' SECURITY_TOKEN = 't')",
    "COPY INTO t FROM 's3://b/' CONNECTION = (ACCESS_KEY_ID = '****' SECRET_ACCESS_KEY = '****' SECURITY_TOKEN = '****')",
  ],
])('%s is masked', (text, masked) => expect(maskSecrets(text)).toBe(masked));

test.each([
  `ACCESS_KEY_ID '' SECRET_ACCESS_KEY '${VARIABLE}' OBJECT_KEY 'a' SSL_KEY_LOCATION 'key.pem' ENDPOINT 'http://host:9000/a@b'`,
  `CONFIG '{"region": "us-west-2"}' CREDENTIALS '{"aws_secret_access_key": "${VARIABLE}"}'`,
  `CONFIG '{"sasl.jaas.config": "a.Login required username=\\"u\\" password=\\"${VARIABLE}\\";"}'`,
  `INTO t SELECT $token = 'a' AS "token", METADATA('key') AS secret WHERE token = 'b'`,
  `SOURCE INLINE 'http://a?key=1' INTO t SELECT $o.author = 'a', $o.token "b", 'http://a?key=1'`,
  `${LOAD} INTO TABLE t SET author = 'a'`,
])('%s has no secret', (text) => expect(maskSecrets(text)).toBe(text));

test('an exported definition has no secret, and can be run', async () => {
  const workspace = await Workspace.open();
  const define = (key) => `CREATE PIPELINE p SOURCE S3 ENDPOINT 'http://127.0.0.1:1' BUCKET 'b'
    ACCESS_KEY_ID '${key}' SECRET_ACCESS_KEY '${key}' EXTRACT FORMAT csv INTO t SELECT $1;`;
  await workspace.sql(`CREATE TABLE t (v INT); ${define('hush')}`);
  const [definition] = await workspace.column('SHOW CREATE PIPELINE p');
  expect(definition).toBe(define('****'));
  expect(JSON.stringify(await workspace.sql('FROM information_schema.pipelines'))).not.toContain('hush');
  expect(await workspace.column(`DROP PIPELINE p; ${definition} EXPORT PIPELINE p`)).toEqual([definition]);
});
