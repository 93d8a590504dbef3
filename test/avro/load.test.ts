import { readFileSync } from 'node:fs';
import avsc from 'avsc';
import { parse } from 'csv-parse/sync';
import { expect, test } from 'vitest';
import { corpus } from '../support/corpus.ts';
import { Workspace } from '../support/workspace.ts';
import { logical, recordOf, typeOf, writeAvro } from './write.ts';

const hex = (text) => Buffer.from(text, 'hex');

test("the specification's test files equal their answers", async (context) => {
  const workspace = await Workspace.open();
  const load = (name, columns, select) =>
    workspace.load({ columns, format: 'avro', select, content: readFileSync(corpus(context, 'avro', name)) });
  const lines = readFileSync(corpus(context, 'avro', 'weather.json'), 'utf8')
    .trim()
    .split('\n');
  const weather = lines.map((line) => Object.values(JSON.parse(line)));
  for (const variant of ['', '-deflate', '-snappy', '-zstd', '-sorted']) {
    const { rows } = await load(
      `weather${variant}.avro`,
      'station TEXT, time BIGINT, temp INT',
      '$station, $time, $temp',
    );
    expect(variant === '-sorted' ? rows.toSorted() : rows).toEqual(
      variant === '-sorted' ? weather.toSorted() : weather,
    );
  }
  for (const name of ['schemas/simple/data.avro', 'schemas/withUnion/data.avro']) {
    const records = await avsc.createFileDecoder(corpus(context, 'avro', name)).toArray();
    expect(records).not.toEqual([]);
    expect((await load(name, 'whole TEXT', '$0 AS whole')).rows).toEqual(
      records.map((record) => [JSON.stringify(record)]),
    );
  }
});

test('userdata has the people of its CSV', async (context) => {
  const workspace = await Workspace.open();
  const [names, ...people] = parse(readFileSync(corpus(context, 'userdata', 'csv', 'userdata1.csv')));
  const types = { registration_dttm: 'TIMESTAMP', id: 'INT', cc: 'BIGINT', salary: 'DECIMAL(10,2)' };
  const { errors } = await workspace.load({
    columns: names.map((name) => `${name} ${types[name] ?? 'TEXT'}`).join(),
    format: 'avro',
    select: names.map((name) => `$${name}`).join(),
    content: readFileSync(corpus(context, 'userdata', 'avro', 'userdata1.avro')),
  });
  expect(errors).toEqual([]);
  const spelled = (text, index) => {
    if (names[index] === 'registration_dttm') return text.replace('T', ' ').replace('Z', '');
    if (names[index] === 'cc') return text.replace(/^0+/, '');
    return names[index] === 'salary' && text ? Number(text).toFixed(2) : text;
  };
  const rows = await workspace.sql("SELECT coalesce(COLUMNS(*)::TEXT, '') FROM t");
  expect(rows).toHaveLength(1000);
  const differing = people.flatMap((person, row) =>
    person.filter((text, index) => spelled(text, index) !== rows[row][names[index]]),
  );
  // The CSV file has these few in place of a gender or an address.
  expect(differing).toEqual([
    'Transgender',
    'Unknown',
    'Secret',
    'Obvious',
    'aberryb at wikipedia.org',
    'jberryc',
    'Unknown',
  ]);
});

test('every type arrives in its column', async () => {
  const fixed = (name, size, more) => ({ type: 'fixed', name, size, logicalType: name, ...more });
  const item = recordOf({ sku: 'string', count: 'long' }, 'Item');
  const cases = [
    ['long', -(2n ** 52n) - 1n, 'BIGINT', '-4503599627370497'],
    ['float', 0.1, 'FLOAT', '0.1'],
    ['double', Number.NaN, 'DOUBLE', 'nan'],
    ['double', 2.675, 'DECIMAL(4,2)', '2.68'],
    ['bytes', hex('00ff'), 'BLOB', String.raw`\x00\xFF`],
    [fixed('uuid', 16), hex('00112233445566778899aabbccddeeff'), 'UUID', '00112233-4455-6677-8899-aabbccddeeff'],
    [fixed('duration', 12), hex('0e00000003000000ffffffff'), 'INTERVAL', '1 year 2 months 3 days 1193:02:47.295'],
    [
      fixed('decimal', 16, { scale: 4 }),
      hex('4b3b4ca85a86c47a098a223fffffffff'),
      'DECIMAL(38,4)',
      `${'9'.repeat(34)}.9999`,
    ],
    [logical('bytes', 'big-decimal'), hex('04cfc706'), 'DECIMAL(9,3)', '-12.345'],
    [logical('long', 'time-micros'), 3_723_000_004, 'TIME', '01:02:03.000004'],
    [logical('long', 'timestamp-nanos'), -1, 'TIMESTAMP_NS', '1969-12-31 23:59:59.999999999'],
    [logical('long', 'timestamp-nanos'), -1, 'TIMESTAMP', '1969-12-31 23:59:59.999999'],
    [logical('long', 'timestamp-millis'), 1500, 'TIMESTAMPTZ', '1970-01-01 00:00:01.5+00'],
    [
      { type: 'array', items: item },
      [{ sku: 'a', count: 2n ** 62n }],
      'STRUCT(count BIGINT)[]',
      "[{'count': 4611686018427387904}]",
    ],
    [{ type: 'map', values: ['null', 'int'] }, { a: 1, b: null }, 'MAP(TEXT, INT)', '{a=1, b=NULL}'],
    [
      { type: 'array', items: ['null', 'bytes', 'string'] },
      [hex('00ff5c2261'), null, 'é\\x41'],
      'BLOB[]',
      String.raw`['\\x00\\xFF\\x5C\\x22a', NULL, '\\xC3\\xA9\\x5Cx41']`,
    ],
    [
      recordOf({ raw: 'bytes', text: 'bytes' }, 'Pair'),
      { raw: hex('80'), text: hex('c3a9') },
      'STRUCT(raw BLOB, text TEXT)',
      `{'raw': '\\\\x80', 'text': é}`,
    ],
    [{ type: 'map', values: 'bytes' }, { a: hex('80') }, 'MAP(TEXT, BLOB)', String.raw`{a='\\x80'}`],
    ['Item', { sku: '"', count: 1 }, 'JSON', String.raw`{"sku":"\"","count":1}`],
  ];
  const byColumn = (part) => Object.fromEntries(cases.map((each, index) => [`c${index}`, each[part]]));
  const workspace = await Workspace.open();
  const { errors } = await workspace.load({
    columns: cases.map(([, , type], index) => `c${index} ${type}`).join(),
    format: 'avro',
    select: cases.map((_, index) => `$c${index}`).join(),
    content: writeAvro(recordOf(byColumn(0)), [byColumn(1)]),
  });
  expect(errors).toEqual([]);
  expect(await workspace.sql('SELECT COLUMNS(*)::TEXT FROM t')).toEqual([byColumn(3)]);
});

test('what gives a message its schema is refused for files', async () => {
  const workspace = await Workspace.open();
  for (const name of ['SCHEMA', 'SCHEMA_REGISTRY_URL', 'SCHEMA_REGISTRY_USERNAME', 'SCHEMA_REGISTRY_PASSWORD']) {
    const job = { columns: 'n INT', format: `avro ${name} 'x'`, select: '$n' };
    await expect(workspace.load(job)).rejects.toThrow(`${name} is for messages`);
  }
});

test('each file is read by its own schema, and a damaged one fails alone', async () => {
  const workspace = await Workspace.open();
  const later = recordOf({ note: ['null', 'string'], N: 'long' });
  const tooLarge = { note: null, N: 2 ** 40 };
  workspace.writeOld('in/1.avro', writeAvro(recordOf({ n: 'int' }), [{ n: 1 }]));
  workspace.writeOld('in/2.avro', writeAvro(later, [{ note: 'two', N: 2 }, tooLarge], { codec: 'snappy' }));
  workspace.writeOld(
    'in/3.avro',
    writeAvro(recordOf({ n: 'string' }), [{ n: '3' }, { n: '4' }], { blockBytes: 1 }).subarray(0, -1),
  );
  await workspace.sql(`CREATE TABLE t (n INT, note TEXT);
    CREATE CONTINUOUS PIPELINE p SOURCE FILESYSTEM PREFIX 'in' EXTRACT FORMAT avro INTO t SELECT $n, $note;
    START PIPELINE p`);
  await expect
    .poll(() => workspace.files())
    .toEqual({ '1.avro': 'LOADED', '2.avro': 'LOADED_WITH_ERRORS', '3.avro': 'FAILED' });
  expect((await workspace.sql('FROM t ORDER BY n')).map(Object.values)).toEqual([
    [1, null],
    [2, 'two'],
    [3, null],
  ]);
  expect(await workspace.sql('SELECT record_number, lower(hex(raw_bytes)) AS raw FROM sys.pipeline_errors')).toEqual([
    { record_number: 2, raw: typeOf(later).toBuffer(tooLarge).toString('hex') },
  ]);
});
