#!/usr/bin/env node
// Starts the bundled command with the bytecode that the build cached for it, which saves about a
// third of a small load's time. Another version of Node refuses the cache, and compiles as usual.
const { existsSync, readFileSync } = require('node:fs');
const { join } = require('node:path');
const { Script } = require('node:vm');

const filename = join(__dirname, 'main.cjs');
const cache = join(__dirname, 'main.cache');
const script = new Script(`(function (require, __filename) {${readFileSync(filename, 'latin1')}\n})`, {
  filename,
  cachedData: existsSync(cache) ? readFileSync(cache) : undefined,
});
module.exports = { script, cache };
script.runInThisContext()(require, filename);
