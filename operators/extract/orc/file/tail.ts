import type { FileBytes } from '../../../../src/core/container.ts';
import { UnreadableFile } from '../../../../src/core/errors.ts';
import { damaged } from '../damaged.ts';
import { CODECS, type Compression } from '../layout.ts';
import { Chunks, loadUnpacker, type Unpacker } from '../streams/chunks.ts';
import { Message } from './message.ts';

const MAGIC = 'ORC';
/** Enough for the footer of most files, which then take one read. */
const FIRST_READ_BYTES = 64 * 1024;
const MAX_FOOTER_BYTES = 64 * 1024 * 1024;
const DEFAULT_CHUNK_BYTES = 256 * 1024;
/** A chunk's header has 23 bits for its length. */
const MAX_CHUNK_BYTES = 2 ** 23;

const PostScript = { footerLength: 1, compression: 2, chunkBytes: 3, version: 4, metadataLength: 5, magic: 8000 };
export const Footer = {
  contentLength: 2,
  stripes: 3,
  types: 4,
  rows: 6,
  statistics: 7,
  writer: 9,
  encryption: 10,
  calendar: 11,
};

export interface Tail {
  readonly footer: Message;
  readonly compression: Compression;
  readonly unpacker: Unpacker;
  /** No stripe reaches past this. */
  readonly bodyEnd: number;
}

export async function readTail(file: FileBytes): Promise<Tail> {
  const lastStart = Math.max(0, file.size - FIRST_READ_BYTES);
  const last = await file.read([{ start: lastStart, length: file.size - lastStart }]);
  const scriptStart = last.length - 1 - last[last.length - 1];
  const script = scriptStart < 0 ? undefined : parsePostScript(last.subarray(scriptStart, -1));
  if (!script?.has(PostScript.footerLength) || script.text(PostScript.magic) !== MAGIC) {
    if (!(await hasMagicAt(file, 0))) throw new UnreadableFile('the file is not ORC');
    // Hive 0.11 wrote the magic only at the start.
    if (!script?.has(PostScript.footerLength) || script.has(PostScript.magic)) {
      throw new UnreadableFile('the ORC file has no footer: it is cut short, or is still being written');
    }
  }
  const version = script.numbers(PostScript.version);
  if (version[0] > 0)
    throw new UnreadableFile(`ORC version ${version.join('.')} is not supported: only 0.11 and 0.12 are`);

  const compression = compressionOf(script);
  const unpacker = await loadUnpacker(compression);
  const length = script.number(PostScript.footerLength);
  const start = lastStart + scriptStart - length;
  const bodyEnd = start - script.number(PostScript.metadataLength);
  if (bodyEnd < MAGIC.length) throw damaged('its footer is longer than the file');
  const footer =
    start >= lastStart
      ? unpackFooter(last.subarray(start - lastStart, scriptStart), unpacker, 'its footer')
      : await readFooter(file, start, length, unpacker, 'its footer');
  if (footer.has(Footer.contentLength)) await refuseJoined(file, bodyEnd - footer.number(Footer.contentLength));
  return { footer, compression, unpacker, bodyEnd };
}

/** The footer of the file or of a stripe. */
export async function readFooter(
  file: FileBytes,
  start: number,
  length: number,
  unpacker: Unpacker,
  what: string,
): Promise<Message> {
  checkFooterSize(length, what);
  return unpackFooter(await file.read([{ start, length }]), unpacker, what);
}

function unpackFooter(packed: Buffer, unpacker: Unpacker, what: string): Message {
  const bytes = new Chunks(packed, unpacker).readAll((length) => checkFooterSize(length, what));
  return new Message(bytes, what);
}

function checkFooterSize(length: number, what: string): void {
  if (length > MAX_FOOTER_BYTES) throw damaged(`${what} takes more than ${MAX_FOOTER_BYTES / 2 ** 20} MiB`);
}

function parsePostScript(bytes: Uint8Array): Message | undefined {
  try {
    return new Message(bytes, 'its postscript');
  } catch {
    return undefined;
  }
}

function compressionOf(script: Message): Compression {
  const number = script.number(PostScript.compression);
  const codec = CODECS[number];
  if (!codec) throw new UnreadableFile(`the ORC file is compressed with an unknown codec, number ${number}`);
  const chunkBytes = script.number(PostScript.chunkBytes) || DEFAULT_CHUNK_BYTES;
  return { codec, chunkBytes: Math.min(chunkBytes, MAX_CHUNK_BYTES) };
}

async function hasMagicAt(file: FileBytes, start: number): Promise<boolean> {
  if (start + MAGIC.length > file.size) return false;
  return (await file.read([{ start, length: MAGIC.length }])).toString('latin1') === MAGIC;
}

/**
 * Of files that are joined end to end, the last one's footer would be applied to the first one's stripes.
 * `excess` is the part of the body that the footer does not count, which for some writers has the magic.
 */
async function refuseJoined(file: FileBytes, excess: number): Promise<void> {
  if (excess <= MAGIC.length) return;
  if ((await hasMagicAt(file, excess)) || (await hasMagicAt(file, excess - MAGIC.length))) {
    throw damaged('it is several files joined end to end');
  }
}
