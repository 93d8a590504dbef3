// DuckDB writes a blob as text with some bytes as \xNN. These are loops, since a replace holds every match at once.

const BACKSLASH = 0x5c;
const LETTER_X = 0x78;
const HEX = Buffer.from('0123456789ABCDEF');
const IS_PLAIN = Array.from({ length: 256 }, (_, byte) => /(?!["'\\])[ -~]/.test(String.fromCharCode(byte)));

export function blobText(bytes: Uint8Array): string {
  const text = Buffer.allocUnsafe(bytes.length * 4);
  let end = 0;
  for (const byte of bytes) {
    if (IS_PLAIN[byte]) text[end++] = byte;
    else {
      text[end++] = BACKSLASH;
      text[end++] = LETTER_X;
      text[end++] = HEX[byte >> 4];
      text[end++] = HEX[byte & 15];
    }
  }
  return text.toString('latin1', 0, end);
}

export function blobBytes(text: string): Buffer {
  const bytes = Buffer.allocUnsafe(text.length);
  let end = 0;
  for (let at = 0; at < text.length; at++) {
    const isEscape = text.charCodeAt(at) === BACKSLASH;
    bytes[end++] = isEscape ? Number.parseInt(text.slice(at + 2, at + 4), 16) : text.charCodeAt(at);
    if (isEscape) at += 3;
  }
  return bytes.subarray(0, end);
}
