import { readFileSync } from 'node:fs';
import { expect, test } from 'vitest';
import { recordOf, writeAvro } from '../avro/write.ts';
import { FakeKafka } from '../support/kafka-fake.ts';
import { openRig } from './rig.ts';

const loaded = (...rows) => ({ rows, errors: [], failed: false });
const PAIR = 'a INT, b VARCHAR';

test("CSV has the vendor's defaults, and its clauses", async () => {
  const { loadData } = await openRig();
  expect(await loadData(PAIR, '', '1\t"x", y \n\\N\t\n3\t\\N\n4\ta\\\tb\\\nc\\n\n')).toEqual(
    loaded([1, '"x", y '], [null, ''], [3, null], [4, 'a\tb\nc\n']),
  );
  expect(
    await loadData(
      PAIR,
      String.raw`FIELDS OPTIONALLY ENCLOSED BY '\'' TERMINATED BY "," ESCAPED BY '' LINES STARTING BY '>' TERMINATED BY ';\n'
      IGNORE 1 LINES TRAILING NULLCOLS NULL DEFINED BY 'NA' OPTIONALLY ENCLOSED (t.b, @, ${'`a`'})`,
      "header;\n>'x,\\n',0,1;\nnoise;\n>'NA';\n",
    ),
  ).toEqual(loaded([1, 'x,\\n'], [null, null]));
  expect(await loadData(PAIR, 'CHARACTER SET latin1', Buffer.from('1\t\x80\xe9\n', 'latin1'))).toEqual(
    loaded([1, '€é']),
  );
  expect(await loadData(PAIR, "SET b = 'set' WHERE a > 1", '1\n2\n')).toEqual(loaded([2, 'set']));
  expect(await loadData(PAIR, 'SKIP PARSER ERRORS', '1\ta\t\n2\n\n4\td\n')).toEqual({
    rows: [[4, 'd']],
    errors: [
      '1: the record has 3 fields, and 2 are expected',
      '2: the record has 1 field, and 2 are expected',
      '3: the record has 1 field, and 2 are expected',
    ],
    failed: false,
  });
});

test('the first bad record stops the pipeline, unless its kind is skipped', async () => {
  const { loadData } = await openRig();
  const bad = { PARSER: '2\n', CONSTRAINT: 'two\tb\n3\t\\N\n', 'DUPLICATE KEY': '1\tagain\n' };
  const columns = 'a INT PRIMARY KEY, b VARCHAR NOT NULL';
  const attempt = (clause, lines) => loadData(columns, clause, `1\tfirst\n${lines}9\tlast\n`);
  const skipped = {
    rows: [
      [1, 'first'],
      [9, 'last'],
    ],
    failed: false,
  };
  for (const [kind, lines] of Object.entries(bad)) {
    const others = Object.keys(bad).flatMap((other) => (other === kind ? [] : `SKIP ${other} ERRORS`));
    expect(await attempt(`SKIP ${kind} ERRORS`, lines), kind).toMatchObject(skipped);
    expect(await attempt(others.join(' '), lines), kind).toMatchObject({ failed: true });
  }
  expect(await attempt('', bad.PARSER)).toMatchObject({ failed: true });
  expect(await attempt('SKIP ALL ERRORS', Object.values(bad).join(''))).toMatchObject({
    ...skipped,
    errors: { length: 4 },
  });
  const { rows } = await attempt('REPLACE', bad['DUPLICATE KEY']);
  expect(rows.sort()).toEqual([
    [1, 'again'],
    [9, 'last'],
  ]);
});

test('in JSON, DEFAULT is only for an absent path, and values become strings', async () => {
  const { loadData } = await openRig();
  const mapping = "(a <- x::`y z` DEFAULT -1, b <- %::b DEFAULT 'none', c <- c) FORMAT JSON SKIP ALL ERRORS";
  const records = [
    '{"x": {"y z": true}, "b": false, "c": {"k": [1, "a \\" b"]}}',
    '{"x": {"y z": null}, "b": null, "c": null}',
    '{"x": null, "c": "[1]"}',
    '{"b": 1.50}',
  ];
  expect(await loadData(`${PAIR}, c JSON`, mapping, records.join('\n'))).toEqual({
    rows: [
      [1, '0', '{"k":[1,"a \\" b"]}'],
      [null, null, null],
      [-1, 'none', '[1]'],
    ],
    errors: ['4: the record has no c, and the mapping has no DEFAULT'],
    failed: false,
  });
  expect(await loadData('j JSON', 'FORMAT JSON (j <- %)', '[1, 2]\n{"a": 1}')).toEqual(loaded(['[1,2]'], ['{"a":1}']));
  expect(await loadData(PAIR, 'FORMAT JSON SKIP ALL ERRORS', '{"b": "x", "a": 1}\n{"a": 2}\n')).toMatchObject({
    rows: [[1, 'x']],
    errors: ['2: the record has no $b'],
  });
});

test('a default that its column cannot take rejects only the record that needs it', async () => {
  const { loadData } = await openRig();
  const clauses = "FORMAT JSON SKIP ALL ERRORS (a <- a DEFAULT 'x', b <- b DEFAULT '', c <- c DEFAULT '')";
  expect(await loadData('a INT, b BOOLEAN, c JSON', clauses, '{"a": 1}\n{}\n')).toMatchObject({
    rows: [[1, null, null]],
    errors: ['2: "x" is not a number'],
  });
});

test('Avro takes the same mapping', async () => {
  const { loadData } = await openRig();
  const file = writeAvro(recordOf({ id: 'long', note: ['null', 'string'] }), [{ id: 1, note: null }]);
  const clauses = "FORMAT AVRO (@id <- id, b <- note DEFAULT 'x', c <- other DEFAULT 'y') SET a = @id + 1";
  expect(await loadData(`${PAIR}, c VARCHAR`, clauses, file)).toEqual(loaded([2, null, 'y']));
});

test('Parquet takes the same mapping', async () => {
  const rig = await openRig();
  await rig.sql("COPY (SELECT 1 AS id, {'note': NULL::VARCHAR} AS inner_) TO 'made.parquet'");
  const clauses = "FORMAT PARQUET (@id <- id, b <- inner_::note DEFAULT 'x', c <- other DEFAULT 'y') SET a = @id + 1";
  const file = readFileSync(rig.path('made.parquet'));
  expect(await rig.loadData(`${PAIR}, c VARCHAR`, clauses, file)).toEqual(loaded([2, null, 'y']));
});

test('a Kafka pipeline takes client properties, and is the same one when its script is run again', async () => {
  const [kafka, rig] = [await FakeKafka.open(), await openRig()];
  const topic = kafka.createTopic();
  const script = `CREATE TABLE t (${PAIR});
    CREATE AGGREGATOR PIPELINE p AS LOAD DATA KAFKA '${kafka.servers}/${topic}'
    CONFIG '{"security.protocol": "plaintext", "operation.timeout.ms": "10000"}' CREDENTIALS ''
    BATCH_INTERVAL 100 INTO TABLE t FORMAT JSON SKIP ALL ERRORS;
    START PIPELINE p`;
  for (const a of [1, 2]) {
    kafka.produce(topic, [`{"a": ${a}, "b": true}`, 'not JSON']);
    expect(await rig.run(script, { untilIdle: true })).toBe(true);
  }
  expect((await rig.sql('FROM t')).map(Object.values)).toEqual([
    [1, '1'],
    [2, '1'],
  ]);
});
