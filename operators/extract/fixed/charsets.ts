import type { Input } from '../columns/input.ts';
import type { BinaryOptions } from './options.ts';

const IBM037 = Buffer.from(
  [
    '000102039c09867f978d8e0b0c0d0e0f101112139d8508871819928f1c1d1e1f',
    '80818283840a171b88898a8b8c050607909116939495960498999a9b14159e1a',
    '20a0e2e4e0e1e3e5e7f1a22e3c282b7c26e9eaebe8edeeefecdf21242a293bac',
    '2d2fc2c4c0c1c3c5c7d1a62c255f3e3ff8c9cacbc8cdcecfcc603a2340273d22',
    'd8616263646566676869abbbf0fdfeb1b06a6b6c6d6e6f707172aabae6b8c6a4',
    'b57e737475767778797aa1bfd0dddeae5ea3a5b7a9a7b6bcbdbe5b5dafa8b4d7',
    '7b414243444546474849adf4f6f2f3f57d4a4b4c4d4e4f505152b9fbfcf9faff',
    '5cf7535455565758595ab2d4d6d2d3d530313233343536373839b3dbdcd9da9f',
  ].join(''),
  'hex',
);
const IBM1047_CHANGES: Readonly<Record<number, number>> = {
  95: 0x5e,
  173: 0x5b,
  176: 0xac,
  186: 0xdd,
  187: 0xa8,
  189: 0x5d,
};

/** For each byte, its code point. These three sets have the same 256 characters. */
export const CODE_POINTS: Readonly<Record<NonNullable<BinaryOptions['charset_name']>, Uint8Array | undefined>> = {
  'utf-8': undefined,
  'iso-8859-1': IBM037.map((_, byte) => byte),
  ibm037: IBM037,
  ibm1047: IBM037.map((point, byte) => IBM1047_CHANGES[byte] ?? point),
};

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
