import { readdirSync, readFileSync } from 'node:fs';
import { dirname, join } from 'node:path';
import { fileURLToPath } from 'node:url';
import { expect, test } from 'vitest';

const ROOT = fileURLToPath(new URL('../..', import.meta.url));

/** What each part may import besides itself and src/core. The first prefix that fits a file is its part. */
const MAY_IMPORT = {
  'src/core/': [],
  'src/codecs/': [],
  'src/console/': ['src/server/http/schemas.ts'],
  'operators/': ['src/codecs/'],
  'connectors/': ['src/codecs/'],
  'src/sql/': [],
  'src/state/': [],
  'src/targets/': ['src/state/'],
  'src/registry.ts': ['operators/', 'connectors/'],
  'src/plan/': ['src/sql/', 'src/codecs/', 'src/registry.ts', 'operators/transform/'],
  'src/runtime/': ['src/plan/', 'src/state/', 'src/registry.ts'],
  'src/cluster/': ['src/engine/protocol.ts', 'src/plan/', 'src/sql/', 'src/settings/settings.ts', 'connectors/kafka/'],
  'src/engine/': [
    'src/cluster/',
    'src/targets/',
    'src/registry.ts',
    'src/sql/',
    'src/plan/',
    'src/runtime/',
    'src/state/',
    'connectors/duckdb/',
    'connectors/inline/',
  ],
  'src/settings/': ['config/settings.schema.json', 'src/pipeline-file/'],
  'src/server/': [
    'src/cluster/',
    'src/engine/',
    'src/settings/',
    'src/state/store.ts',
    'src/runtime/worker-pool.ts',
    'connectors/duckdb/warehouse.ts',
    'package.json',
  ],
  'src/library/': [
    'src/engine/',
    'src/server/',
    'src/plan/',
    'src/runtime/',
    'src/sql/',
    'src/state/',
    'src/registry.ts',
    'operators/',
    'connectors/',
  ],
  'src/index.ts': ['src/library/'],
  'src/pipeline-file/': ['src/sql/tokens.ts', 'src/plan/plan.ts', 'src/registry.ts'],
  'src/cli/': [
    'src/cluster/nodes-client.ts',
    'src/server/',
    'src/settings/',
    'src/pipeline-file/translate.ts',
    'src/engine/protocol.ts',
    'src/engine/testing/',
    'src/engine/init/',
    'src/sql/script.ts',
    'package.json',
  ],
};

const files = ['src', 'operators', 'connectors'].flatMap((folder) =>
  readdirSync(join(ROOT, folder), { recursive: true })
    .filter((name) => /\.tsx?$/.test(name))
    .map((name) => join(folder, name)),
);

function importsOf(file) {
  return Array.from(
    readFileSync(join(ROOT, file), 'utf8').matchAll(/(?:from |import\(|import |load\()'([^']+)'/g),
    ([, path]) => (path.startsWith('.') ? join(dirname(file), path) : `npm:${path}`),
  );
}

test('each part imports only from those below it', () => {
  const broken = files.flatMap((file) => {
    const part = Object.keys(MAY_IMPORT).find((prefix) => file.startsWith(prefix));
    const allowed = part ? [part, 'src/core/', 'npm:', ...MAY_IMPORT[part]] : [];
    return importsOf(file)
      .filter((path) => !allowed.some((prefix) => path.startsWith(prefix)))
      .map((path) => `${file} imports ${path}`);
  });
  expect(files.length).toBeGreaterThan(100);
  expect(broken).toEqual([]);
});

test.each([
  ['@duckdb/', 'connectors/duckdb/'],
  ['level', 'src/state/store.ts'],
  ['chevrotain', 'src/sql/'],
  ['kafkajs', 'connectors/kafka/protocol/kafkajs.ts'],
  ['@aws-sdk/', 'connectors/s3/'],
  ['yaml', 'src/pipeline-file/'],
  ['chokidar', 'connectors/filesystem/'],
])('%s is used only in %s', (library, home) => {
  const users = files.filter((file) => importsOf(file).some((path) => path.startsWith(`npm:${library}`)));
  expect(users.length).toBeGreaterThan(0);
  expect(users.filter((file) => !file.startsWith(home))).toEqual([]);
});
