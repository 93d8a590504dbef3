import { loadDecompressor } from '../../src/codecs/compression.ts';
import type { Decoder } from '../../src/codecs/decoder.ts';
import { SIGNATURE_BYTES } from '../../src/codecs/signatures.ts';
import { UnreadableFile } from '../../src/core/errors.ts';
import { checkBytes, isVouchedFor, rest } from './checking.ts';
import type { Coding } from './coding.ts';
import { DecodedFile, type Restart } from './decoded-file.ts';
import type { Entry } from './file-ledger.ts';
import type { Finding, Subject } from './opening.ts';
import { beginSlices } from './slices.ts';
import type { Snapshot } from './snapshot.ts';
import type { FileVersion, OpenFile } from './store.ts';

/** Smaller content is decoded again in less time than it is worth remembering anything of it for. */
const REMEMBERED_BYTES = 256 * 1024;

/** Where decoding could start, in each layer, when a file was last read. It spares a growing file a pass over all of it. */
interface Memory {
  readonly file: FileVersion;
  readonly restarts: readonly (readonly Restart[])[];
}

const memories = new WeakMap<Entry, Memory>();

/** Unpacks and transcodes a file, checks its content against the mark, and gives a pass over the rest. */
export async function examineLayers(snapshot: Snapshot, coding: Coding, subject: Subject): Promise<Finding> {
  const { entry } = subject;
  const { file } = snapshot;
  const memory = memories.get(entry);
  memories.delete(entry);
  const isSame = memory?.file.version === file.version;
  const hasGrown = memory && file.identity === memory.file.identity && file.size > memory.file.size;
  if (memory && (isSame || (hasGrown && Date.now() < (entry.trustedUntil ?? 0)))) {
    // Only a pass from the start can tell a file that was rewritten from one that is damaged.
    const finding = await examine(snapshot, coding, subject, memory).catch((error: unknown) => {
      if (!(error instanceof UnreadableFile)) throw error;
    });
    if (finding?.kind === 'readable') return finding;
  }
  return examine(snapshot, coding, subject, undefined);
}

async function examine(
  snapshot: Snapshot,
  { compression, charset, label }: Coding,
  subject: Subject,
  memory: Memory | undefined,
): Promise<Finding> {
  const { entry, place, context } = subject;
  const { file } = snapshot;
  const started = Date.now();
  const layers: DecodedFile[] = [];
  const top = (): OpenFile => layers.at(-1) ?? snapshot;
  const add = (decoder: Decoder): Promise<void> => {
    const layer = new DecodedFile(top(), decoder, memory?.restarts[layers.length] ?? [], context);
    layers.push(layer);
    return layer.survey();
  };
  const close = async (): Promise<void> => {
    for (const layer of layers.toReversed()) await layer.close();
  };
  let finding: Finding | undefined;
  try {
    if (compression) await add(await loadDecompressor(compression));
    if (charset) {
      const { loadTranscoder } = await import('../../src/codecs/charsets.ts');
      const head = Buffer.alloc(SIGNATURE_BYTES);
      await add(await loadTranscoder(charset, head.subarray(0, await top().read(head, 0))));
    }
    const content = top();
    const depth = isVouchedFor(file, subject, label) ? 'none' : memory ? 'ends' : 'all';
    finding =
      (await checkBytes(content, subject, depth, started)) ?? (await beginSlices(content, place.position, context));
    if (finding.kind !== 'readable') return finding;
    if (file.identity !== undefined && content.file.size > REMEMBERED_BYTES)
      memories.set(entry, { file, restarts: layers.map(({ restarts }) => restarts) });
    if (place.position > 0 && layers.some(({ restarts }) => restarts.length === 0)) rest(entry, started);
    const { isBrief, emit } = finding.pass;
    const marking = { coding: label, scale: [content.file.size, file.size] } as const;
    return { kind: 'readable', pass: { isBrief, marking, emit: (read) => emit(read).finally(close), discard: close } };
  } finally {
    if (finding?.kind !== 'readable') await close();
  }
}
