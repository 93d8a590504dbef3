// Builds dist/, after installing the dependencies if they are missing.
import { execFileSync, execSync } from 'node:child_process';
import { chmodSync, copyFileSync, existsSync, mkdtempSync, rmSync, statSync } from 'node:fs';
import { tmpdir } from 'node:os';
import { join } from 'node:path';
import { fileURLToPath } from 'node:url';

process.chdir(fileURLToPath(new URL('.', import.meta.url)));

const installed = 'node_modules/.package-lock.json';
const isCurrent =
  existsSync('node_modules/esbuild') && statSync(installed).mtimeMs >= statSync('package-lock.json').mtimeMs;
if (!isCurrent) execSync('npm ci --include=dev --no-audit --no-fund', { stdio: ['ignore', 2, 2] });

const { build } = await import('esbuild');
rmSync('dist', { recursive: true, force: true });
await build({
  entryPoints: { main: 'src/cli/main.ts', 'extract-worker': 'src/runtime/extract-worker.ts' },
  outdir: 'dist',
  outExtension: { '.js': '.cjs' },
  bundle: true,
  format: 'cjs',
  platform: 'node',
  target: 'node20.19',
  mainFields: ['module', 'main'],
  external: [
    // These load native code or WebAssembly from their own folders.
    ...['@duckdb/node-bindings', '@node-rs/crc32', 'snappy', 'lz4-napi', '@bokuweb/zstd-wasm'],
    // Most runs never use these, and should not have to read them.
    ...[
      'kafkajs',
      'avsc',
      '@aws-sdk/client-s3',
      'zstddec',
      'seek-bzip',
      'iconv-lite',
      'codepage',
      'yaml',
      '@jmespath-community/jmespath',
      'pg',
      'pg-copy-streams',
    ],
  ],
  plugins: [
    {
      // All of LevelDB's JavaScript is bundled, but for the file that finds its native code.
      name: 'classic-level',
      setup: ({ onResolve }) =>
        onResolve({ filter: /^\.\/binding$/ }, ({ importer }) =>
          importer.includes('classic-level') ? { path: 'classic-level/binding.js', external: true } : undefined,
        ),
    },
  ],
  supported: { 'dynamic-import': false },
  define: { 'import.meta.url': '__filename' },
  // Puts constants in the place of their names, which the scanners' inner loops need.
  minifySyntax: true,
  minifyWhitespace: true,
  lineLimit: 200,
  // The launcher reads the bundle as ASCII.
  legalComments: 'external',
  logLevel: 'warning',
});
copyFileSync('src/cli/launch.cjs', 'dist/penstock.cjs');
chmodSync('dist/penstock.cjs', 0o755);

// V8 compiles a function when it is first called, so the cache is taken at the end of a real load.
const data = mkdtempSync(join(tmpdir(), 'penstock-build-'));
const training = `process.argv = ['', '', ...process.argv.slice(1)];
  const { script, cache } = require('./dist/penstock.cjs');
  process.on('exit', () => require('node:fs').writeFileSync(cache, script.createCachedData()));`;
try {
  execFileSync(
    process.execPath,
    ['-e', training, 'run', 'examples/weather/weather.sql', '--until-idle', '--data', data],
    { stdio: 'pipe', timeout: 120_000 },
  );
} finally {
  rmSync(data, { recursive: true });
}
