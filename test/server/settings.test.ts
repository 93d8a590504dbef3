import { readFileSync } from 'node:fs';
import { resolve } from 'node:path';
import { expect, test } from 'vitest';
import { loadSettings, SETTING_KEYS } from '../../src/settings/load.ts';
import { Folder } from '../support/folder.ts';

test('a flag overrides the environment, which overrides the file', () => {
  const folder = new Folder();
  const config = folder.write('etc/s.yaml', 'data: ../d\nport: 1\npg_port: 1\nmax_queries: 1');
  const environment = {
    PENSTOCK_CONFIG: config,
    PENSTOCK_PORT: '2',
    PENSTOCK_PG_PORT: '2',
    PENSTOCK_ALLOWED_HOSTS: 'a, b',
  };
  expect(loadSettings({ port: '3', pg: 'false' }, environment)).toMatchObject({
    data: folder.path('d'),
    max_queries: 1,
    pg_port: 2,
    port: 3,
    pg: false,
    allowed_hosts: ['a', 'b'],
    host: '127.0.0.1',
  });
  expect(loadSettings({}, {}).data).toBe(resolve('.penstock'));
});

test.each([
  [
    '\nmemory_budgt: 1GB',
    {},
    {},
    's.yaml, line 2: memory_budgt: There is no such setting. Did you mean memory_budget?',
  ],
  ['port: 1\nmemory_budget: 5', {}, {}, 's.yaml, line 2: memory_budget: This must be a size'],
  ['- port', {}, {}, 's.yaml: This must be a mapping'],
  ['port: 1', {}, { PENSTOCK_PORT: '70000' }, 'PENSTOCK_PORT: This must be <= 65535.'],
  ['', { 'log-level': 'loud' }, {}, '--log-level: This must be one of: debug,'],
  ['', { 'tls-cert': 'a.pem' }, {}, '--tls-cert: This needs tls_key too.'],
  ['host: 0.0.0.0', {}, {}, 's.yaml, line 1: host: Beyond loopback'],
])('a mistake is given with its place: %j %j %j', (text, flags, environment, message) => {
  const config = new Folder().write('s.yaml', text);
  expect(() => loadSettings({ config, ...flags }, environment)).toThrow(message);
});

test('the sample is valid, and the manual has every setting', () => {
  expect(loadSettings({ config: 'config/settings.sample.yaml' }, {}).data).toBe('/var/lib/penstock');
  const manual = readFileSync('docs/daemon.md', 'utf8');
  expect(SETTING_KEYS.filter((key) => !manual.includes(`\`${key}\``))).toEqual([]);
});
