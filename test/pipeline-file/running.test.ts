import { existsSync, readFileSync } from 'node:fs';
import { fileURLToPath } from 'node:url';
import { expect, test, vi } from 'vitest';
import { translatePipelineFile } from '../../src/pipeline-file/translate.ts';
import { penstock, query, start } from '../support/command.ts';
import { Folder } from '../support/folder.ts';
import { FakeKafka } from '../support/kafka-fake.ts';
import { Workspace } from '../support/workspace.ts';

const example = (name) => fileURLToPath(new URL(`../../examples/pipeline-file/${name}`, import.meta.url));
const yaml = (columns, rest = '') => `version: 2
source:
  type: local
  file_groups:
    g: { prefix: in }
transform:
  file_groups:
    g:
      tables:
        t:
          columns: { ${columns} }
${rest}`;

test('the example loads its files between two scripts, and a rerun adds nothing', async () => {
  const { root: cwd } = new Folder();
  const args = ['run', ...['tables.sql', 'shop.yaml', 'report.sql'].map(example), '--format', 'csv'];
  for (let run = 0; run < 2; run++)
    expect(await penstock(args, { cwd })).toMatchObject({
      code: 0,
      stdout: 'name,orders,items,total\nADA,2,3,42.00\nGRACE,1,1,5.40\n',
    });
});

test('an edited file keeps its position in a running process, and its mistakes have their place', async () => {
  const folder = new Folder();
  const { root: cwd } = folder;
  const run = (text) => {
    folder.write('p.yaml', text);
    return penstock(['run', 'p.yaml', '--until-idle'], { cwd });
  };
  folder.write('t.sql', 'CREATE TABLE t (a INT, b INT)');
  folder.write('p.yaml', yaml('a: n', 'mode: continuous'));
  folder.writeOld('in/1.json', '{"n": 1}\n');
  const holder = start(['run', 't.sql', 'p.yaml'], { cwd });
  await vi.waitFor(() => expect(existsSync(folder.path('.penstock/control'))).toBe(true), 20_000);
  await vi.waitFor(async () => expect(await query(cwd, 'FROM t')).toHaveLength(1), 20_000);

  expect(await run(yaml('a: n, b: $n * 10', 'mode: continuous'))).toMatchObject({ code: 0 });
  folder.writeOld('in/2.json', '{"n": 2}\n');
  const rows = [
    { a: 1, b: null },
    { a: 2, b: 20 },
  ];
  await vi.waitFor(async () => expect(await query(cwd, 'FROM t ORDER BY a')).toEqual(rows), 20_000);

  expect(await run(yaml('a: nope($n)'))).toMatchObject({
    code: 1,
    stderr: expect.stringMatching(
      /^error: p.yaml, line 11: transform.file_groups.g.tables.t.columns.a: [^\n]*nope[^\n]*\n$/i,
    ),
  });
  expect(await run(yaml('a: n', 'sinc: {}'))).toMatchObject({
    code: 1,
    stderr: 'error: p.yaml, line 12: sinc: There is no such key. Did you mean sink?\n',
  });
  expect(holder.child.exitCode).toBe(null);
});

test('JMESPath gives what it means', async () => {
  const workspace = await Workspace.open();
  workspace.writeOld(
    'in/a.json',
    `{"id": 1, "n": 2, "s": "ab", "l": [{"v": 1}, {}, {"v": 3}], "t": 1500, "on": true}
     {"id": 2, "n": 2.5, "s": null, "l": [], "on": false}
     {"id": 3}\n`,
  );
  const cases = [
    ['BOOLEAN', 'n == `2`', [true, false, false]],
    ['BOOLEAN', 'n != `2`', [false, true, true]],
    ['BOOLEAN', 's == `null`', [false, true, true]],
    ['BOOLEAN', 'on == `true`', [true, false, false]],
    ['BOOLEAN', '!(n > `2`)', [true, false, true]],
    ['BOOLEAN', "s == 'ab' && starts_with(s, 'a') || id == `3`", [true, false, true]],
    ['VARCHAR', "not_null(s, 'none')", ['ab', 'none', 'none']],
    ['INT', 'EXPLODE_OUTER([$id])', [1, 2, 3]],
    ['INT', 'ceil(n)', [2, 3, null]],
    ['INT', 'l[2].v', [3, null, null]],
    ['INT[]', 'l[*].v', [[1, 3], [], null]],
    ['TIMESTAMP', 'millis_to_timestamp(t)', ['1970-01-01 00:00:01.5', null, null]],
  ];
  await workspace.sql(`CREATE TABLE t (${cases.map(([type], index) => `c${index} ${type}`)})`);
  const columns = cases.map(([, formula], index) => `c${index}: ${JSON.stringify(formula)}`).join(', ');
  expect(await workspace.run(translatePipelineFile(yaml(columns), 'p.yaml').text)).toBe(true);
  const rows = await workspace.sql('FROM t');
  expect(cases.map((_, index) => rows.map((row) => row[`c${index}`]))).toEqual(cases.map(([, , values]) => values));
});

test('the Kafka sample routes a topic to two tables', async () => {
  const kafka = await FakeKafka.open();
  const topic = kafka.createTopic();
  kafka.produce(topic, [
    '{"kind": "view", "time": 0, "user": {"id": 7}, "page": {"url": "/"}}',
    '{"kind": "purchase", "time": 0, "user": {"id": 7}, "amount": 0}',
    '{"kind": "purchase", "time": 0, "user": {"id": 8}, "amount": 2.5}',
  ]);
  const sample = readFileSync(new URL('../../config/kafka.sample.yaml', import.meta.url), 'utf8');
  const text = sample.replace(/\$\{KAFKA_BROKERS}/, kafka.servers).replace('events:', `${topic}:`);
  const workspace = await Workspace.open();
  await workspace.sql(`CREATE TABLE views (seen_at TIMESTAMP, visitor INT, page TEXT);
    CREATE TABLE purchases (seen_at TIMESTAMP, visitor INT, amount DOUBLE, kafka_offset INT)`);
  expect(await workspace.run(translatePipelineFile(text, 'p.yaml').text, { untilIdle: true })).toBe(true);
  expect(await workspace.sql('FROM views')).toMatchObject([{ visitor: 7, page: '/' }]);
  expect(await workspace.sql('FROM purchases')).toMatchObject([{ visitor: 8, amount: 2.5, kafka_offset: 2 }]);
});
