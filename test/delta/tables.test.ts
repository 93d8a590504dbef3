import { expect, test } from 'vitest';
import { field, Lake } from './lake.ts';
import { replay, rowsOf } from './replay.ts';

const features = (...writerFeatures) => ({
  protocol: { minReaderVersion: 3, minWriterVersion: 7, readerFeatures: [], writerFeatures },
});
const withRule = (metadata) => ({
  fields: [field('s', { type: 'struct', fields: [field('n', 'string', { metadata })] })],
});

test('CREATE TABLE writes the schema, with the lowest protocol that can hold it', async () => {
  const lake = await Lake.open(`(id BIGINT NOT NULL COMMENT 'it''s, (the) key', -- a remark
    "Price" DECIMAL(10, 2), code VARCHAR(3) NULL, at TIMESTAMP WITH TIME ZONE, m MAP(VARCHAR, INT[])) USING delta PARTITIONED BY (CODE)`);
  const { protocol, metaData } = replay(lake.table);
  const list = { type: 'array', elementType: 'integer', containsNull: true };
  expect(protocol).toEqual({ minReaderVersion: 1, minWriterVersion: 2 });
  expect(metaData.partitionColumns).toEqual(['code']);
  expect(JSON.parse(metaData.schemaString).fields).toEqual([
    field('id', 'long', { nullable: false, metadata: { comment: "it's, (the) key" } }),
    field('Price', 'decimal(10,2)'),
    field('code', 'string', { metadata: { __CHAR_VARCHAR_TYPE_STRING: 'varchar(3)' } }),
    field('at', 'timestamp'),
    field('m', { type: 'map', keyType: 'string', valueType: list, valueContainsNull: true }),
  ]);
  const local = await Lake.open('(s STRUCT(t TIMESTAMP))');
  expect(replay(local.table).protocol).toMatchObject({ minReaderVersion: 3, readerFeatures: ['timestampNtz'] });
});

test('a table that exists is left as it is', async () => {
  const lake = await Lake.open();
  await lake.create('(other INT)', { ifNotExists: true });
  await expect(lake.create('(other INT)')).rejects.toThrow('Table lake.t already exists.');
  await expect(lake.create('(other INT)', { orReplace: true })).rejects.toThrow('only appends');
  expect(replay(lake.table).version).toBe(0);
});

test.each([
  ['(a UUID)', 'the type UUID, which Delta lacks'],
  ['(a UINTEGER[])', 'the type UINTEGER, which'],
  ['(a INT[2])', 'which Delta lacks'],
  ['(a JSON)', 'the type JSON'],
  ['(a WHAT)', 'unknown type WHAT'],
  ['(a INT DEFAULT 1)', 'and no DEFAULT'],
  ['(a INT NOT NULL PRIMARY KEY)', 'and no PRIMARY'],
  ['(a INT, CHECK (a > 0))', 'and no CHECK'],
  ["(a INT) TBLPROPERTIES ('a' = 'b')", 'and no TBLPROPERTIES'],
  ['AS SELECT 1', 'and no AS'],
  ['(a INT', 'parentheses'],
  ['(a INT, A INT)', 'A is given twice'],
  ['("a b" INT)', 'cannot be named "a b"'],
  ['(a INT, day DATE) PARTITIONED BY (dayy)', 'Did you mean day?'],
  ['(a INT, day DATE) PARTITIONED BY (year(day))', 'no types or expressions'],
  ['(a INT) PARTITIONED BY (a)', 'no column besides'],
  ['(a INT, b BLOB) PARTITIONED BY (b)', 'a partition column, b,'],
])('CREATE TABLE %s is refused', async (body, words) => {
  const lake = await Lake.open('');
  await expect(lake.create(body)).rejects.toThrow(words);
  await expect(lake.destination.describeTable(['t'])).rejects.toThrow('There is no table lake.t');
});

test('a name cannot lead out of the folder, and a URL is checked', async () => {
  const lake = await Lake.open('');
  for (const name of [['..'], ['a/b'], ['t', '_delta_log'], ['a', 'b', 'c']])
    await expect(lake.create('(a INT)', { name })).rejects.toThrow('cannot name a Delta table');
  for (const url of ['gs://bucket/a', 's3://key:secret@bucket/a', 's3:/bucket'])
    await expect(lake.connect({ url })).rejects.toThrow(/^URL takes a folder/);
  await expect(lake.connect({ region: 'eu-west-1' })).rejects.toThrow('REGION needs a URL');
});

test.each([
  ['the table feature rowTracking', features('rowTracking')],
  ['the table feature catalogManaged', features('catalogManaged')],
  ['writer version 8', { protocol: { minReaderVersion: 1, minWriterVersion: 8 } }],
  ['column mapping', { configuration: { 'delta.columnMapping.mode': 'name' } }],
  ['the CHECK constraint small', { configuration: { 'delta.constraints.small': 'n < 5' } }],
  ['setTransactionRetentionDuration', { configuration: { 'delta.setTransactionRetentionDuration': 'interval 1 day' } }],
  ['an invariant on column n', withRule({ 'delta.invariants': '{}' })],
  ['a generation expression on column n', withRule({ 'delta.generationExpression': '1' })],
  ['an identity on column n', withRule({ 'delta.identity.start': 0 })],
  ['a default on column n', withRule({ CURRENT_DEFAULT: '1' })],
  ['a length inside column s', withRule({ __CHAR_VARCHAR_TYPE_STRING: 'char(1)' })],
  ['the type variant in column v', { fields: [field('v', 'variant')] }],
])('a table with %s is refused', async (words, table) => {
  const lake = await Lake.foreign(table);
  await expect(lake.hold()).rejects.toThrow(words);
});

test('features that are not in use, or ask nothing of an append, are accepted', async () => {
  const lake = await Lake.foreign({
    ...features('appendOnly', 'changeDataFeed', 'deletionVectors', 'checkConstraints', 'columnMapping', 'v2Checkpoint'),
    configuration: { 'delta.appendOnly': 'true', 'delta.enableChangeDataFeed': 'true' },
    fields: [field('c', 'string', { metadata: { __CHAR_VARCHAR_TYPE_STRING: 'char(3)' } }), field('nothing', 'void')],
  });
  await (await lake.hold()).load("SELECT 'a'");
  expect(await rowsOf(lake.table)).toEqual([{ c: 'a  ' }]);
});
