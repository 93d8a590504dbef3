const PACKED: readonly (readonly [method: string, start: RegExp])[] = [
  ['gzip', /^1f8b/],
  ['zstd', /^(28b52ffd|5.2a4d18)/],
  ['bzip2', /^425a683[1-9]314159265359/],
];
const UNSUPPORTED = /^(504b0304|fd377a585a00|04224d18)/;

/** How many of a file's first bytes say what it is. */
export const SIGNATURE_BYTES = 10;

/** The compression that a file's first bytes show, if any. */
export function packingOf(bytes: Buffer): string | undefined {
  const head = bytes.toString('hex', 0, SIGNATURE_BYTES);
  return PACKED.find(([, start]) => start.test(head))?.[0];
}

/** Says what a file is, where its first bytes show that it is not text in a character set of single bytes or UTF-8. */
export function refusalOfHead(bytes: Buffer): string | undefined {
  const head = bytes.toString('hex', 0, SIGNATURE_BYTES);
  if (/^(fffe|feff)/.test(head)) return "the file is UTF-16; state CHARSET_NAME 'UTF-16'";
  if (UNSUPPORTED.test(head)) return 'the file is compressed with zip, xz or lz4; unpack it first';
  const method = packingOf(bytes);
  return (
    method && `the file is compressed; state COMPRESSION_METHOD '${method}' after SOURCE, or give it that extension`
  );
}
