import { concatenate, recycle } from '../../../src/core/buffers.ts';
import type { Decoded, GroupData } from '../../../src/core/container.ts';
import type { Json } from '../../../src/core/json.ts';
import { bufferOf } from '../../../src/core/vector.ts';
import { checkDeltaLengths } from './delta-lengths.ts';
import type { Chunk, JoinedSchema, PreparedDetail, Selection, StoredDetail } from './metadata.ts';
import { pagesOf } from './pages.ts';
import { needsRecoding, recode } from './recode.ts';

function schemaOf({ columns, leaves }: Selection, elements: JoinedSchema['elements']): string {
  return JSON.stringify({
    columns,
    elements,
    leafElements: leaves.map(({ element }) => element),
  } satisfies JoinedSchema);
}

/** Most groups have the columns of the one before. */
let latest: { readonly text: string; readonly selection: Selection; readonly schema: string } | undefined;

function parseSelection(text: string): NonNullable<typeof latest> {
  if (latest?.text === text) return latest;
  const selection = JSON.parse(text) as Selection;
  latest = { text, selection, schema: schemaOf(selection, selection.elements) };
  return latest;
}

/** Checks a row group, and readies it for DuckDB to decode. */
export async function* prepareRowGroup(group: GroupData): AsyncGenerator<Decoded, void> {
  const stored = group.detail as unknown as StoredDetail;
  const { selection, schema } = parseSelection(stored.selection);
  const { columns, leaves, unselected } = selection;
  const count = stored.rows;
  const records = { count, verdicts: new Uint8Array(count), rejections: new Map(), fields: [], unselected };
  if (leaves.length === 0) return yield { records, columns: [] };

  const elements = [...selection.elements];
  const chunks: Chunk[] = [];
  const pieces: Buffer[] = [];
  let at = 0;
  let standsAlone = false;
  for (const [index, leaf] of leaves.entries()) {
    const chunk = stored.chunks[index];
    const bytes = bufferOf(group.bytes).subarray(at, at + chunk.size);
    const { pages, end } = pagesOf(bytes, chunk, leaf.name);
    await checkDeltaLengths(pages, chunk, leaf);
    const element = elements[leaf.element];
    const recoded = needsRecoding(element, pages) ? await recode(pages, chunk, leaf, element) : undefined;
    // Where a list's rows end is in its values, so damage there could run on into the next group.
    standsAlone ||= leaf.maxRepetition > 0 || end < chunk.size;
    at += chunk.size;
    elements[leaf.element] = recoded?.element ?? element;
    chunks.push(recoded ? { ...chunk, codec: 0, size: recoded.bytes.length } : chunk);
    pieces.push(recoded?.bytes ?? bytes);
  }
  const isAsStored = chunks.every((chunk, index) => chunk === stored.chunks[index]);
  const bytes = isAsStored ? group.bytes : concatenate(pieces);
  if (!isAsStored) recycle([group.bytes.buffer]);
  const detail: PreparedDetail = { rows: count, chunks, standsAlone };
  yield {
    records,
    encoded: {
      schema: isAsStored ? schema : schemaOf(selection, elements),
      columns,
      withNulls: leaves.flatMap(({ column }, index) => (chunks[index].mayHaveNull ? [column] : [])),
      bytes,
      detail: detail as unknown as Json,
    },
  };
}
