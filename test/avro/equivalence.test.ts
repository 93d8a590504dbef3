import fc from 'fast-check';
import { expect, test } from 'vitest';
import { RecordReader } from '../../operators/extract/avro/record-reader.ts';
import { JsonScanner } from '../../operators/extract/json/scanner.ts';
import { CASES } from './arbitraries.ts';
import { messagesOf, OPTIONS, readFile, readMessages, rowsOf } from './read.ts';
import { containerOf, typeOf } from './write.ts';

/** With no compiled reader. */
function readGenerally(schema, datums, fields) {
  const reader = new RecordReader(OPTIONS, fields);
  const writer = { ...reader.writerOf([JSON.stringify(schema)]), readQuickly: () => -1 };
  const { bytes, starts, ends } = messagesOf(datums);
  reader.open(bytes);
  for (const [row, start] of starts.entries()) reader.add(start, reader.read(writer, start, ends[row]));
  return rowsOf(reader.table.pack(), fields);
}

/** A compiled reader takes a few numbers whose text is left to SQL. This is what SQL makes of it, if it is whole. */
function unscaledOf(text, { scale = 0 }) {
  const [, whole, fraction = '', exponent = 0] = /^(-?\d+)(?:[.,](\d+))?(?:e(.*))?$/.exec(text);
  return BigInt(whole + fraction) * 10n ** BigInt(scale + Number(exponent) - fraction.length);
}

/** Which of a record's faults is named depends on the order that they are met in. */
const withoutReasons = (rows) => rows.map((row) => (typeof row === 'string' ? 'rejected' : row));

test("the compiled reader, the general one, and JSON's reader of what avsc reads all agree", async () => {
  const seen = { values: 0, rejected: 0 };
  const property = fc.asyncProperty(CASES, async ({ schema, json, values, fields }) => {
    const type = typeOf(schema, { wrapUnions: true });
    const datums = values.map((value) => type.toBuffer(value));
    const texts = datums.map((datum) => Buffer.from(json(type.fromBuffer(datum))));
    const expected = withoutReasons(rowsOf(new JsonScanner({}, fields).scanMessages(messagesOf(texts)), fields));
    expect(withoutReasons(readGenerally(schema, datums, fields))).toEqual(expected);

    const compiled = await readMessages(schema, datums, fields);
    expect((await readFile(containerOf(schema, datums, { blockBytes: 50 }), fields)).rows).toEqual(compiled);
    const settled = expected.map((cells, row) =>
      cells === 'rejected'
        ? cells
        : cells.map((cell, index) =>
            cell?.declined && typeof compiled[row][index] === 'bigint'
              ? unscaledOf(cell.declined, fields[index].type)
              : cell,
          ),
    );
    expect(withoutReasons(compiled)).toEqual(settled);
    for (const cells of expected) {
      if (cells === 'rejected') seen.rejected++;
      else seen.values += cells.filter((cell) => cell !== null).length;
    }
  });
  await fc.assert(property, { seed: 1, numRuns: 600, endOnFailure: true });
  expect(seen.values).toBeGreaterThan(5000);
  expect(seen.rejected).toBeGreaterThan(100);
});

test('no message that is cut short ends cleanly', async () => {
  const property = fc.asyncProperty(CASES, async ({ schema, values: [value], fields }) => {
    const datum = typeOf(schema, { wrapUnions: true }).toBuffer(value);
    const prefixes = Array.from(datum, (_, length) => datum.subarray(0, length));
    expect(await readMessages(schema, prefixes, fields)).toEqual(
      prefixes.map(() => 'not readable as Avro: it ends before it is complete'),
    );
  });
  await fc.assert(property, { seed: 2, numRuns: 100, endOnFailure: true });
});
