import fc from 'fast-check';
import { expect, test } from 'vitest';
import { RecordReader } from '../../operators/extract/avro/record-reader.ts';
import { JsonScanner } from '../../operators/extract/json/scanner.ts';
import { DOUBLE, INTEGER, isNested, TEXT } from '../../src/core/column-type.ts';
import { storageOf } from '../../src/core/field.ts';
import { readableOf, withLeaves } from '../../src/plan/lower/nested.ts';
import { CASES } from './arbitraries.ts';
import { messagesOf, OPTIONS, readFile, readMessages, rowsOf } from './read.ts';
import { containerOf, recordOf, typeOf } from './write.ts';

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

const leafScanners = new Map();

/** The cell that stands for a nested field's JSON, with each leaf as its type's own reader takes it. */
function nestedOf(value, type) {
  if (value === null) return null;
  if (type.kind === 'list') return value.map((item) => nestedOf(item, type.element));
  if (type.kind === 'struct') return type.fields.map(({ name, type }) => nestedOf(value[name], type));
  if (type.kind === 'map') return Object.entries(value).map(([key, item]) => [key, nestedOf(item, type.value)]);
  const [key, fields] = [JSON.stringify(type), [{ path: [], type }]];
  if (!leafScanners.has(key)) leafScanners.set(key, new JsonScanner({}, fields));
  const [[cell]] = rowsOf(leafScanners.get(key).scanMessages(messagesOf([Buffer.from(JSON.stringify(value))])), fields);
  return cell?.declined ? unscaledOf(cell.declined, type) : cell;
}

test('the vectors of a nested field, from Avro or from JSON, hold what its JSON does', async () => {
  const seen = { vectors: 0, declined: 0 };
  // SQL has no struct with two members of one name.
  const isChecked = ({ type }) => isNested(type) && !type.sql.includes('STRUCT("b"');
  const nestedCases = CASES.filter(({ fields }) => fields.some(isChecked));
  const property = fc.asyncProperty(nestedCases, async ({ schema, json, values, fields }) => {
    const type = typeOf(schema, { wrapUnions: true });
    const datums = values.map((value) => type.toBuffer(value));
    const texts = datums.map((datum) => Buffer.from(json(type.fromBuffer(datum))));
    const readJson = (fields) => rowsOf(new JsonScanner({}, fields).scanMessages(messagesOf(texts)), fields);
    for (const field of fields.filter(isChecked)) {
      const readable = readableOf(field.type, {});
      const stored = [{ ...field, storage: withLeaves(readable, storageOf) }];
      const asJson = withoutReasons(readJson([field]));
      for (const rows of [readJson(stored), await readMessages(schema, datums, stored)]) {
        const expected = asJson.map((cells, row) => {
          if (cells === 'rejected' || cells[0] === null) return cells;
          const isDeclined = rows[row][0]?.declined !== undefined;
          seen[isDeclined ? 'declined' : 'vectors']++;
          return [isDeclined ? { declined: cells[0] } : nestedOf(JSON.parse(cells[0]), readable)];
        });
        expect(withoutReasons(rows)).toEqual(expected);
      }
    }
  });
  await fc.assert(property, { seed: 3, numRuns: 250, endOnFailure: true });
  expect(seen.vectors).toBeGreaterThan(500);
  expect(seen.declined).toBeGreaterThan(100);
});

test('a wide record, whose columns share code, is read as the general reader reads it', async () => {
  const kinds = [
    ['int', INTEGER, (n) => n],
    ['string', TEXT, String],
    [['null', 'double'], DOUBLE, (n) => n % 5 || null],
  ];
  const members = Array.from({ length: 60 }, (_, index) => [`c${index}`, ...kinds[index % 3]]);
  const schema = recordOf(Object.fromEntries(members));
  const type = typeOf(schema);
  const datums = [1, 2, 3].map((row) =>
    type.toBuffer(Object.fromEntries(members.map(([name, , , make], index) => [name, make(row * 99 + index)]))),
  );
  const fields = members.slice(4).map(([name, , type]) => ({ path: [{ kind: 'name', name }], type }));
  const rows = await readMessages(schema, datums, fields);
  expect(rows[0].slice(0, 3)).toEqual(['103', 4, 105]);
  expect(rows).toEqual(readGenerally(schema, datums, fields));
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
