// Runs a bundle with cached bytecode, which saves about a third of a small load's time.
const { subscribe } = require('node:diagnostics_channel');
const { readFileSync, renameSync, writeFileSync } = require('node:fs');
const { join } = require('node:path');
const { cachedDataVersionTag } = require('node:v8');
const { Script } = require('node:vm');

/** Gives what the bundle of this name exports. */
module.exports = (name) => {
  // Bytecode fits one build of Node, with one set of V8's flags, on one kind of processor.
  const cacheName = () => join(__dirname, `${name}-${process.version}-${process.arch}-${cachedDataVersionTag()}.cache`);
  const filename = join(__dirname, `${name}.cjs`);
  const cache = cacheName();
  let cachedData;
  try {
    cachedData = readFileSync(cache);
  } catch {
    // There is none yet, or it is another user's.
  }
  const script = new Script(`(function (require, module, __filename) {${readFileSync(filename, 'latin1')}\n})`, {
    filename,
    cachedData,
  });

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
  // V8 compiles a function when it is first called, so the cache is taken at the end of a process that has loaded rows.
  if (!cachedData || script.cachedDataRejected)
    subscribe('penstock:commit', () => process.off('exit', saveCache).on('exit', saveCache));
  const bundle = { exports: {} };
  script.runInThisContext()(require, bundle, filename);
  return bundle.exports;
};
