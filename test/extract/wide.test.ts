import fc from 'fast-check';
import { expect, test } from 'vitest';
import { delimited } from '../../operators/extract/delimited/format.ts';
import { json } from '../../operators/extract/json/format.ts';
import { INTEGER, TEXT } from '../../src/core/column-type.ts';
import { at, named, scanInPieces, withDefaults } from '../support/scan.ts';

// A record of this many fields is read by a loop over shared code, where a narrow one has code for each field.
const WIDTH = 90;
const positions = Array.from({ length: WIDTH }, (_, position) => position);
const selected = positions.filter((position) => position % 7 !== 3);
const typeAt = (position) => (position % 3 === 0 ? INTEGER : TEXT);
const keyAt = (position) => `${'k'.repeat(1 + (position % 11))}${position}`;

const texts = fc.constantFrom('a', 'twelve bytes', 'more than twelve bytes', 'x,"y"\n', 'é🙂', null);
const numbers = fc.oneof(fc.integer(), fc.constant(null));
const rows = fc.sample(fc.tuple(...positions.map((position) => (typeAt(position) === TEXT ? texts : numbers))), {
  seed: 3,
  numRuns: 60,
});
const expected = rows.map((row) => selected.map((position) => row[position]));

async function cellsOf(format, options, fields, content) {
  const scanner = await format.scanning.createScanner(withDefaults(format, options), fields);
  return scanInPieces(scanner, fields, content, [5000, 20_000]).map(({ cells }) => cells);
}

test.each(['\n', '\r\n'])('wide CSV with the line end %j', async (lineEnd) => {
  const spell = (value) => (/[,\n]/.test(value) ? `"${value.replaceAll('"', '""')}"` : (value ?? ''));
  const content = rows.map((row) => row.map(spell).join() + lineEnd).join('');
  const fields = selected.map((position) => at(position + 1, typeAt(position)));
  expect(await cellsOf(delimited, { field_delimiter: ',' }, fields, content)).toEqual(expected);
});

test('wide JSON', async () => {
  const objects = rows.map((row) => Object.fromEntries(row.map((value, position) => [keyAt(position), value])));
  const content = objects.map((object) => `${JSON.stringify(object).replace('é🙂', '\\u00e9\\ud83d\\ude42')}\n`);
  const fields = selected.map((position) => named(keyAt(position), typeAt(position)));
  expect(await cellsOf(json, {}, fields, content.join(''))).toEqual(expected);
});
