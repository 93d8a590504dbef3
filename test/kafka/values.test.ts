import { expect, test } from 'vitest';
import { numbered, pipelineOn } from '../support/kafka.ts';
import { FakeKafka } from '../support/kafka-fake.ts';

async function load(messages, shape) {
  const kafka = await FakeKafka.open();
  const topic = kafka.createTopic();
  kafka.produce(topic, messages);
  const p = await pipelineOn(kafka, `TOPIC '${topic}'`, shape);
  await p.drain();
  return { p, rows: await p.rows(), errors: await p.errors() };
}

// With the lead-in, the scanner has learnt a shape and takes its fast path.
test.each([0, 40])('a JSON message is one record or one rejection, after %i usual ones', async (lead) => {
  const bad = [
    ['{"n":1}\n{"n":2}', 'one JSON value'],
    ['{"n":1} x', 'one JSON value'],
    ['[{"n":1}]', 'not a JSON object'],
    ['{"n":', 'ends before it is complete'],
    ['1}', 'not valid JSON'],
    ['{"n":"open', 'ends before it is complete'],
    ['', 'the message is empty'],
    ['{"n":1}\0', 'one JSON value'],
    ['{"n":1.5}', '1.5'],
  ];
  const notText = Buffer.from('{"n":1,"x":"\xff"}', 'latin1');
  const keyed = { key: Buffer.alloc(300, 0xff), value: '\n{\n  "n": 7\n}\r\n', headers: { h: Buffer.from([0xfe]) } };
  const { rows, errors } = await load([...numbered(0, lead), ...bad.map(([text]) => text), notText, keyed, '{"n":8}']);
  expect(rows.slice(lead)).toEqual([[7], [8]]);
  expect(errors).toMatchObject([
    ...bad.map(([raw, reason], index) => ({ line: lead + index, raw, message: expect.stringContaining(reason) })),
    { message: 'the record is not valid UTF-8' },
  ]);
});

test('a delimited message is one record or one rejection', async () => {
  const good = ['1,a', '2,b\n', '3,c\r\n', '4,"two\nlines"', '5,', '6,""', '7,g\r'];
  const bad = ['8,a\n9,b', '10,"open', 'close"', '11', '', '12,a\n\n'];
  const shape = { columns: 'n INT, s VARCHAR', format: 'csv', select: '$1 AS n, $2 AS s' };
  const { p, rows, errors } = await load([...good, ...bad, ',', '13,last'], shape);
  expect(rows).toEqual([
    [1, 'a'],
    [2, 'b'],
    [3, 'c'],
    [4, 'two\nlines'],
    [5, null],
    [6, ''],
    [7, 'g'],
    [13, 'last'],
  ]);
  expect(errors.map(({ raw }) => raw)).toEqual(bad);
  expect(errors[0].message).toContain('has more lines');
  expect(await p.status()).toMatchObject({ records_processed: 15, records_filtered: 1 });
});

test('stated delimiters apply to messages', async () => {
  const shape = {
    columns: 'n INT, s VARCHAR',
    format: "csv FIELD_DELIMITER '::' RECORD_DELIMITER '~'",
    select: '$1 AS n, $2 AS s',
  };
  const { rows, errors } = await load(['1::a\nb', '2::c~', '3::d~4::e', '5::f:'], shape);
  expect(rows).toEqual([
    [1, 'a\nb'],
    [2, 'c'],
    [5, 'f:'],
  ]);
  expect(errors).toMatchObject([{ line: 2 }]);
});

test('a binary header is read in hex, and rejects its record as text', async () => {
  const messages = [
    { value: '{}', headers: { id: Buffer.from([0, 0xff]) } },
    { value: '{}', headers: { id: null } },
  ];
  const asHex = await load(messages, { columns: 's VARCHAR', select: "METADATA('header_hex', 'id') AS s" });
  const asText = await load(messages, { columns: 's VARCHAR', select: "METADATA('header', 'id') AS s" });
  expect(asHex.rows).toEqual([['00ff'], [null]]);
  expect(asText).toMatchObject({
    rows: [[null]],
    errors: [{ line: 0, message: expect.stringContaining('header id') }],
  });
});
