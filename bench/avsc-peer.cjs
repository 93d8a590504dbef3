// The peer: decodes a container file to objects, and does nothing with them.
require('avsc')
  .createFileDecoder(process.argv[2])
  .on('data', () => {});
