import type { FileBytes } from '../../../src/core/container.ts';
import { UnreadableFile } from '../../../src/core/errors.ts';
import { Cursor, CutShort, Malformed } from './cursor.ts';

export const SYNC_BYTES = 16;
const MAGIC = Buffer.from('Obj\x01');
const USUAL_BYTES = 16 * 1024;
const MAX_HEADER_BYTES = 16 * 1024 * 1024;

export interface Header {
  readonly schema: string;
  readonly codec: string;
  /** The marker that follows every block. */
  readonly sync: Buffer;
  readonly end: number;
}

export async function readHeader(file: FileBytes): Promise<Header> {
  for (let length = USUAL_BYTES; length <= MAX_HEADER_BYTES; length *= 32) {
    try {
      return parse(await file.read([{ start: 0, length: Math.min(length, file.size) }]));
    } catch (error) {
      if (!(error instanceof Malformed)) throw error;
      if (!(error instanceof CutShort)) throw new UnreadableFile(`the file's header is damaged: ${error.message}`);
      if (length >= file.size) throw new UnreadableFile('the file ends inside its header, so it may be cut short');
    }
  }
  throw new UnreadableFile(`the file's header is longer than ${MAX_HEADER_BYTES / 2 ** 20} MiB`);
}

function parse(bytes: Buffer): Header {
  const cursor = new Cursor(bytes);
  if (!cursor.take(MAGIC.length).equals(MAGIC))
    throw new UnreadableFile('the file is not an Avro object container: it does not start with "Obj" and a byte of 1');
  let schema: string | undefined;
  let codec = 'null';
  cursor.eachItem(false, () => {
    const [key, value] = [cursor.take().toString(), cursor.take()];
    if (key === 'avro.schema') schema = value.toString();
    if (key === 'avro.codec') codec = value.toString();
  });
  const sync = cursor.take(SYNC_BYTES);
  if (schema === undefined) throw new Malformed('it has no schema');
  return { schema, codec, sync, end: cursor.at };
}
