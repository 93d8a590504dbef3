import { type Compression, compressionOf } from '../../src/codecs/compression.ts';
import { foreignCharset, plainName } from '../../src/core/charset.ts';
import { UnreadableFile } from '../../src/core/errors.ts';
import type { MarkOrigin } from './mark.ts';
import type { ReadContext } from './opening.ts';
import type { FileVersion } from './store.ts';

const UNSUPPORTED = /\.(xz|zip)$/i;

/** What lies between a file's bytes and the bytes that are scanned. */
export interface Coding {
  readonly compression: Compression | undefined;
  readonly charset: string | undefined;
  /** As marks have it: `gzip/`, `/latin1`, or both. */
  readonly label: string;
}

/** Gives undefined for a file that is scanned as it is. */
export function codingOf(file: FileVersion, mark: MarkOrigin | undefined, context: ReadContext): Coding | undefined {
  const { format, options } = context.reading;
  const compression = compressionFor(file, mark, context.compression);
  const charset = foreignCharset(format, options);
  if (!compression && !charset) return undefined;
  return { compression, charset, label: `${compression ?? ''}/${plainName(charset ?? '')}` };
}

function compressionFor(
  { name, identity }: FileVersion,
  mark: MarkOrigin | undefined,
  method: ReadContext['compression'] = 'auto',
): Compression | undefined {
  if (method !== 'auto') return method === 'none' ? undefined : method;
  // A file that is renamed, as to `a.gz.done`, is still what it was.
  if (mark && identity !== undefined && identity === mark.identity)
    return (mark.coding?.split('/')[0] || undefined) as Compression | undefined;
  const unsupported = UNSUPPORTED.exec(name)?.[1].toLowerCase();
  if (unsupported) throw new UnreadableFile(`${unsupported} is not read; unpack the file first, or use gzip or zstd`);
  return compressionOf(name);
}
