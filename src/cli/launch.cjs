#!/usr/bin/env node
// Starts the bundled command with cached bytecode, which saves about a third of a small load's time.
const { readFileSync, renameSync, writeFileSync } = require('node:fs');
const { join } = require('node:path');
const { cachedDataVersionTag } = require('node:v8');
const { Script } = require('node:vm');

// Bytecode fits one build of Node, with one set of V8's flags, on one kind of processor.
const cacheName = () => join(__dirname, `main-${process.version}-${process.arch}-${cachedDataVersionTag()}.cache`);
const filename = join(__dirname, 'main.cjs');
const cache = cacheName();
let cachedData;
try {
  cachedData = readFileSync(cache);
} catch {
  // There is none yet, or it is another user's.
}
const script = new Script(`(function (require, __filename) {${readFileSync(filename, 'latin1')}\n})`, {
  filename,
  cachedData,
});

// V8 compiles a function when it is first called, so the cache is taken at the end of a load.
function saveCache(code) {
  if (code !== 0 || cacheName() !== cache) return;
  const draft = `${cache}.${process.pid}`;
  try {
    writeFileSync(draft, script.createCachedData());
    renameSync(draft, cache);
  } catch {
    // A read-only installation compiles at each start.
  }
}
if ((!cachedData || script.cachedDataRejected) && process.argv[2] === 'run') process.on('exit', saveCache);
script.runInThisContext()(require, filename);
