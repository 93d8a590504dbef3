import { gzipSync } from 'node:zlib';
import { expect, test, vi } from 'vitest';
import { KEY_ID, SECRET } from '../../bench/s3-server.ts';
import { between, filledIn, printedTable, referencePage, statement } from '../support/reference.ts';
import { withS3 } from '../support/s3.ts';

const printed = (cell) => (cell === null ? 'NULL' : String(typeof cell === 'boolean' ? Number(cell) : cell));
const byName = (left, right) => (left.lastname < right.lastname ? -1 : 1);

withS3('SingleStore, from S3', (s3) => {
  test("the statements on the vendor's page give its 12 employees", async (context) => {
    const page = referencePage(context, 'singlestore-json-from-s3');
    const rig = await s3.open();
    const { workspace, bucket, server } = rig;
    await rig.put('staff/emp1.json', between(page, 'Contents of emp1 :\n\nJSON', 'Contents of emp2'));
    await rig.put('staff/emp2.json', between(page, 'Contents of emp2 :\n\nJSON', 'Create a Pipeline to'));
    await rig.put('staff/notes.txt');
    const naming = (opening) => workspace.sql(filledIn(statement(page, opening), { '<pipeline_name>': 'emp_data' }));

    await workspace.sql(statement(page, 'CREATE TABLE employees'));
    await workspace.sql(
      filledIn(statement(page, 'CREATE PIPELINE emp_data'), {
        '<bucket_name>/<folder_name>': `${bucket}/staff`,
        '"us-west-2"': `"us-west-2", "endpoint_url": "${server.endpoint}"`,
        '"<xxxxxxxxxxxxxxx>",': `"${KEY_ID}",`,
        '<xxxxxxxxxxxxxxx>': SECRET,
      }),
    );
    await workspace.sql(statement(page, 'START PIPELINE'));
    const employees = () => workspace.sql(statement(page, 'SELECT * FROM employees'));
    await expect.poll(employees).toHaveLength(12);

    const rows = (await employees()).map((row) =>
      Object.fromEntries(Object.entries(row).map(([name, cell]) => [name, printed(cell)])),
    );
    expect(rows.sort(byName)).toEqual(printedTable(page, 'SELECT * FROM employees').sort(byName));
    expect(await workspace.column('SELECT [count(partner), count(children)]::INT[] FROM employees')).toEqual([[5, 5]]);
    expect(await naming('SELECT * FROM information_schema.pipelines_errors')).toEqual([]);
    expect(await workspace.status('emp_data')).toMatchObject({ status: 'RUNNING' });
    await naming('STOP PIPELINE');
    expect(await workspace.status('emp_data')).toMatchObject({ status: 'STOPPED' });
    await naming('DROP PIPELINE');
    expect(await workspace.sql('SHOW PIPELINES')).toEqual([]);
    expect(await employees()).toHaveLength(12);
  });

  test('a path is a prefix or has wildcards, and the keys may come from the environment', async (context) => {
    vi.stubEnv('PENSTOCK_TEST_SECRET', SECRET);
    context.onTestFinished(() => vi.unstubAllEnvs());
    const rig = await s3.open();
    const { workspace, bucket, server } = rig;
    for (const key of ['a/x1.csv', 'a/x2.txt', 'a/x/y.csv', 'a/z.csv']) await rig.put(key);
    await rig.put('b/x.gz', gzipSync('packed\n'));
    await rig.put('c/x.gz', 'plain\n');
    const load = async (path, config = {}) => {
      const succeeded = await workspace.run(
        `DROP PIPELINE IF EXISTS p; DROP TABLE IF EXISTS t; CREATE TABLE t (v VARCHAR);
        CREATE PIPELINE p AS LOAD DATA S3 '${path}' CONFIG '${JSON.stringify({ endpoint_url: server.endpoint, ...config })}'
        CREDENTIALS '{"aws_access_key_id": "${KEY_ID}", "aws_secret_access_key": "\${PENSTOCK_TEST_SECRET}"}' INTO TABLE t;
        START PIPELINE p`,
        { untilIdle: true },
      );
      expect(succeeded, workspace.logs.at(-1)).toBe(true);
      return workspace.column('FROM t ORDER BY 1');
    };
    expect(await load(`s3://${bucket}/a/x`)).toEqual(['a/x/y.csv', 'a/x1.csv', 'a/x2.txt']);
    expect(await load(bucket, { suffixes: ['txt'] })).toEqual(['a/x2.txt']);
    expect(await load(`${bucket}/a/x*`, { suffixes: ['csv', 'tsv'] })).toEqual(['a/x1.csv']);
    expect(await load(`${bucket}/a/`, { file_time_threshold: 9e9 })).toEqual([]);
    expect(await load(`${bucket}/b/`)).toEqual(['packed']);
    expect(await load(`${bucket}/c/`, { disable_gunzip: true })).toEqual(['plain']);
  });
});
