import { concatenate, recycle } from '../../../src/core/buffers.ts';
import type { Decoded, GroupData } from '../../../src/core/container.ts';
import type { Json } from '../../../src/core/json.ts';
import { bufferOf } from '../../../src/core/vector.ts';
import { checkDeltaLengths } from './delta-lengths.ts';
import type { Chunk, GroupDetail } from './metadata.ts';
import { pagesOf } from './pages.ts';
import { needsRecoding, recode } from './recode.ts';

/** Checks a row group, and readies it for DuckDB to decode. */
export async function* prepareRowGroup(group: GroupData): AsyncGenerator<Decoded, void> {
  const stored = group.detail as unknown as GroupDetail;
  const { rows: count, columns, leaves, unselected } = stored;
  const records = { count, verdicts: new Uint8Array(count), rejections: new Map(), fields: [], unselected };
  if (leaves.length === 0) return yield { records, columns: [] };

  const elements = [...stored.elements];
  const chunks: Chunk[] = [];
  const pieces: Buffer[] = [];
  let at = 0;
  for (const [index, leaf] of leaves.entries()) {
    const chunk = stored.chunks[index];
    const bytes = bufferOf(group.bytes).subarray(at, at + chunk.size);
    const pages = pagesOf(bytes, chunk, leaf.name);
    await checkDeltaLengths(pages, chunk, leaf);
    const element = elements[leaf.element];
    const recoded = needsRecoding(element, pages) ? await recode(pages, chunk, leaf, element) : undefined;
    at += chunk.size;
    elements[leaf.element] = recoded?.element ?? element;
    chunks.push(recoded ? { ...chunk, codec: 0, size: recoded.bytes.length } : chunk);
    pieces.push(recoded?.bytes ?? bytes);
  }
  const isAsStored = chunks.every((chunk, index) => chunk === stored.chunks[index]);
  const bytes = isAsStored ? group.bytes : concatenate(pieces);
  if (!isAsStored) recycle([group.bytes.buffer]);
  const detail: GroupDetail = { ...stored, elements, chunks };
  yield {
    records,
    encoded: {
      schema: JSON.stringify([columns, elements]),
      columns,
      withNulls: leaves.flatMap(({ column }, index) => (chunks[index].mayHaveNull ? [column] : [])),
      bytes,
      detail: detail as unknown as Json,
    },
  };
}
