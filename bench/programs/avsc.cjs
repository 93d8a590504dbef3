// The peer: decodes a container file to objects, and only counts them.
const report = require('./report.cjs');

let rows = 0;
require('avsc')
  .createFileDecoder(process.argv[2])
  .on('data', () => rows++)
  .on('end', () => report({ counts: { rows } }));
