import { ebcdicCharacters } from '../../../src/codecs/ebcdic.ts';
import type { Input } from '../columns/input.ts';
import type { BinaryOptions } from './options.ts';

/** For each byte, its code point. These three sets have the same 256 characters. */
export async function codePointsOf({ charset_name: name = 'utf-8' }: BinaryOptions): Promise<Uint8Array | undefined> {
  if (name === 'utf-8') return undefined;
  if (name === 'iso-8859-1') return Uint8Array.from({ length: 256 }, (_, byte) => byte);
  return Buffer.from(await ebcdicCharacters(Number(name.slice('ibm'.length))), 'latin1');
}

/** Fills `output` with the UTF-8 of some bytes. */
export function decode(points: Uint8Array, bytes: Buffer, start: number, end: number, output: Input): Input {
  output.reserve((end - start) * 2);
  const decoded = output.bytes;
  let length = 0;
  for (let at = start; at < end; at++) {
    const point = points[bytes[at]];
    if (point >= 0x80) decoded[length++] = 0xc0 | (point >> 6);
    decoded[length++] = point >= 0x80 ? 0x80 | (point & 0x3f) : point;
  }
  return output.seal(length);
}
