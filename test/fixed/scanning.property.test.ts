import fc from 'fast-check';
import { expect, test } from 'vitest';
import { binary } from '../../operators/extract/fixed/binary-format.ts';
import { fixed } from '../../operators/extract/fixed/format.ts';
import { concatenate } from '../../src/core/buffers.ts';
import { INTEGER, TEXT } from '../../src/core/column-type.ts';
import { MAX_RECORD_BYTES } from '../../src/core/format.ts';
import { at, scanInPieces, withDefaults } from '../support/scan.ts';

const RUNS = { seed: 4, numRuns: 300 };
const WHOLE = { path: [], type: TEXT };
const cutsIn = (content, points) => points.map((point) => point % (Buffer.byteLength(content) + 1));
const points = fc.array(fc.nat(), { maxLength: 8 });
const scannerOf = (format, options, fields) => format.scanning.createScanner(withDefaults(format, options), fields);

test('lines give the fields that cutting their characters does, wherever the input is cut', async () => {
  const fields = [WHOLE, at(1), at(2, INTEGER), at(3)];
  const characters = fc.array(fc.constantFrom(...'  a1é€😀\t'), { maxLength: 11 });
  const lines = fc.array(fc.tuple(characters, fc.constantFrom('\n', '\r\n', '\r')), { maxLength: 8 });
  const scanners = await Promise.all(
    [0, 1, 2].map((count) => scannerOf(fixed, { widths: [3, 2, 4], num_header_lines: count }, fields)),
  );
  fc.assert(
    fc.property(lines, fc.nat(2), fc.boolean(), fc.boolean(), points, (rows, headerLines, hasMark, isEnded, cuts) => {
      const text = rows
        .map(([line, end], index) => line.join('') + (isEnded || index < rows.length - 1 ? end : ''))
        .join('');
      const expected = text.split(/\r\n|\r|\n/).flatMap((raw, index) => {
        if (index < headerLines || /^ *$/.test(raw)) return [];
        const cut = (from, to) =>
          [...raw]
            .slice(from, to)
            .join('')
            .replace(/^ +| +$/g, '') || null;
        if (cut(9)) return [{ line: index + 1, fault: expect.stringContaining('past the 9 characters'), raw }];
        const number = cut(3, 5);
        return [{ line: index + 1, cells: [raw, cut(0, 3), /^1+$/.test(number) ? Number(number) : number, cut(5, 9)] }];
      });
      const content = (hasMark ? '\ufeff' : '') + text;
      expect(scanInPieces(scanners[headerLines], fields, content, cutsIn(content, cuts))).toEqual(expected);
    }),
    RUNS,
  );
});

test('any bytes give the same lines, wherever they are cut', async () => {
  const fields = [at(1), at(2, INTEGER)];
  const scanner = await scannerOf(fixed, { widths: [2, 2] }, fields);
  const bytes = fc.array(fc.constantFrom(0, 0x0a, 0x0d, 0x20, 0x31, 0x1a, 0xc3, 0xa9, 0xef, 0xbb, 0xbf), {
    maxLength: 30,
  });
  fc.assert(
    fc.property(bytes.map(Buffer.from), points, (content, cuts) => {
      expect(scanInPieces(scanner, fields, content, cutsIn(content, cuts))).toEqual(
        scanInPieces(scanner, fields, content),
      );
    }),
    RUNS,
  );
});

test('binary records are those of the whole input, and a short last one is rejected', async () => {
  const fields = [at(1, INTEGER), at(2, INTEGER)];
  const options = { record_length: 6, widths: [3, 2], field_types: ['int', 'uint'], endianness: 'little' };
  const scanner = await scannerOf(binary, options, fields);
  fc.assert(
    fc.property(fc.uint8Array({ maxLength: 40, size: 'max' }).map(Buffer.from), points, (content, cuts) => {
      const expected = Array.from({ length: Math.ceil(content.length / 6) }, (_, index) => {
        const record = content.subarray(index * 6, index * 6 + 6);
        return record.length === 6
          ? { line: index + 1, cells: [record.readIntLE(0, 3), record.readUInt16LE(3)] }
          : { line: index + 1, fault: expect.stringContaining(`has ${record.length} byte`), raw: record.toString() };
      });
      expect(scanInPieces(scanner, fields, content, cutsIn(content, cuts))).toEqual(expected);
    }),
    RUNS,
  );
});

test.each([
  ['line', fixed, {}],
  ['binary record', binary, { record_length: 4 }],
])('an unfinished %s waits, and more of one that was taken is reported', async (_, format, options) => {
  const scanner = await scannerOf(format, options, []);
  const scan = (text, state, final) => scanner.scan(concatenate([Buffer.from(text)]), state, final);
  expect(scan('abc\nde', undefined, false)).toMatchObject({ consumed: 4, stop: 'pending', records: { count: 1 } });
  const { state, records } = scan('abc\nde', undefined, true);
  expect(records.count).toBe(2);
  expect(scan('', state, true)).toMatchObject({ state, stop: 'end' });
  expect(scan('f\n', state, false).problem.status).toBe('CHANGED');
});

test('an oversized line costs one record', async () => {
  const scanner = await scannerOf(fixed, { widths: [1] }, [at(1)]);
  const content = Buffer.concat([Buffer.alloc(MAX_RECORD_BYTES + 10, 'x'), Buffer.from('\r\nb')]);
  const found = scanInPieces(scanner, [at(1)], content, [MAX_RECORD_BYTES + 5, MAX_RECORD_BYTES + 11]);
  expect(found.map(({ line, fault, cells }) => [line, fault ?? cells])).toEqual([
    [1, 'the record is longer than 64 MiB'],
    [2, ['b']],
  ]);
});

test.each([
  [fixed, { widths: [1, 2] }, ['a12', 'b3\r\n', 'c4\nd'], [0, 0, 2]],
  [binary, { record_length: 3, widths: [1, 2] }, ['a12', 'b3 ', 'c4'], [0, 0, 2]],
])('a message is one record', async (format, options, values, verdicts) => {
  const scanner = await format.messaging.createScanner(withDefaults(format, options), [at(2, INTEGER)]);
  const content = values.join('9');
  const starts = Uint32Array.from(values, (value) => content.indexOf(value));
  const ends = starts.map((start, index) => start + values[index].length);
  const bytes = concatenate([Buffer.from(content)]);
  const records = scanner.scanMessages({ bytes, count: 3, starts, ends, tombstones: new Uint8Array(3) });
  expect([...records.verdicts]).toEqual(verdicts);
  const { data } = records.fields[0].values;
  expect([...new Int32Array(data.buffer, data.byteOffset, 2)]).toEqual([12, 3]);
});
