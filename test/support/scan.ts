import { concatenate } from '../../src/core/buffers.ts';
import { BOOLEAN, TEXT } from '../../src/core/column-type.ts';

export const at = (index, type = TEXT) => ({ path: [{ kind: 'index', index }], type });
export const named = (names, type = TEXT) => ({ path: names.split('.').map((name) => ({ kind: 'name', name })), type });
export const presenceOf = ({ path }) => ({ path, type: BOOLEAN, isPresence: true });

export function withDefaults(format, options) {
  const defaults = Object.entries(format.options.properties).map(([name, schema]) => [name, schema.default]);
  return { ...Object.fromEntries(defaults), ...options };
}

function textAt({ data, nulls, heap }, row, encoding = 'utf8') {
  if (nulls?.[row]) return null;
  const slot = Buffer.from(data.buffer, data.byteOffset + row * 16, 16);
  const length = slot.readUInt32LE(0);
  const offset = slot.readUInt32LE(8);
  return Buffer.from(length <= 12 ? slot.subarray(4, 4 + length) : heap.subarray(offset, offset + length)).toString(
    encoding,
  );
}

/** Text, a BLOB in hexadecimal, or for a 32-bit integer field its number or its declined text. */
function cellAt({ values, declined }, { type, isPresence }, row) {
  if (isPresence) return values.nulls?.[row] ? null : true;
  if (type.kind !== 'integer') return textAt(values, row, type.kind === 'blob' ? 'hex' : 'utf8');
  if (values.nulls?.[row]) return declined ? textAt(declined, row) : null;
  return Buffer.from(values.data.buffer, values.data.byteOffset).readInt32LE(row * 4);
}

/** Scans `content` as if it arrived in pieces that end at `cuts`, and gives each record's line and its cells or its fault. */
export function scanInPieces(scanner, fields, content, cuts = []) {
  const bytes = Buffer.from(content);
  const found = [];
  const ends = [...cuts.toSorted((left, right) => left - right), bytes.length];
  let [position, line, state] = [0, 1, undefined];
  for (let piece = 0; piece < ends.length; ) {
    const input = concatenate([bytes.subarray(position, ends[piece])]);
    const result = scanner.scan(input, state, piece === ends.length - 1);
    if (result.problem) return [...found, { problem: result.problem.message }];
    const { count, lines, starts, ends: recordEnds, verdicts, rejections, fields: vectors } = result.records;
    for (let row = 0; row < count; row++) {
      const where = { line: line + lines[row] };
      if (verdicts[row] === 0)
        found.push({ ...where, cells: fields.map((field, index) => cellAt(vectors[index], field, row)) });
      else
        found.push({
          ...where,
          fault: rejections.get(row)?.message ?? 'empty',
          raw: input.toString('utf8', starts[row], recordEnds[row]),
        });
    }
    // The state is stored as JSON between scans.
    [position, line, state] = [
      position + result.consumed,
      line + result.lines,
      result.state && JSON.parse(JSON.stringify(result.state)),
    ];
    if (result.stop !== 'full') piece++;
  }
  return found;
}
