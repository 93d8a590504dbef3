import { createHash } from 'node:crypto';
import { readdirSync, readFileSync } from 'node:fs';
import { join } from 'node:path';
import { expect, test } from 'vitest';
import { KEY_ID, SECRET } from '../../bench/s3-server.ts';
import { corpus } from '../support/corpus.ts';
import { filledIn, from, printedTable, referencePage, statement } from '../support/reference.ts';
import { withS3 } from '../support/s3.ts';

const printed = (rows) =>
  rows.map((row) => Object.fromEntries(Object.entries(row).map(([name, cell]) => [name, String(cell ?? 'NULL')])));

withS3('Databend on S3', (s3) => {
  test('the ORC tutorial gives what its page prints', async (context) => {
    const page = from(referencePage(context, 'databend-orc'), 'Step 1.');
    const folder = corpus(context, 'userdata', 'orc');
    const { workspace, bucket, server } = await s3.open();
    const listed = printedTable(page, 'LIST @');
    // The corpus has no README, so one of the same size stands in for it.
    const contents = new Map([['README.txt', Buffer.alloc(Number(listed[0].size), '.')]]);
    for (const name of readdirSync(folder)) contents.set(name, readFileSync(join(folder, name)));
    for (const [name, bytes] of contents) await server.put(bucket, `databend-doc/sample-data/orc/${name}`, bytes);

    const keys = { 'your-ak': KEY_ID, "'your-sk'": `'${SECRET}' ENDPOINT_URL='${server.endpoint}'` };
    await workspace.sql(filledIn(statement(page, 'CREATE OR REPLACE CONNECTION'), keys));
    await workspace.sql(filledIn(statement(page, 'CREATE OR REPLACE STAGE'), { wizardbend: bucket }));
    const readme = `"${createHash('md5').update(contents.get('README.txt')).digest('hex')}"`;
    expect(printed(await workspace.sql(statement(page, 'LIST @')))).toEqual(
      listed.map((row, index) => ({
        ...row,
        md5: index === 0 ? readme : row.md5,
        last_modified: expect.stringMatching(/^\d{4}-\d\d-\d\d \d\d:\d\d:\d\d\.\d{3} \+0000$/),
      })),
    );

    await workspace.sql(statement(page, 'CREATE OR REPLACE FILE FORMAT'));
    expect(printed(await workspace.sql(statement(page, 'SELECT *')))).toEqual(printedTable(page, 'SELECT *'));

    await workspace.sql(statement(page, 'CREATE OR REPLACE TABLE'));
    const copy = statement(page, 'COPY INTO orc_test_table');
    expect(printed(await workspace.sql(copy))).toEqual(printedTable(page, 'COPY INTO orc_test_table'));
    expect(await workspace.sql(copy)).toEqual([]);
    expect(await workspace.column('SELECT count(*) FROM orc_test_table')).toEqual([5000]);
    expect(await workspace.column("SELECT concat_ws(' ', *COLUMNS(*)) FROM orc_test_table LIMIT 1")).toEqual([
      'Amanda Jordan ajordan0@com.com Female Indonesia',
    ]);
  });

  test('a URL is copied, purged and piped, and its keys are shown nowhere', async () => {
    const rig = await s3.open();
    const { workspace, bucket, server } = rig;
    for (const key of ['day/a.csv', 'day/b.csv', 'live/c.csv']) await rig.put(key);
    const connection = `ENDPOINT_URL = '${server.endpoint}' ACCESS_KEY_ID = '${KEY_ID}' SECRET_ACCESS_KEY = '${SECRET}'`;
    await workspace.sql(`CREATE TABLE t (v VARCHAR); CREATE CONNECTION c STORAGE_TYPE = 's3' ${connection};
      CREATE STAGE s URL = 's3://${bucket}/' CONNECTION = (CONNECTION_NAME = 'c') FILE_FORMAT = (TYPE = CSV)`);
    const copy = `COPY INTO t FROM 's3://${bucket}/day/a' CONNECTION = (${connection}) FILE_FORMAT = (TYPE = CSV)`;
    expect(await workspace.column(copy)).toEqual(['a.csv']);
    expect(await workspace.column('COPY INTO t FROM @s/day/ PURGE = TRUE')).toEqual(['day/b.csv']);
    expect(await workspace.column('LIST @s')).toEqual(['day/a.csv', 'live/c.csv']);
    await expect(workspace.sql("COPY INTO t FROM @s FILES = ('no.csv')")).rejects.toThrow(/no\.csv/);
    expect(await workspace.run('CREATE PIPE p AS COPY INTO t FROM @s/live/', { untilIdle: true })).toBe(true);
    expect(await rig.values()).toEqual(['day/a.csv', 'day/b.csv', 'live/c.csv']);

    const shown = [];
    for (const query of ['SHOW CONNECTIONS', 'SHOW STAGES', 'SHOW PIPES', 'EXPORT PIPELINE p'])
      shown.push(await workspace.sql(query));
    expect(JSON.stringify(shown[0])).toContain(server.endpoint);
    await workspace.close();
    const warehouse = readFileSync(workspace.path('data/warehouse.duckdb'), 'latin1');
    expect(JSON.stringify([shown, workspace.logs])).not.toContain(SECRET);
    expect(warehouse.includes(SECRET)).toBe(false);
  });
});
