import { readdirSync, readFileSync } from 'node:fs';
import { gzipSync } from 'node:zlib';
import { expect, test } from 'vitest';
import { draftScript } from '../../src/engine/init/draft.ts';
import { logical, recordOf, typeOf } from '../avro/write.ts';
import { penstock } from '../support/command.ts';
import { corpus } from '../support/corpus.ts';
import { Folder } from '../support/folder.ts';
import { FakeKafka } from '../support/kafka-fake.ts';
import { Workspace } from '../support/workspace.ts';

/** A workspace that drafts scripts, and runs them as they are. */
async function open() {
  const workspace = await Workspace.open();
  const warnings = [];
  let count = 0;
  const draft = (location, settings = {}) =>
    draftScript(
      { location, name: `t${++count}`, settings: Object.entries(settings) },
      workspace.attachment.engine,
      (message) => warnings.push(message),
    );
  const load = async (location, settings, manner) => {
    const script = await draft(location, settings);
    expect(await workspace.run(script, manner), `${script}${workspace.logs.at(-1)}`).toBe(true);
    return `t${count}`;
  };
  const contents = async (table) => ({
    columns: (await workspace.sql(`DESCRIBE ${table}`)).map((each) => `${each.column_name} ${each.column_type}`),
    rows: (await workspace.sql(`SELECT COLUMNS(*)::VARCHAR FROM ${table}`)).map(Object.values),
  });
  const loadText = async (name, content, settings) => contents(await load(workspace.writeOld(name, content), settings));
  return { workspace, warnings, draft, load, contents, loadText };
}

test('the command prints a script that run loads, and leaves nothing behind', async () => {
  const folder = new Folder();
  const path = folder.writeOld("it's [here]/Shop Orders.csv", 'Order ID,select,total\n9007199254740993,"a,b",1.50\n');
  folder.write('tmp/kept', '');
  const { code, stdout, stderr } = await penstock(['init', path], {
    cwd: folder.root,
    env: { TMPDIR: folder.path('tmp') },
  });
  expect([code, stderr]).toEqual([0, '']);
  expect(stdout).toContain(
    'CREATE TABLE shop_orders (\n  "Order ID" BIGINT,\n  "select"   VARCHAR,\n  total      DECIMAL(18,2)\n);',
  );
  expect([readdirSync(folder.root), readdirSync(folder.path('tmp'))]).toEqual([["it's [here]", 'tmp'], ['kept']]);
  const script = folder.write('elsewhere/load.sql', `${stdout}FROM shop_orders`);
  expect((await penstock(['run', script, '--format', 'csv'], { cwd: folder.root })).stdout).toBe(
    'Order ID,select,total\n9007199254740993,"a,b",1.50\n',
  );
  const wrong = await penstock(['init', path, 'hunter2']);
  expect([wrong.code, wrong.stderr.includes('hunter2')]).toEqual([2, false]);
});

test('each real data set loads with no edit', async (context) => {
  const { workspace, load } = await open();
  const linesOf = (name) => readFileSync(corpus(context, name), 'utf8').trimEnd().split('\n');
  const sumOf = (name, delimiter, index) =>
    linesOf(name).reduce((sum, line) => sum + Number(line.split(delimiter)[index]), 0);
  const check = async (location, items) =>
    Object.values((await workspace.sql(`SELECT ${items} FROM ${await load(corpus(context, location))}`))[0]);

  const noaa = 'noaa-ghcn/1800.csv';
  expect(await check('noaa-ghcn', 'count(*), sum(column_4)::INT')).toEqual([linesOf(noaa).length, sumOf(noaa, ',', 3)]);
  const gdelt = 'gdelt/events-1982-57col.tsv';
  expect(await check('gdelt', 'list(column_27), sum(column_1)::BIGINT')).toEqual([
    linesOf(gdelt).map((line) => line.split('\t')[26]),
    sumOf(gdelt, '\t', 0),
  ]);
  expect(await check('nyc-taxi/taxi_zones_wkt.csv', 'count(*), first(Shape_Length), first(Zone)')).toEqual([
    263,
    0.116357453189,
    'Newark Airport',
  ]);
  for (const name of [
    'nyc-taxi/yellow_2019-01.parquet',
    'nyc-taxi/yellow_2025-02_5000rows.parquet',
    'orders/orders.parquet',
    'userdata/parquet/userdata1.parquet',
  ]) {
    const [table, file] = [await load(corpus(context, name)), `'${corpus(context, name)}'`];
    expect(
      await workspace.column(
        `SELECT count(*) FROM ((FROM ${table} EXCEPT ALL FROM ${file}) UNION ALL (FROM ${file} EXCEPT ALL FROM ${table}))`,
      ),
    ).toEqual([0]);
  }
  const [trips] = await workspace.column(
    `SELECT count(*) FROM read_parquet('${corpus(context, 'nyc-taxi/*.parquet')}', union_by_name = true)`,
  );
  expect(await check('nyc-taxi', 'count(*)')).toEqual([trips]);
  for (const format of ['csv', 'avro'])
    expect(await check(`userdata/${format}`, 'count(*), first(cc)::VARCHAR, first(salary)::VARCHAR')).toEqual([
      1000,
      '6759521864920116',
      '49756.53',
    ]);
  expect(await check('userdata/orc', 'count(*), first(_col2)')).toEqual([5000, 'Amanda']);
  expect(await check('avro/weather.json', 'count(*), sum(temp)::INT, first(time)')).toEqual([5, 200, -619524000000]);
  expect(await check('avro/weather*.avro', 'count(*), sum(temp)::INT, min(station)')).toEqual([
    25,
    1000,
    '011990-99999',
  ]);
});

test.each([
  ['csv', 'code,price,ratio\n', (...values) => values.join()],
  [
    'json',
    '',
    (code, price, ratio) => `{"code":${/^(0|\+)/.test(code) ? `"${code}"` : code},"price":${price},"ratio":${ratio}}`,
  ],
])('P3: in %s, a value past the sample is exact or is rejected', async (format, header, line) => {
  const { workspace, draft, contents } = await open();
  const late = [
    ['007', '1.25', '0.5'],
    ['+44', '1.25', '0.5'],
    ['8', '1.255', '0.5'],
    ['9', '1.25', '9007199254740993'],
    ['10', '1.25', '1e-400'],
    ['9007199254740993', '1.500', '0.30000000000000004'],
  ];
  const lines = [...Array(10_000).fill(['1', '2.25', '0.5']), ...late].map((values) => `${line(...values)}\n`);
  const script = await draft(workspace.writeOld(`a.${format}`, header + lines.join('')));
  await workspace.run(script.replace('START PIPELINE t1', '$& ERROR LIMIT -1'));
  const { columns, rows } = await contents('t1');
  expect(columns).toEqual(['code BIGINT', 'price DECIMAL(18,2)', 'ratio DOUBLE']);
  expect(rows.slice(10_000)).toEqual([['9007199254740993', '1.50', '0.30000000000000004']]);
  expect(
    (await workspace.errors()).map(({ column, message }) => `${column} ${message.split(' would not keep')[0]}`),
  ).toEqual(['code "007"', 'code "+44"', 'price "1.255"', 'ratio "9007199254740993"', 'ratio "1e-400"']);
});

test('a later file with more places is rejected, and loads once the column is widened', async () => {
  const { workspace, load } = await open();
  await workspace.sql(`COPY (SELECT 1.25 AS price) TO 'in/a.parquet'`);
  await load(workspace.path('in'));
  await workspace.sql(`COPY (SELECT 1.255 AS price) TO 'in/b.parquet'`);
  expect(await workspace.run('START PIPELINE t1')).toBe(false);
  expect(await workspace.run('ALTER TABLE t1 ALTER price TYPE DECIMAL(9,3); START PIPELINE t1')).toBe(true);
  expect(await workspace.column('FROM t1')).toEqual(['1.250', '1.255']);
});

test('types hold every sampled value, and layouts are found', async () => {
  const { loadText } = await open();
  const long = ['007', '12345678901234567890123', '0.12345678901234567890', '2024-02-29', 'true'];
  expect(await loadText('a.csv', `code,id,share,day,ok\n1,1,0.5,,false\n${long}\n`)).toMatchObject({
    columns: ['code VARCHAR', 'id DECIMAL(38,0)', 'share DECIMAL(38,20)', 'day DATE', 'ok BOOLEAN'],
    rows: [expect.anything(), long],
  });
  expect(
    await loadText('b.txt', '\ufeffSales\r\n\r\n;a;A;"say ""x""";key\r\n1;2,5;1.234;x;y\r\n2;3;5;z;w\r\n'),
  ).toEqual({
    columns: ['column_1 BIGINT', 'a DOUBLE', 'A_3 VARCHAR', 'say "x" VARCHAR', 'key VARCHAR'],
    rows: [
      ['1', '2.5', '1.234', 'x', 'y'],
      ['2', '3.0', '5', 'z', 'w'],
    ],
  });
  expect(await loadText('packed', gzipSync('1\t1,10\n2\t3\n'))).toEqual({
    columns: ['column_1 BIGINT', 'column_2 VARCHAR'],
    rows: [
      ['1', '1,10'],
      ['2', '3'],
    ],
  });
  expect(await loadText('c.csv.gz', gzipSync('[{"n":"7","deep":{"a":1.10}},\n{"n":"8","late":1}]'))).toEqual({
    columns: ['n VARCHAR', 'deep JSON', 'late BIGINT'],
    rows: [
      ['7', '{"a":1.10}', null],
      ['8', null, '1'],
    ],
  });
  const latin = Buffer.from('név,city\nZoë,Oslo\n', 'latin1');
  expect(await loadText('d.csv', latin, { charset_name: 'latin1', header: 'TRUE' })).toEqual({
    columns: ['név VARCHAR', 'city VARCHAR'],
    rows: [['Zoë', 'Oslo']],
  });
});

test('a folder gives the fields of all its files of the commonest kind', async () => {
  const { workspace, warnings, load, contents } = await open();
  workspace.writeOld('in/a.csv', 'id,x\n1,2\n');
  workspace.writeOld('in/deep/b.csv.gz', gzipSync('y,ID,x\n3,4,05\n'));
  workspace.writeOld('in/README.md', '# Notes\n');
  const { rows } = await contents(await load(workspace.path('in')));
  expect(rows).toEqual([
    ['1', '2', null],
    ['4', '05', '3'],
  ]);
  expect(warnings).toEqual([expect.stringMatching(/leaves out 1 file such as .*README.md/)]);
});

test('what is ambiguous or unreadable is refused with its cause', async () => {
  const { workspace, draft } = await open();
  workspace.writeOld('mixed/a.csv', 'a,b\n1,2\n');
  workspace.writeOld('mixed/b.csv', '1,2\n3,4\n');
  const file = (name, content) => workspace.writeOld(name, content);
  for (const [location, cause, settings] of [
    [file('words.csv', 'name,city\nAda,London\n'), /could be a header or a record. State HEADER=true/],
    [file('tie.csv', '1;2,5\n3;4,5\n'), /State FIELD_DELIMITER/],
    [file('blank.csv', '\n\n'), /nothing to sample/],
    [file('a.zip', 'PK\x03\x04'), /unpack the file first/],
    [file('a.bin', '\0\x01\x02'), /does not look like delimited text/],
    [file('noted.json', '// orders\n/* of\nMay */ {"a": 1}\n'), /JSON that starts with a comment/],
    [file('lists.json', '[[1],[2]]'), /is not an object/],
    [workspace.path('mixed'), /differ in format, compression or layout/],
    [workspace.path('mixed'), /has an option HEADR. Did you mean HEADER/, { headr: 'true' }],
    [workspace.path('absent'), /no file or folder/],
    ['kafka://me:hunter2@127.0.0.1:1/t', /^Give credentials as options[^2]*$/],
  ])
    await expect(draft(location, settings), location).rejects.toThrow(cause);
});

test('a topic is sampled, and its password is not printed', async () => {
  const { workspace, warnings, draft, load, contents } = await open();
  const kafka = await FakeKafka.open();
  const loadTopic = async (messages, settings) => {
    const topic = kafka.createTopic();
    await kafka.produce(topic, messages);
    return contents(await load(`kafka://${kafka.servers}/${topic}`, settings, { untilIdle: true }));
  };
  expect(await loadTopic(['{"id":1}', null, '{"id":2,"tag":"a"}'])).toEqual({
    columns: ['id BIGINT', 'tag VARCHAR'],
    rows: [
      ['1', null],
      ['2', 'a'],
    ],
  });
  expect((await loadTopic(['a|1.5', 'b|2'])).rows).toEqual([
    ['a', '1.5'],
    ['b', '2.0'],
  ]);
  const schema = recordOf({ level: 'double', day: logical('int', 'date'), raw: ['null', 'bytes'] });
  const message = typeOf(schema).toBuffer({ level: 1, day: 1, raw: Buffer.of(255) });
  expect(await loadTopic([message], { schema: JSON.stringify(schema) })).toEqual({
    columns: ['level DOUBLE', 'day DATE', 'raw BLOB'],
    rows: [['1.0', '1970-01-02', '\\xFF']],
  });
  expect(await workspace.errors()).toEqual([]);

  const guarded = await FakeKafka.open({ sasl: { username: 'me', password: 'hunter2' } });
  const topic = guarded.createTopic();
  await guarded.produce(topic, ['{"id":1}']);
  const login = { security_protocol: 'sasl_plaintext', sasl_username: 'me', sasl_password: 'hunter2' };
  const script = await draft(`kafka://${guarded.servers}/${topic}`, login);
  expect(script).toMatch(/SASL_USERNAME 'me'\n +SASL_PASSWORD '\$\{SASL_PASSWORD\}'/);
  expect(warnings).toEqual([expect.stringContaining('set SASL_PASSWORD in the environment')]);
});
