// Installs this checkout as users do, outside of it, and uses what is installed. `npm run test:package` runs it.
import assert from 'node:assert/strict';
import { execFile } from 'node:child_process';
import { cpSync, existsSync, mkdirSync, mkdtempSync, readdirSync, readFileSync, rmSync, writeFileSync } from 'node:fs';
import { tmpdir } from 'node:os';
import { join } from 'node:path';
import { fileURLToPath, pathToFileURL } from 'node:url';
import { promisify } from 'node:util';
import { codeIn } from './blocks.mjs';

const ROOT = fileURLToPath(new URL('../..', import.meta.url));
const NODES = ['20', '22', '24'];
const QUIET = ['--no-audit', '--no-fund', '--prefer-offline'];
const WEATHER = join(ROOT, 'examples/weather');
const EXPECTED = readFileSync(join(WEATHER, 'landing/2024-01.csv'), 'utf8')
  .split('\n')
  .map((line) => line.split(','))
  .filter((fields) => fields[2] === 'TMAX')
  .map(([station, day, , value]) => ({
    station,
    day: day.replace(/(....)(..)(..)/, '$1-$2-$3'),
    value: Number(value),
  }));

const scratch = mkdtempSync(join(tmpdir(), 'penstock-package-'));
const started = Date.now();
const passed = (what) => console.log(`ok ${what} (${Math.round((Date.now() - started) / 1000)} s)`);
const freshData = () => mkdtempSync(join(scratch, 'data-'));
const rowsIn = (output) =>
  output
    .trim()
    .split('\n')
    .map((line) => JSON.parse(line));

/** Gives what a program prints. */
async function run(cwd, program, ...args) {
  const { stdout } = await promisify(execFile)(program, args, { cwd, timeout: 600_000 }).catch((error) => {
    throw new Error(`${error.message}\n${error.stdout}`);
  });
  return stdout;
}

/** A repository of the files as they are now, so that nothing is built or installed in the checkout. */
async function snapshot() {
  const copy = join(scratch, 'penstock');
  const files = await run(ROOT, 'git', 'ls-files', '-z', '--cached', '--others', '--exclude-standard');
  for (const file of files.split('\0'))
    if (file && file !== 'node_modules' && existsSync(join(ROOT, file))) cpSync(join(ROOT, file), join(copy, file));
  await run(copy, 'git', 'init', '-q');
  await run(copy, 'git', 'add', '.');
  await run(copy, 'git', '-c', 'user.name=check', '-c', 'user.email=check@localhost', 'commit', '-qm', 'Snapshot');
  return copy;
}

async function install(name, ...packages) {
  const project = join(scratch, name);
  mkdirSync(project);
  writeFileSync(join(project, 'package.json'), '{ "private": true }');
  for (const file of ['main-job.cjs', 'consumer.mts']) cpSync(join(ROOT, 'test/package', file), join(project, file));
  await run(project, 'npm', 'install', ...QUIET, ...packages);
  return project;
}

/** `node` runs the command and the library. */
async function runMainJob(project, node, kind) {
  const command = (...args) => run(project, node, 'node_modules/.bin/penstock', ...args);
  const data = freshData();
  await command('run', join(WEATHER, 'weather.sql'), '--until-idle', '--data', data);
  const query = 'SELECT station, day, value FROM readings';
  assert.deepEqual(rowsIn(await command('sql', '--data', data, '--format', 'json', '-e', query)), EXPECTED);
  assert.deepEqual(
    rowsIn(await run(project, node, 'main-job.cjs', freshData(), join(WEATHER, 'landing'), kind)),
    EXPECTED,
  );
}

/** The consumer has no types but the package's and the compiler's own. */
async function compile(project) {
  writeFileSync(join(project, 'docs.mts'), codeIn('docs/library.md', 'ts'));
  writeFileSync(
    join(project, 'required.cts'),
    "import penstock = require('penstock');\npenstock.open().then((db) => db.close());\n",
  );
  const compilerOptions = {
    strict: true,
    exactOptionalPropertyTypes: true,
    skipLibCheck: false,
    noEmit: true,
    types: [],
    target: 'ES2022',
    module: 'NodeNext',
  };
  writeFileSync(join(project, 'tsconfig.json'), JSON.stringify({ compilerOptions }));
  await run(project, join(ROOT, 'node_modules/.bin/tsc'));
}

/** It holds nothing that it does not need. */
function checkContents(project) {
  const folder = join(project, 'node_modules/penstock');
  assert.deepEqual(
    readdirSync(folder)
      .filter((name) => name !== 'node_modules')
      .sort(),
    ['LICENSE', 'README.md', 'config', 'dist', 'package.json'],
  );
  assert.match(readFileSync(join(folder, 'dist/THIRD-PARTY-LICENSES.txt'), 'utf8'), /== chevrotain .*Apache License/s);
  const code = ['main', 'library', 'extract-worker']
    .map((name) => readFileSync(join(folder, `dist/${name}.cjs`), 'utf8'))
    .join('')
    .replaceAll('\\\n', '');
  const { dependencies } = JSON.parse(readFileSync(join(folder, 'package.json'), 'utf8'));
  assert.deepEqual(
    Object.keys(dependencies).filter((name) => !new RegExp(`\\(\\s*"${name}["/]`).test(code)),
    // Only Fastify loads it. Its later versions need Node 22.
    ['light-my-request'],
  );
}

try {
  assert.ok(EXPECTED.length > 0);
  const copy = await snapshot();
  const fromGit = install('from-git', `git+${pathToFileURL(copy)}`);
  const runtimes = install('runtimes', ...NODES.map((major) => `node-${major}@npm:node@${major}`));
  const fromPack = run(copy, 'npm', 'pack', ...QUIET, '--pack-destination', scratch).then((output) =>
    install('from-pack', join(scratch, output.trim().split('\n').at(-1))),
  );
  await Promise.allSettled([fromGit, runtimes, fromPack]);
  for (const [project, how, kind] of [
    [await fromPack, 'npm pack', 'import'],
    [await fromGit, 'a git URL', 'require'],
  ]) {
    checkContents(project);
    await Promise.all([runMainJob(project, process.execPath, kind), compile(project)]);
    passed(`from ${how}: the command, the library by ${kind}, and its types`);
  }
  for (const major of NODES) {
    const node = join(await runtimes, `node_modules/node-${major}/bin/node`);
    const version = (await run(scratch, node, '--version')).trim();
    assert.ok(version.startsWith(`v${major}.`));
    await runMainJob(await fromPack, node, 'import');
    const caches = readdirSync(join(await fromPack, 'node_modules/penstock/dist'));
    for (const bundle of ['main', 'library'])
      assert.ok(
        caches.some((name) => name.startsWith(`${bundle}-${version}-`)),
        `${bundle} has cached its own bytecode`,
      );
    passed(`Node ${version}`);
  }
} finally {
  rmSync(scratch, { recursive: true, force: true });
}
