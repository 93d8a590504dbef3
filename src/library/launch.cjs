const { runInThisContext } = require('node:vm');

// Cached code runs in Node's own context. In a sandbox, such as Jest's, its Map and Array would not be the program's.
module.exports = runInThisContext('Object') === Object ? require('./cached.cjs')('library') : require('./library.cjs');
