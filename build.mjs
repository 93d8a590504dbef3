// Builds dist/, after installing the dependencies if they are missing. `--types` adds the library's declarations.
import { execFileSync, execSync } from 'node:child_process';
import { chmodSync, copyFileSync, existsSync, lstatSync, mkdtempSync, rmSync, statSync } from 'node:fs';
import { tmpdir } from 'node:os';
import { join } from 'node:path';
import { fileURLToPath } from 'node:url';

process.chdir(fileURLToPath(new URL('.', import.meta.url)));

function needsInstall() {
  if (!existsSync('node_modules/esbuild')) return true;
  // `prepare` is the last step of an install, and a linked folder is another checkout's.
  if (process.env.npm_lifecycle_event === 'prepare' || lstatSync('node_modules').isSymbolicLink()) return false;
  return statSync('node_modules/.package-lock.json').mtimeMs < statSync('package-lock.json').mtimeMs;
}
// npm hands its own flags on to scripts.
if (needsInstall())
  execSync('npm ci --include=dev --no-global --no-dry-run --no-audit --no-fund', { stdio: ['ignore', 2, 2] });

const { bundle, writeModuleEntry } = await import('./packaging/bundle.mjs');
const { writeDeclarations } = await import('./packaging/declarations.mjs');
const { bundleConsole } = await import('./packaging/console.mjs');
const { writeLicences } = await import('./packaging/licences.mjs');
rmSync('dist', { recursive: true, force: true });
const bundled = await Promise.all([
  bundleConsole(),
  bundle({ main: 'src/cli/main.ts', library: 'src/index.ts', 'extract-worker': 'src/runtime/extract-worker.ts' }),
]);
copyFileSync('packaging/cached.cjs', 'dist/cached.cjs');
copyFileSync('src/library/launch.cjs', 'dist/index.cjs');
writeModuleEntry('dist/index.js', './index.cjs');
if (process.argv.includes('--types')) writeDeclarations('dist/types');
writeLicences(bundled.flat(), 'dist/THIRD-PARTY-LICENSES.txt');
copyFileSync('src/cli/launch.cjs', 'dist/penstock.cjs');
chmodSync('dist/penstock.cjs', 0o755);

// Each launcher caches its bytecode at the end of its first load.
for (const load of [
  ['dist/penstock.cjs', 'run', 'examples/weather/weather.sql', '--until-idle', '--data'],
  ['packaging/first-load.cjs'],
]) {
  const data = mkdtempSync(join(tmpdir(), 'penstock-build-'));
  try {
    execFileSync(process.execPath, [...load, data], { stdio: 'pipe', timeout: 120_000 });
  } finally {
    rmSync(data, { recursive: true });
  }
}
