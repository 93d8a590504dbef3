import { readFileSync } from 'node:fs';
import { expect, test } from 'vitest';
import { COLUMNS, FORMATS, HELD_IN_POSTGRES, readWarehouse, violations } from '../support/checker.ts';
import { killedAt } from '../support/crash.ts';
import { numbered } from '../support/kafka.ts';
import { FakeKafka } from '../support/kafka-fake.ts';
import { withPostgres } from '../support/postgres.ts';
import { TargetRig } from '../support/target-contract-rig.ts';
import { TcpProxy } from '../support/tcp-proxy.ts';
import { Workspace } from '../support/workspace.ts';

withPostgres('a pipeline with several targets', (pg) => {
  /** Table `t` in the warehouse and in PostgreSQL, the second behind a proxy that can be stalled. */
  async function open(columns = 'n INT', remoteColumns = columns) {
    const [database, workspace, proxy] = [
      await pg.database(),
      await Workspace.open(),
      await TcpProxy.open(pg.server.port),
    ];
    await workspace.sql(`CREATE CONNECTION pg TYPE = 'postgres' URL = '${pg.server.url(database.name, proxy.port)}' TIMEOUT_SECONDS = 1;
      CREATE TABLE t (${columns}); CREATE TABLE pg.t (${remoteColumns})`);
    const both = async () => [await workspace.column('FROM t'), await database.column('SELECT * FROM t ORDER BY 1')];
    return { database, workspace, proxy, both };
  }

  const define = (format = 'csv', into = 'INTO t SELECT $1 INTO pg.t SELECT $1') =>
    `CREATE OR REPLACE CONTINUOUS PIPELINE p SOURCE FILESYSTEM PREFIX 'in' EXTRACT FORMAT ${format} ${into};`;
  const catchUp = (workspace, script = '') => workspace.run(`${script} START PIPELINE p`, { untilIdle: true });

  test('killed between their commits, each holds every row once', async () => {
    const database = await pg.database();
    const rig = await TargetRig.open(() => ({
      table: 'pg.t',
      select: `${FORMATS.csv.select} INTO t SELECT ${FORMATS.csv.select}`,
      connection: () => `CREATE TABLE t (${COLUMNS}); CREATE CONNECTION pg TYPE = 'postgres' URL = '${database.url}'`,
      makeTable: () => database.sql(`CREATE TABLE t (${COLUMNS}, arrival bigint GENERATED ALWAYS AS IDENTITY)`),
      read: async () => (await database.sql(HELD_IN_POSTGRES))[0],
    }));
    for (const [step, times] of [
      ['committed', 1],
      ['committed', 2],
      ['checkpointed', 1],
    ]) {
      rig.feed(0, 1300);
      rig.feed(times, 700);
      await rig.killAt(step, times);
    }
    rig.loseCheckpoints();
    await rig.finish();
    const held = await readWarehouse(rig.folder.path('.penstock/warehouse.duckdb'));
    // The warehouse has its own rejected records, and copies of the other's.
    const rejects = [...new Set(held.rejects)];
    expect([violations(rig.lengths, { ...held, rejects }), held.rejects.length]).toEqual([[], rejects.length * 2]);
  });

  test("from Kafka's latest offset, all start at one place, whatever the kills, and SET OFFSETS moves all", async () => {
    const [kafka, { workspace, both }] = [await FakeKafka.open(), await open()];
    const topic = await kafka.createTopic(1);
    await workspace.sql(`CREATE PIPELINE p SOURCE KAFKA BOOTSTRAP_SERVERS '${kafka.servers}' TOPIC '${topic}'
      AUTO_OFFSET_RESET 'latest' EXTRACT FORMAT json INTO t SELECT $n INTO pg.t SELECT $n`);
    workspace.write('start.sql', 'START PIPELINE p');
    await workspace.reopen(async () => {
      // The warehouse alone stores the start, and then it alone loads records.
      for (const first of [0, 2]) {
        await kafka.produce(topic, numbered(first, first + 2));
        await killedAt('committed', 1, ['run', 'start.sql', '--data', 'data', '--until-idle'], workspace.root);
      }
    });
    await catchUp(workspace);
    await catchUp(workspace, `ALTER PIPELINE p SET OFFSETS '{"0": 3}';`);
    expect(await both()).toEqual([
      [2, 3, 3],
      [2, 3, 3],
    ]);
  });

  /** Gives what runs a script from a new data directory, with the same files and server. */
  async function elsewhere({ workspace, database }) {
    const other = await Workspace.open();
    await other.sql(`CREATE CONNECTION pg TYPE = 'postgres' URL = '${database.url}'`);
    return (script) => other.run(script, { directory: workspace.root, untilIdle: true });
  }
  const loading = (table, how = '') =>
    `CREATE ${how} PIPELINE p SOURCE FILESYSTEM PREFIX 'in' EXTRACT FORMAT csv INTO pg.${table} SELECT $1; START PIPELINE p`;

  test('pipelines of one name that load other tables never share a position', async () => {
    const rig = await open();
    const { workspace, database } = rig;
    const runThere = await elsewhere(rig);
    workspace.writeOld('in/a.csv', '1\n');
    await workspace.run(`CREATE TABLE pg.u (n INT); ${loading('t')}`);
    await expect(runThere(loading('u'))).rejects.toThrow('other tables (public.t)');
    workspace.writeOld('in/b.csv', '2\n');
    await runThere(loading('u', 'OR REPLACE'));
    expect([await catchUp(workspace), workspace.logs.at(-1)]).toEqual([false, expect.stringContaining('public.u')]);
    await expect(workspace.sql('ALTER PIPELINE p RENAME TO q')).rejects.toThrow('public.u');
    await workspace.sql('DROP PIPELINE p');
    await runThere('START PIPELINE p');
    expect([await database.column('TABLE t'), await database.column('TABLE u')]).toEqual([[1], [2]]);
  });

  test('DROP PIPELINE from a new data directory reaches the target', async () => {
    const rig = await open();
    const { workspace, database } = rig;
    workspace.writeOld('in/a.csv', '1\n');
    await workspace.run(loading('t'));
    await database.sql('DROP TABLE t; CREATE TABLE t (n int)');
    const runThere = await elsewhere(rig);
    await expect(runThere(loading('t'))).rejects.toThrow('DROP PIPELINE p');
    await runThere(`DROP PIPELINE p; ${loading('t')}`);
    expect(await database.column('TABLE t')).toEqual([1]);
    await database.sql('TRUNCATE t');
    await (await elsewhere(rig))(`DROP PIPELINE IF EXISTS p; ${loading('t')}`);
    expect(await database.column('TABLE t')).toEqual([1]);
  });

  test('one that is down pauses the pipeline, which starts all the same, and gets its rows later', async () => {
    const { workspace, proxy, both } = await open();
    workspace.append('in/a.csv', '1\n');
    await workspace.sql(`${define()} START PIPELINE p`);
    await expect.poll(both).toEqual([[1], [1]]);
    proxy.isStalled = true;
    workspace.append('in/a.csv', '2\n');
    await expect.poll(() => workspace.status()).toMatchObject({ status_message: expect.stringContaining('Retrying') });
    await workspace.reopen();
    workspace.append('in/a.csv', '3\n');
    await workspace.sql(`CREATE TABLE pg.t (n INT); ${define()} START PIPELINE p`);
    expect(await both()).toEqual([[1, 2], [1]]);
    proxy.isStalled = false;
    proxy.cutAll();
    await expect.poll(both).toEqual([
      [1, 2, 3],
      [1, 2, 3],
    ]);
  });

  test('a record that one rejects loads into the other, and is shown with its connection', async () => {
    const { workspace, both } = await open('n INT', 'n INT CHECK (n <> 2)');
    workspace.writeOld('in/a.csv', '1\n2\n3\n');
    expect(await catchUp(workspace, define())).toBe(true);
    expect(await both()).toEqual([
      [1, 2, 3],
      [1, 3],
    ]);
    expect(await workspace.sql('SELECT connection_name, raw FROM sys.pipeline_errors')).toEqual([
      { connection_name: 'pg', raw: '2' },
    ]);
  });

  test('one that is added gets all the rows, from inside a row group too, and the other none twice', async () => {
    const { workspace, both } = await open('n INT CHECK (n <> 3)', 'n INT');
    await workspace.sql("COPY (SELECT range::INT AS n FROM range(1, 6)) TO 'a.parquet'");
    workspace.writeOld('in/a.parquet', readFileSync(workspace.path('a.parquet')));
    expect(
      await workspace.run(`${define('parquet', 'INTO t SELECT $1')} START PIPELINE p ERROR LIMIT 0`, {
        untilIdle: true,
      }),
    ).toBe(false);
    expect(await catchUp(workspace, define('parquet'))).toBe(true);
    expect(await both()).toEqual([
      [1, 2, 4, 5],
      [1, 2, 3, 4, 5],
    ]);
  });

  test('a file is held if it was rewritten where only one of them has loaded it', async () => {
    const { workspace, both } = await open();
    workspace.writeOld('in/a.csv', '1\n2\n');
    await catchUp(workspace, define('csv', 'INTO t SELECT $1'));
    workspace.writeOld('in/a.csv', '7\n8\n9\n');
    await catchUp(workspace, define());
    expect([await workspace.files(), await both()]).toEqual([{ 'a.csv': 'CHANGED' }, [[1, 2], []]]);
  });

  test('DROP FILE reaches each, and a RENAME or DROP that an outage interrupts is completed later', async () => {
    const { workspace, proxy, both } = await open();
    workspace.writeOld('in/a.csv', '1\n');
    await catchUp(workspace, define());
    await catchUp(workspace, "ALTER PIPELINE p DROP FILE 'in/a.csv';");
    expect(await both()).toEqual([
      [1, 1],
      [1, 1],
    ]);
    const whileDown = async (statement) => {
      proxy.isStalled = true;
      await expect(workspace.sql(statement)).rejects.toThrow('pg');
      await workspace.reopen();
      proxy.isStalled = false;
    };
    await whileDown('ALTER PIPELINE p RENAME TO q');
    expect(await workspace.run('START PIPELINE q', { untilIdle: true })).toBe(true);
    expect(await both()).toEqual([
      [1, 1],
      [1, 1],
    ]);
    await whileDown('DROP PIPELINE q');
    await workspace.run(`${define()} START PIPELINE p`.replaceAll('PIPELINE p', 'PIPELINE q'), { untilIdle: true });
    expect(await both()).toEqual([
      [1, 1, 1],
      [1, 1, 1],
    ]);
  });

  test('a connection cannot take the name of a schema', async () => {
    const workspace = await Workspace.open();
    await expect(workspace.sql("CREATE CONNECTION public TYPE = 'delta' URL = 'lake'")).rejects.toThrow(
      'could mean either',
    );
  });
});
