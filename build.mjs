// Builds dist/, after installing the dependencies if they are missing. Bundling the libraries
// written in JavaScript more than halves the time that the command takes to start.
import { execSync } from 'node:child_process';
import { chmodSync, existsSync, rmSync, statSync } from 'node:fs';
import { fileURLToPath } from 'node:url';

process.chdir(fileURLToPath(new URL('.', import.meta.url)));

const installed = 'node_modules/.package-lock.json';
const isCurrent =
  existsSync('node_modules/esbuild') && statSync(installed).mtimeMs >= statSync('package-lock.json').mtimeMs;
if (!isCurrent) execSync('npm ci --include=dev --no-audit --no-fund', { stdio: ['ignore', 2, 2] });

const { build } = await import('esbuild');
rmSync('dist', { recursive: true, force: true });
await build({
  entryPoints: { penstock: 'src/cli/main.ts', 'extract-worker': 'src/runtime/extract-worker.ts' },
  outdir: 'dist',
  chunkNames: 'chunks/[name]-[hash]',
  bundle: true,
  splitting: true,
  format: 'esm',
  platform: 'node',
  target: 'node20.19',
  mainFields: ['module', 'main'],
  // These load native code from their own folders.
  external: ['@duckdb/node-bindings', 'level'],
  // Puts constants in the place of their names, which the scanners' inner loops need.
  minifySyntax: true,
  sourcemap: 'linked',
  banner: {
    js: "import { createRequire as requireFrom } from 'node:module'; const require = requireFrom(import.meta.url);",
  },
  logLevel: 'warning',
});
chmodSync('dist/penstock.js', 0o755);
