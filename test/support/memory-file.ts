/** An open file of these bytes, which notes the ranges that are read of it. */
export function memoryFile(bytes) {
  const reads = [];
  return {
    reads,
    file: { name: 'memory', size: bytes.length, modified: 0, version: String(bytes.length), identity: 'memory' },
    async read(into, position) {
      reads.push([position, into.length]);
      return bytes.copy(into, 0, position);
    },
    isUnchanged: async () => true,
    close: async () => {},
  };
}
