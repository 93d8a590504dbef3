import { compressionOf } from '../codecs/compression.ts';
import { refusalOfHead } from '../codecs/signatures.ts';
import { PenstockError } from '../core/errors.ts';

export { packingOf } from '../codecs/signatures.ts';

const LOOKED_AT_BYTES = 1024;
/** Text may start with the same letters, so these count only among bytes that text does not have. */
const MAGIC = { parquet: 'PAR1', orc: 'ORC', avro: 'Obj\x01' };
const JSON_START = /^\s*(\{\s*["}]|\[\s*[{[\]])/;
const COMMENTS = /^(\s*((\/\/|#)[^\n]*\n|\/\*([^*]|\*(?!\/))*\*\/))+/;

/** The name of the format that starts with these bytes. */
export function formatOfHead(head: Buffer): string {
  const refusal = refusalOfHead(head);
  if (refusal) throw new PenstockError(refusal);
  const start = head.subarray(0, LOOKED_AT_BYTES);
  const text = start.toString();
  const [container] = Object.entries(MAGIC).find(([, magic]) => text.startsWith(magic)) ?? [];
  if (container && start.some((byte) => byte < 9)) return container;
  if (start.includes(0))
    throw new PenstockError(
      'it does not look like delimited text, JSON, Avro, Parquet or ORC. If it is, state FORMAT=…',
    );
  if (!JSON_START.test(text) && JSON_START.test(text.replace(COMMENTS, '')))
    throw new PenstockError(
      'it looks like JSON that starts with a comment, which JSON does not allow. Remove the comment. If it is delimited text, state FORMAT=csv',
    );
  return JSON_START.test(text) ? 'json' : 'csv';
}

/** A file's extension, as `csv` for `a.CSV.gz`, and the whole of it as it is written, as `.CSV.gz`. */
export function extensionOf(name: string): { readonly kind: string; readonly ending: string } {
  const packing = compressionOf(name) ? name.slice(name.lastIndexOf('.')) : '';
  const [own = ''] = /\.\w+$/.exec(name.slice(0, name.length - packing.length)) ?? [];
  return { kind: own.slice(1).toLowerCase(), ending: own + packing };
}
