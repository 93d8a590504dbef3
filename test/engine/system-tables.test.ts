import { expect, test, vi } from 'vitest';
import { from, referencePage } from '../support/reference.ts';
import { Workspace } from '../support/workspace.ts';

const define = (verb = 'CREATE', select = '$1') =>
  `${verb} PIPELINE p SOURCE FILESYSTEM PREFIX 'in' EXTRACT FORMAT csv INTO t SELECT ${select};`;

async function failed() {
  const workspace = await Workspace.open();
  workspace.writeOld('in/a.csv', '1\n');
  await workspace.run(`CREATE TABLE t (v INT); ${define()} START PIPELINE p`);
  workspace.writeOld('in/b.csv', '2\nbad\n');
  await workspace.run('START PIPELINE p');
  return workspace;
}

test("SHOW PIPELINE_STATUS has the columns of Ocient's page, in its order", async (context) => {
  const page = referencePage(context, 'ocient-parquet-from-s3');
  const printed = from(page, 'database_name ').split('\n')[0].trim().split(/\s+/);
  expect(Object.keys(await (await failed()).status())).toEqual([...printed, 'records_filtered']);
});

test("they join by name and by id, and serve both vendors' columns", async () => {
  const workspace = await failed();
  expect(
    await workspace.sql(`SELECT p.status, i.state, i.loading_mode, s.files_total, e.raw, m.value > 0 AS committed
      FROM sys.pipelines p JOIN information_schema.pipelines i ON i.pipeline_name = p.name
      JOIN INFORMATION_SCHEMA."PIPELINE_STATUS" s ON s.pipeline_name = p.name
      JOIN sys.pipeline_errors e ON e.pipeline_id = p.id JOIN sys.pipeline_metrics m ON m.pipeline_id = p.id WHERE m.name = 'commits'`),
  ).toEqual([{ status: 'FAILED', state: 'Error', loading_mode: 'BATCH', files_total: 2, raw: 'bad', committed: true }]);
  expect(
    await workspace.sql("SELECT * FROM information_schema.pipelines_errors WHERE PIPELINE_NAME = 'p'"),
  ).toMatchObject([
    {
      error_type: 'Error',
      load_data_line: 'bad',
      load_data_line_number: 2,
      error_message: 'Column v: "bad" is not a number',
    },
  ]);
  expect(
    await workspace.sql(`SELECT file_size, file_state, cursor_offset FROM information_schema.pipelines_files
      JOIN information_schema.pipelines_cursors ON source_partition_id = file_name ORDER BY file_name`),
  ).toEqual([
    { file_size: 2, file_state: 'Loaded', cursor_offset: 1 },
    { file_size: 6, file_state: 'Unloaded', cursor_offset: 0 },
  ]);
});

test("names in information_schema are rewritten in views, but not in strings, and DuckDB's own stay", async () => {
  const workspace = await failed();
  const view = `CREATE VIEW mine AS SELECT information_schema.pipelines.state, 'information_schema.pipelines' AS text
    FROM warehouse.information_schema . pipelines`;
  await workspace.sql(view);
  await workspace.reopen();
  expect(await workspace.sql('FROM mine')).toEqual([{ state: 'Error', text: 'information_schema.pipelines' }]);
  await workspace.sql(view);
  expect(
    await workspace.column("SELECT table_name FROM information_schema.tables WHERE table_schema = 'public' ORDER BY 1"),
  ).toEqual(['mine', 't']);
  await expect(workspace.sql('FROM information_schema.pipelines WHERE nope')).rejects.toThrow('line 1, column 41');
});

test('a view that is made after a query reaches the system tables', async () => {
  const workspace = await Workspace.open();
  await workspace.sql(
    'CREATE TABLE t (v INT); FROM t; CREATE VIEW mine AS SELECT records_loaded FROM sys.pipeline_status',
  );
  const prepared = vi.spyOn(workspace.attachment.engine, 'prepareSystemTables');
  await workspace.sql('FROM mine; FROM mine');
  expect(prepared).toHaveBeenCalledTimes(2);
});

test("a pipeline's events last across restarts, and are bounded", async () => {
  const workspace = await failed();
  await workspace.sql(
    `ALTER PIPELINE p DROP FILE 'in/a.csv'; ${define('CREATE OR REPLACE', '-$1')} ALTER PIPELINE p RENAME TO q`,
  );
  await workspace.reopen();
  const events = await workspace.sql(
    'SELECT event_type, event_message FROM sys.pipeline_events JOIN sys.pipelines ON id = pipeline_id ORDER BY event_timestamp',
  );
  expect(await workspace.column('SELECT event_type FROM sys.pipeline_events')).toEqual([
    'CREATED',
    'STARTED',
    'COMPLETED',
    'STARTED',
    'FAILED',
    'DROP FILE',
    'REPLACED',
    'RENAMED',
  ]);
  expect(events).toContainEqual({ event_type: 'FAILED', event_message: expect.stringContaining('"bad"') });
  await workspace.sql('ALTER PIPELINE q RENAME TO q;'.repeat(100));
  expect(await workspace.column('SELECT count(*) FROM sys.pipeline_events')).toEqual([102]);
});
