import { expect, test } from 'vitest';
import { pipelineOn } from '../support/kafka.ts';
import { FakeKafka } from '../support/kafka-fake.ts';
import { Workspace } from '../support/workspace.ts';

/** DIFF's three results, as arrays. */
async function diff(workspace, clauses) {
  const results = [];
  const errors = [];
  const session = await workspace.attachment.engine.connect((output) => {
    if (output.kind === 'columns') results.push([]);
    if (output.kind === 'rows') results.at(-1).push(...output.rows);
    if (output.level === 'error') errors.push(output.message);
  });
  const succeeded = await session.execute({ text: `DIFF PIPELINE p ${clauses}`, directory: workspace.root });
  await session.close();
  if (!succeeded) throw new Error(errors[0]);
  return { summary: results[0], examples: results[1], notes: results[2].flat().join('\n') };
}

const stateOf = async (workspace) => [
  await workspace.sql('FROM t'),
  await workspace.errors(),
  await workspace.sql('FROM sys.pipeline_files'),
  await workspace.sql('EXPORT PIPELINE p'),
];

test('it pairs rows and rejects by record, and stores nothing', async () => {
  const workspace = await Workspace.open();
  await workspace.load({
    columns: 'id INT, name VARCHAR, price DECIMAL(6, 2), seen TIMESTAMPTZ',
    format: 'csv HEADER',
    select: '$id, $name, $price, now() AS seen WHERE $id <> 3',
    content: 'id;name;price\n1;ada;1.50\n2;BO;2.00\n3;CY;3.00\n4;DI;$4.00\n5;ED;5.00\n6;FA;6.00\n7;GU;free\n',
  });
  const before = await stateOf(workspace);
  const { summary, examples, notes } = await diff(
    workspace,
    `INTO t SELECT CASE WHEN $id = 6 THEN $name ELSE $id::VARCHAR END AS id, upper($name) AS name,
      replace($price, '$', '') AS price, now() AS seen WHERE $id <> 5`,
  );
  expect(summary).toEqual([
    ['recent', 'newly rejected', null, 'id', 1],
    ['recent', 'removed', 'public.t', null, 1],
    ['recent', 'changed', 'public.t', 'name', 1],
    ['recent', 'added', 'public.t', null, 1],
    ['recent', 'now loading', null, 'price', 1],
    ['recent', 'still rejected', null, 'price', 1],
    ['recent', 'unchanged', null, null, 1],
    ['rejected', 'now loading', null, 'price', 1],
    ['rejected', 'still rejected', null, 'price', 1],
  ]);
  expect(examples.map((example) => example[5])).toEqual([7, 6, 2, 4, 5, 8, 5, 8]);
  expect(examples[2].slice(4)).toEqual([workspace.path('in/a.txt'), 2, '"ada"', '"ADA"']);
  expect(examples[6].slice(6)).toEqual([
    expect.stringContaining('$4.00'),
    '{id: 4, name: "DI", price: "4.00", seen: VOLATILE}',
  ]);
  expect(notes).toContain('public.t.seen');
  expect(await stateOf(workspace)).toEqual(before);

  const unreadable = await diff(workspace, 'INTO t SELECT $cost AS price');
  expect(unreadable.summary[0]).toEqual(['recent', 'newly rejected', null, null, 5]);
  expect(unreadable.examples[0][7]).toMatch(/the file cannot be read: .*cost/);
  await expect(diff(workspace, '')).rejects.toThrow('DIFF needs a new SOURCE, EXTRACT or INTO');
  await expect(diff(workspace, 'INTO t SELECT $id AS di')).rejects.toThrow('has no column di');
  await expect(diff(workspace, 'INTO t SELECT $id LIMIT 100001')).rejects.toThrow('from 1 to 100,000');
  const kafka = "SOURCE KAFKA BOOTSTRAP_SERVERS '127.0.0.1:1' TOPIC 'a' EXTRACT FORMAT json";
  await expect(diff(workspace, kafka)).rejects.toThrow('no records in common');
});

test('it reads the elements of an array again, and says what it left out', async () => {
  const workspace = await Workspace.open();
  await workspace.load({
    columns: 'id INT PRIMARY KEY, day DATE',
    format: 'json',
    select: '$id, $day',
    content: '[{"id":1},{"id":2,"day":"02.03.2025"},{"id":1},{"id":3,"day":"04.03.2025x"},{"id":4}]',
  });
  const { summary, examples, notes } = await diff(workspace, "EXTRACT FORMAT json DATE_FORMAT 'dd.MM.yyyy' LIMIT 3");
  expect(summary.filter(([input]) => input === 'rejected')).toEqual([
    ['rejected', 'now loading', null, 'day', 1],
    ['rejected', 'still rejected', null, 'day', 1],
  ]);
  expect(examples[0][7]).toBe('{id: 2, day: "2025-03-02"}');
  expect(notes).toContain('What follows the first 3 records of');
  expect(notes).toContain('1 rejected record: a table or an earlier definition rejected them');
  expect((await diff(workspace, "INTO t SELECT METADATA('record_number') AS id")).notes).toContain(
    "3 rejected records: METADATA('record_number') is not kept",
  );
});

test('it reads the newest files while they grow and the pipeline runs', async () => {
  const workspace = await Workspace.open();
  workspace.writeOld('in/z.jsonl', '{"n":[1]}\n'.repeat(200_000));
  workspace.write('in/a.jsonl', '{"n":[1,2,3]}\n'.repeat(5));
  await workspace.sql(`CREATE TABLE t (n INT); CREATE CONTINUOUS PIPELINE p SOURCE FILESYSTEM PREFIX 'in' FILTER '*.jsonl'
    EXTRACT FORMAT json INTO t SELECT EXPLODE_OUTER($n[]) AS n; START PIPELINE p`);
  const writer = setInterval(() => workspace.append('in/a.jsonl', '{"n":[7]}\n'), 2);
  const { summary, examples } = await diff(workspace, 'INTO t SELECT EXPLODE_OUTER($n[]) AS n WHERE n <> 2').finally(
    () => clearInterval(writer),
  );
  expect(summary).toEqual([
    ['recent', 'removed', 'public.t', null, 5],
    ['recent', 'unchanged', null, null, 995],
  ]);
  expect(examples.map((example) => example[6])).toEqual(['{n: 2}', '{n: 2}', '{n: 2}']);
  expect((await workspace.status()).status).toBe('RUNNING');
});

test('it reads the latest messages of each partition, and rejected ones that the topic has lost', async () => {
  const kafka = await FakeKafka.open();
  const topic = kafka.createTopic(2);
  kafka.produce(topic, ['{"n":"#1"}', '{"n":2}', '{"n":"#3"}', '{"n":4}', '{"n":5}', '{"n":6}', '{"n":7}']);
  kafka.produce(topic, ['{"n":8}'], { partition: 1 });
  const p = await pipelineOn(kafka, `TOPIC '${topic}' WRITE_OFFSETS false`);
  await p.drain();
  kafka.deleteBefore(topic, 1);
  const { summary, examples, notes } = await diff(
    p,
    "INTO t SELECT replace($n, '#', '')::INT * 10 + METADATA('offset') AS n LIMIT 3",
  );
  expect(summary).toEqual([
    ['recent', 'changed', 'public.t', 'n', 3],
    ['rejected', 'now loading', null, 'n', 2],
  ]);
  expect(examples.map((example) => [example[4], example[5], example[7]]).sort()).toEqual([
    [`${topic}/0`, 0, '{n: 10}'],
    [`${topic}/0`, 2, '{n: 32}'],
    [`${topic}/0`, 5, '65'],
    [`${topic}/0`, 6, '76'],
    [`${topic}/1`, 0, '80'],
  ]);
  expect(notes).toContain('4 older offsets');
  expect(await p.sorted()).toEqual([2, 4, 5, 6, 7, 8]);
});
