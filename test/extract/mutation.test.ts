import fc from 'fast-check';
import { expect, test } from 'vitest';
import { cutParcels } from '../../connectors/kafka/records/parcels.ts';
import { unpack } from '../../connectors/kafka/records/unpack.ts';
import { delimited } from '../../operators/extract/delimited/format.ts';
import { json } from '../../operators/extract/json/format.ts';
import { concatenate } from '../../src/core/buffers.ts';
import {
  BOOLEAN,
  DATE,
  DOUBLE,
  decimalType,
  INTEGER,
  JSON_TYPE,
  listType,
  structType,
  TEXT,
  TIMESTAMP,
} from '../../src/core/column-type.ts';
import { PenstockError } from '../../src/core/errors.ts';
import { batchOf, CODECS, markerOf, sealed } from '../support/kafka-batches.ts';
import { at, named, presenceOf, withDefaults } from '../support/scan.ts';

const SEED = 20_270_102;
const MEBIBYTE = 2 ** 20;
/** Bytes that mean something to one decoder or another, and lengths at their extremes. */
const TELLING = [
  '00',
  'ff',
  '22',
  '5c',
  '2c',
  '0a',
  '0d',
  '7b',
  '7d',
  '5b',
  '5d',
  'c3',
  '7fffffff',
  'ffffffff0f',
  'feffffffffffffffff01',
];

const bytes = fc.oneof(
  fc.constantFrom(...TELLING).map((hex) => Buffer.from(hex, 'hex')),
  fc.uint8Array({ minLength: 1, maxLength: 4 }),
);
const place = fc.noBias(fc.nat(1e6));
const edits = fc.array(
  fc.record({
    kind: fc.constantFrom('overwrite', 'overwrite', 'insert', 'flood', 'remove', 'repeat', 'cut'),
    place,
    bytes,
    length: fc.nat(40),
  }),
  { minLength: 1, maxLength: 4 },
);

function mutated(original, changes) {
  return changes.reduce((content, { kind, place, bytes, length }) => {
    const start = place % (content.length + 1);
    const [added, removed] = {
      overwrite: [bytes, bytes.length],
      insert: [bytes, 0],
      flood: [Buffer.alloc(length * 50, bytes), 0],
      remove: [[], length],
      repeat: [content.subarray(start, start + length), 0],
      cut: [[], content.length],
    }[kind];
    return Buffer.concat([content.subarray(0, start), Buffer.from(added), content.subarray(start + removed)]);
  }, Buffer.from(original));
}

/** Records lie in order inside the input, each rejection has a reason, and the values take no more room than it explains. */
function isSound({ count, starts, ends, verdicts, rejections, fields }, length) {
  for (let row = 0, previous = 0; row < count; previous = ends[row++]) {
    if (starts[row] < previous || ends[row] < starts[row] || ends[row] > length) return false;
    if (verdicts[row] === 2 && !rejections.get(row)?.message) return false;
  }
  const vectors = fields.flatMap(({ values, declined }) => (declined ? [values, declined] : [values]));
  return count <= length + 1 && vectors.every(({ heap }) => (heap?.length ?? 0) <= length * 16);
}

const lines = (line) => Array.from({ length: 24 }, (_, n) => line(n)).join('');
const typed = [INTEGER, TEXT, DOUBLE, DATE, TIMESTAMP, decimalType(12, 2), BOOLEAN];
const byPosition = typed.map((type, index) => at(index + 1, type));
const row = (n, text) => [n, text, `${n}.5e1`, '2020-02-29', '2020-01-02 03:04:05.678', '-12.34', n % 2 === 0];
const object = (n) => ({
  ...Object.fromEntries(row(n, 'é "q" \\ a longer text').map((value, index) => [`k${index}`, value])),
  o: { l: [[n], null], s: { a: n } },
});
const byName = [
  ...typed.map((type, index) => named(`k${index}`, type)),
  named('o.l', listType(listType(INTEGER))),
  named('o.s', structType([{ name: 'a', type: INTEGER }])),
  named('o', JSON_TYPE),
  presenceOf(named('o.s.a')),
];

const SAMPLES = [
  ['CSV', delimited, {}, byPosition, lines((n) => `${row(n, '"é, ""q""\na longer text"')}\r\n`)],
  [
    'CSV with a header, comments and arrays',
    delimited,
    { header: true, comment_char: '#', null_strings: ['NA'] },
    [named('a', DOUBLE), named('b', DATE), named('c', listType(listType(TEXT))), presenceOf(named('c'))],
    `\ufeffTitle\na; b; c\n${lines((n) => `${n},5; 31.12.2020; [[x, "y"], NA]\n# note\n`)}`,
  ],
  [
    "MySQL's text",
    delimited,
    { field_delimiter: '\t', escape_char: '\\', escape_sequences: true, extra_fields: 'reject' },
    [...byPosition, { path: [], type: TEXT }],
    lines((n) => `${row(n, n % 2 ? '\\N' : 'a\\\t\\n"b\\\n').join('\t')}\n`),
  ],
  [
    'long delimiters and a prefix',
    delimited,
    { field_delimiter: '<>', record_delimiter: '|\n', line_prefix: '>', escape_char: '\\' },
    byPosition,
    lines((n) => `>${row(n, '"a\\"<>"').join('<>')}|\n`),
  ],
  ['JSON lines', json, {}, byName, lines((n) => `${JSON.stringify(object(n))}\n`)],
  [
    'a JSON array',
    json,
    { values_as_strings: true },
    byName,
    `[${lines((n) => `${JSON.stringify(object(n), null, 1)},`)}{}]`,
  ],
];

test.each(SAMPLES)(
  'damaged files of %s are scanned to their end, or fail with a reason',
  async (_, format, options, fields, sample) => {
    const scanner = await format.scanning.createScanner(withDefaults(format, options), fields);
    const verdicts = new Set();
    const property = fc.property(edits, place, (changes, cut) => {
      const content = mutated(sample, changes);
      let [position, state] = [0, undefined];
      for (const [end, final] of [
        [cut % (content.length + 1), false],
        [content.length, true],
      ]) {
        const result = scanner.scan(concatenate([content.subarray(position, end)]), state, final);
        if (result.problem) return result.problem.message.length > 0;
        if (!isSound(result.records, end - position) || (final && result.stop !== 'end')) return false;
        for (const verdict of result.records.verdicts) verdicts.add(verdict);
        [position, state] = [position + result.consumed, result.state];
      }
      // Only a file that has no record at all may be left unread.
      return state === undefined || content.subarray(position).toString().trim() === '';
    });
    fc.assert(property, { seed: SEED, numRuns: 1200 });
    expect([...verdicts]).toEqual(expect.arrayContaining([0, 2]));
  },
);

test.each(Object.keys(CODECS))(
  'damaged Kafka batches with %s give messages or name the damage, under a right checksum',
  async (codec) => {
    const messages = Array.from({ length: 12 }, (_, n) => ({
      key: `k${n}`,
      value: n === 5 ? null : JSON.stringify(object(n)),
      headers: { h: 'v' },
    }));
    const [number, compress] = CODECS[codec];
    const scanner = await json.messaging.createScanner({}, byName);
    const outcomes = new Set();
    const rssBefore = process.resourceUsage().maxRSS * 1024;
    const property = fc.asyncProperty(
      edits,
      fc.constantFrom('records', 'packed', 'header', 'marker'),
      async (changes, part) => {
        const pack = {
          records: (records) => compress(mutated(records, changes)),
          packed: (records) => mutated(compress(records), changes),
        }[part];
        const batch =
          part === 'marker' ? markerOf(0, 1, false) : batchOf(0, messages, { codec: [number, pack ?? compress] });
        if (!pack) mutated(batch.subarray(0, part === 'marker' ? batch.length : 61), changes).copy(batch);
        const records = Buffer.concat([sealed(batch), batchOf(12, ['{}'])]);
        let scans = 0;
        for (const first of parcelsOf(records, outcomes)) {
          for (let parcel = first; parcel; scans++) {
            const { messages, rest, damage } = await unpack(parcel, 5, ['headers', 'key', 'timestamp']);
            outcomes.add(damage ? 'damage' : 'messages');
            const { length } = messages.bytes;
            if (scans > 12 || length > MEBIBYTE || !isSound(scanner.scanMessages(messages), length)) return false;
            parcel = rest;
          }
        }
        return true;
      },
    );
    await fc.assert(property, { seed: SEED, numRuns: 600 });
    expect([...outcomes]).toEqual(expect.arrayContaining(['damage', 'messages']));
    expect(process.resourceUsage().maxRSS * 1024 - rssBefore).toBeLessThan(256 * MEBIBYTE);
  },
);

/** A batch whose own length is impossible is refused when the fetch is cut up. */
function parcelsOf(records, outcomes) {
  try {
    return [...cutParcels({ records, aborted: [] }, 0, Number.POSITIVE_INFINITY, MEBIBYTE, 't/0')];
  } catch (error) {
    if (!(error instanceof PenstockError)) throw error;
    outcomes.add('damage');
    return [];
  }
}
