import { parse } from 'csv-parse/sync';
import fc from 'fast-check';
import { expect, test } from 'vitest';
import { delimited } from '../../operators/extract/delimited/format.ts';
import { INTEGER } from '../../src/core/column-type.ts';
import { at, scanInPieces, withDefaults } from '../support/scan.ts';

const SEED = 20_240_101;
const fields = [at(1), at(2), at(3)];
const pieces = [
  'a',
  'bc',
  '7',
  '-12',
  ' ',
  ',',
  ';',
  '|',
  '||',
  '"',
  '""',
  '\n',
  '\r\n',
  '\r',
  '\t',
  'é',
  '日本',
  '🙂',
  '¦',
  'a long run of plain text',
];
const text = fc.array(fc.constantFrom(...pieces), { maxLength: 4 }).map((parts) => parts.join(''));
const cutsOf = (content, numbers) => numbers.map((number) => number % (Buffer.byteLength(content) + 1));

const files = fc.record({
  delimiter: fc.constantFrom(',', ';', '\t', '|', '||', '¦', '<->'),
  terminator: fc.constantFrom(undefined, undefined, '~~\n'),
  mark: fc.constantFrom('', '\ufeff'),
  isEnded: fc.boolean(),
  rows: fc.array(
    fc.record({
      cells: fc.array(fc.tuple(text, fc.boolean()), { minLength: 3, maxLength: 5 }),
      end: fc.constantFrom('\n', '\r\n', '\r'),
    }),
    { minLength: 1, maxLength: 8 },
  ),
});

function write({ delimiter, terminator, mark, isEnded, rows }) {
  const cell = ([value, isQuoted]) =>
    isQuoted || /["\r\n]/.test(value) || value.includes(delimiter[0]) ? `"${value.replaceAll('"', '""')}"` : value;
  return (
    mark +
    rows
      .map(
        ({ cells, end }, index) =>
          cells.map(cell).join(delimiter) + (isEnded || index < rows.length - 1 ? (terminator ?? end) : ''),
      )
      .join('')
  );
}

test('agrees with csv-parse wherever the input is cut', async () => {
  const property = fc.asyncProperty(files, fc.array(fc.nat(), { maxLength: 6 }), async (file, numbers) => {
    const content = write(file);
    const expected = parse(content, {
      bom: true,
      delimiter: file.delimiter,
      record_delimiter: file.terminator ?? ['\r\n', '\n', '\r'],
      relax_column_count: true,
      cast: (value, { quoting }) => (value === '' && !quoting ? null : value),
    }).map((row) => row.slice(0, 3));
    const options = withDefaults(delimited, {
      field_delimiter: file.delimiter,
      record_delimiter: file.terminator,
      skip_empty_rows: false,
    });
    const found = scanInPieces(
      await delimited.scanning.createScanner(options, fields),
      fields,
      content,
      cutsOf(content, numbers),
    );
    expect(found.map(({ cells }) => cells)).toEqual(expected);
  });
  await fc.assert(property, { seed: SEED, numRuns: 3000 });
});

test('gives the same records, lines and faults for any bytes, wherever they are cut', async () => {
  const mixed = [at(1), at(2, INTEGER)];
  const scanner = await delimited.scanning.createScanner(withDefaults(delimited, { field_delimiter: ',' }), mixed);
  const noise = fc
    .array(fc.constantFrom(...pieces, ',', ',', '\n', '\n'), { maxLength: 40 })
    .map((parts) => parts.join(''));
  const property = fc.property(noise, fc.array(fc.nat(), { minLength: 1, maxLength: 6 }), (content, numbers) => {
    expect(scanInPieces(scanner, mixed, content, cutsOf(content, numbers))).toEqual(
      scanInPieces(scanner, mixed, content),
    );
  });
  fc.assert(property, { seed: SEED, numRuns: 5000 });
});

test('the quick readers of bare and quoted fields agree with the general one', async () => {
  const mixed = [at(1, INTEGER), at(3), at(4, INTEGER)];
  // A null string turns the quick readers off.
  const [quick, general] = await Promise.all(
    [undefined, ['never there']].map((null_strings) =>
      delimited.scanning.createScanner(withDefaults(delimited, { field_delimiter: ',', null_strings }), mixed),
    ),
  );
  const cell = fc
    .oneof(text, fc.integer({ min: -9, max: 99 }).map(String))
    .chain((value) => fc.constantFrom(value, `"${value}"`));
  const property = fc.property(fc.array(fc.array(cell, { minLength: 3, maxLength: 5 })), (rows) => {
    const content = rows.join('\n');
    expect(scanInPieces(quick, mixed, content)).toEqual(scanInPieces(general, mixed, content));
  });
  fc.assert(property, { seed: SEED, numRuns: 2000 });
});

test('P2: a quoted line break is one row, with the input cut at every byte', async () => {
  const content = '1,"two\r\n""lines""",x\r\n2,y,z\r\n';
  const scanner = await delimited.scanning.createScanner(withDefaults(delimited, {}), fields);
  for (let cut = 0; cut <= content.length; cut++) {
    expect(scanInPieces(scanner, fields, content, [cut])).toEqual([
      { line: 1, cells: ['1', 'two\r\n"lines"', 'x'] },
      { line: 3, cells: ['2', 'y', 'z'] },
    ]);
  }
});

test('a few fields of many are read as they are when all are selected', async () => {
  const noise = fc
    .array(fc.constantFrom(...pieces, '\\', '-', '\x0e', ...Array(16).fill('#')), { maxLength: 80 })
    .map((parts) => parts.join(''));
  const all = Array.from({ length: 12 }, (_, index) => at(index + 1));
  const dialects = [{}, { field_delimiter: '\t' }, { escape_char: '\\', escape_sequences: true }, { num_fields: 14 }];
  for (const dialect of dialects) {
    const options = withDefaults(delimited, { field_delimiter: ',', missing_fields_as_null: true, ...dialect });
    const few = [all[4], all[11]];
    const [ofAll, ofFew] = await Promise.all([all, few].map((each) => delimited.scanning.createScanner(options, each)));
    const property = fc.property(noise, (marked) => {
      const content = marked.replaceAll('#', options.field_delimiter);
      const expected = scanInPieces(ofAll, all, content).map((record) =>
        record.cells ? { ...record, cells: [record.cells[4], record.cells[11]] } : record,
      );
      expect(scanInPieces(ofFew, few, content)).toEqual(expected);
    });
    fc.assert(property, { seed: SEED, numRuns: 1000, examples: [['1#2#3#4#5#6#7#8#9#10#11#12#13#14\n'.repeat(2)]] });
  }
});
