import { StringDecoder } from 'node:string_decoder';
import { setImmediate } from 'node:timers/promises';
import { addEncoding, encode, encodingExists, getDecoder } from 'iconv-lite';
import { plainName } from '../core/charset.ts';
import { UnreadableFile } from '../core/errors.ts';
import { type Decoder, RESTART } from './decoder.ts';
import { ebcdicCharacters } from './ebcdic.ts';
import { refusalOfHead } from './signatures.ts';

/** Half of a pair stands for bytes that are no character, since no valid text has one. */
const INVALID = '\ud800';
const HALF_PAIR = /\p{Surrogate}/u;
/** It is in no UTF-8, so the scanner rejects the record that has it. */
const INVALID_BYTE = 0xff;
const STEP_BYTES = 256 * 1024;

const UTF16 = /^(?:utf16|ucs2)(le|be)?$/;
const EBCDIC = /^(?:ibm|cp|ebcdic)0*(37|500|875|1026|1047|114\d)$/;
/** The library has these too, but they keep state from line to line, or are not character sets. */
const UNSUITABLE = /utf7|2022|base64|hex|binary/;
/** As browsers do, it takes these for Windows's larger sets. Their code pages are the sets themselves. */
const EXACT: readonly (readonly [names: RegExp, label: string])[] = [
  [/^(us)?ascii$/, 'cp20127'],
  [/^(iso88591|latin1|l1|(cp|ibm)819)$/, 'cp28591'],
  [/^(iso88599|latin5|l5)$/, 'cp28599'],
];

interface TextDecoding {
  write(bytes: Buffer): string;
  end(): string | undefined;
}

interface Charset {
  /** A line end in it, which is as long as its smallest unit. */
  readonly newline: Buffer;
  createDecoding(): TextDecoding;
}

/** Node's own decoder keeps half a pair as it is, where the others give a U+FFFD that could be the file's own. */
function utf16(isBigEndian: boolean): Charset {
  const createDecoding = (): TextDecoding => {
    const decoder = new StringDecoder('utf16le');
    return {
      write: (bytes) =>
        bytes.length % 2 === 1 ? INVALID : decoder.write(isBigEndian ? Buffer.from(bytes).swap16() : bytes),
      end: () => decoder.end(),
    };
  };
  return { newline: Buffer.from(isBigEndian ? [0, 10] : [10, 0]), createDecoding };
}

async function addEbcdic(page: number): Promise<string> {
  // Mainframes end lines with NL, which the tables give as U+0085.
  addEncoding({ [`ebcdic${page}`]: { type: '_sbcs', chars: (await ebcdicCharacters(page)).replace('\x85', '\n') } });
  return `ebcdic${page}`;
}

/** A character set of whole bytes, unless there is none of this name. */
async function bytewise(name: string): Promise<Charset | undefined> {
  const page = name === 'ebcdic' ? '1047' : EBCDIC.exec(name)?.[1];
  const label = page ? await addEbcdic(Number(page)) : (EXACT.find(([names]) => names.test(name))?.[1] ?? name);
  if (UNSUITABLE.test(label) || !encodingExists(label)) return undefined;
  const newline = encode('\n', label);
  return newline.length === 1
    ? { newline, createDecoding: () => getDecoder(label, { defaultCharUnicode: INVALID }) }
    : undefined;
}

export async function isCharset(name: string): Promise<boolean> {
  return UTF16.test(plainName(name)) || (await bytewise(plainName(name))) !== undefined;
}

async function charsetOf(name: string, head: Buffer): Promise<Charset> {
  const wide = UTF16.exec(plainName(name));
  const mark = head.toString('hex', 0, 3);
  const order = mark.startsWith('fffe') ? 'le' : mark.startsWith('feff') ? 'be' : undefined;
  if (mark === 'efbbbf') throw new UnreadableFile(`the file is marked as UTF-8, and CHARSET_NAME is '${name}'`);
  if (wide && order && order !== (wide[1] ?? order))
    throw new UnreadableFile(`the file is marked as UTF-16${order.toUpperCase()}, and CHARSET_NAME is '${name}'`);
  const refusal = wide && order ? undefined : refusalOfHead(head);
  if (refusal) throw new UnreadableFile(refusal);
  if (!wide) return (await bytewise(plainName(name))) as Charset;
  if (!order && !wide[1] && head.length > 0)
    throw new UnreadableFile("the file has no byte order mark; state CHARSET_NAME 'UTF-16LE' or 'UTF-16BE'");
  return utf16((order ?? wide[1]) === 'be');
}

function utf8Of(text: string): Buffer {
  if ((text as string & { isWellFormed(): boolean }).isWellFormed()) return Buffer.from(text);
  const bytes = Buffer.allocUnsafe(Buffer.byteLength(text));
  let at = 0;
  for (const run of text.split(HALF_PAIR)) {
    at += bytes.write(run, at);
    bytes[at++] = INVALID_BYTE;
  }
  return bytes.subarray(0, at - 1);
}

/** Turns a file into UTF-8. `head` is its first bytes. */
export async function loadTranscoder(name: string, head: Buffer): Promise<Decoder> {
  const { newline, createDecoding } = await charsetOf(name, head);
  const unit = newline.length;
  return async function* (input) {
    const decoding = createDecoding();
    for (; input.remaining > 0; await setImmediate()) {
      const bytes = (await input.peek(unit)).subarray(0, STEP_BYTES);
      const last = bytes.lastIndexOf(newline);
      const endsLine = last >= 0 && last % unit === 0;
      const length = endsLine ? last + unit : bytes.length - (bytes.length % unit) || bytes.length;
      const text = decoding.write(bytes.subarray(0, length));
      input.skip(length);
      yield utf8Of(text);
      if (endsLine && text.endsWith('\n')) yield RESTART;
    }
    yield utf8Of(decoding.end() ?? '');
  };
}
