import { recycle } from '../../../src/core/buffers.ts';
import type { Decoded, GroupData } from '../../../src/core/container.ts';
import { UnreadableFile } from '../../../src/core/errors.ts';
import { MAX_RECORD_BYTES, type Rejection, Verdict } from '../../../src/core/format.ts';
import { bufferOf } from '../../../src/core/vector.ts';
import type { Column, Values } from './columns/column.ts';
import { createColumn } from './columns/create-column.ts';
import { StructColumn } from './columns/struct-columns.ts';
import type { ColumnLayout, StripeLayout } from './layout.ts';
import { loadUnpacker } from './streams/chunks.ts';
import { StripeStreams } from './streams/stripe-streams.ts';

const PART_BYTES = 3 * 1024 * 1024;
const MAX_PART_BYTES = 5 * 1024 * 1024;
const MAX_PART_ROWS = 128 * 1024;
const FIRST_GUESS_ROWS = 16 * 1024;

export async function* decodeStripe({ bytes, detail }: GroupData): AsyncGenerator<Decoded, void> {
  const layout = detail as StripeLayout;
  const streams = new StripeStreams(layout, bufferOf(bytes), await loadUnpacker(layout.compression));
  const row = layout.root.kind === 'struct' ? layout.root : { ...layout.root, streams: {}, children: [layout.root] };
  const root = new StructColumn(
    row,
    streams,
    row.children.map((column) => createColumn(column, streams)),
  );
  for (let left = layout.rows, guess = FIRST_GUESS_ROWS; left > 0; ) {
    const { rows, size } = fitRows(root, Math.min(left, guess));
    const columns = root.readMembers(rows);
    left -= rows;
    guess = Math.min(MAX_PART_ROWS, Math.ceil((rows * PART_BYTES) / size));
    if (left === 0) {
      streams.checkAllRead();
      recycle([bytes.buffer]);
    }
    yield partOf(rows, row.children, columns, layout.unselected);
  }
}

/** Measures fewer rows each time, until they make a part. */
function fitRows(root: Column, guess: number): { rows: number; size: number } {
  for (let rows = guess; ; rows = Math.ceil(rows / 2)) {
    const room = rows === 1 ? MAX_RECORD_BYTES : MAX_PART_BYTES;
    const size = root.measure(rows, rows, room);
    if (size <= room) return { rows, size };
    if (rows === 1) throw new UnreadableFile(`a row takes more than ${MAX_RECORD_BYTES / 2 ** 20} MiB`);
  }
}

function partOf(
  count: number,
  layouts: readonly ColumnLayout[],
  columns: readonly Values[],
  unselected: readonly string[],
): Decoded {
  const verdicts = new Uint8Array(count);
  const rejections = new Map<number, Rejection>();
  for (const [index, { faults }] of columns.entries()) {
    for (const [row, fault] of faults) {
      if (verdicts[row] === Verdict.rejected) continue;
      verdicts[row] = Verdict.rejected;
      rejections.set(row, {
        kind: 'value',
        message: `the file's column ${layouts[index].name} has a value that ${fault}`,
      });
    }
  }
  return {
    records: { count, verdicts, rejections, fields: columns.map(({ vector }) => ({ values: vector })), unselected },
    columns: layouts.map(({ name, position }, index) => ({ name, position, type: columns[index].type })),
  };
}
