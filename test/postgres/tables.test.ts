import { expect, onTestFinished, test, vi } from 'vitest';
import { PASSWORD } from '../../bench/postgres-server.ts';
import { Session } from '../../connectors/postgres/session.ts';
import { PostgresRig, withPostgres } from '../support/postgres.ts';

withPostgres('tables', (pg) => {
  const asRole = (database, role) => PostgresRig.open(database, { url: pg.server.url(database.name, undefined, role) });

  test('CREATE TABLE is passed on, and the server fills in defaults, identities and generated columns', async () => {
    const rig = await pg.open();
    await rig.workspace.sql(`CREATE TABLE pg.public.Readings (id bigint GENERATED ALWAYS AS IDENTITY, n serial, a int,
      twice int GENERATED ALWAYS AS (a * 2) STORED, tags jsonb NOT NULL DEFAULT '[1]', sync text DEFAULT current_setting('synchronous_commit'))`);
    await rig.database.sql(`ALTER DATABASE ${rig.database.name} SET synchronous_commit = off`);
    await rig.workspace.reopen();
    await rig.load('5\n6\n', 'INTO pg.READINGS SELECT $1 AS A');
    expect(await rig.database.sql('TABLE readings')).toEqual([
      { id: '1', n: 1, a: 5, twice: 10, tags: [1], sync: 'on' },
      { id: '2', n: 2, a: 6, twice: 12, tags: [1], sync: 'on' },
    ]);
    await rig.workspace.sql('CREATE OR REPLACE TABLE pg.readings (a text); CREATE TABLE pg.PUBLIC."Readings" (a text)');
    expect(await rig.database.sql('TABLE readings UNION TABLE "Readings"')).toEqual([]);
    await expect(rig.workspace.sql('CREATE TABLE pg.x (a nonsense)')).rejects.toThrow('type "nonsense" does not exist');
  });

  test('a table that is replaced while it is being described is described again', async () => {
    const rig = await pg.open();
    await rig.database.sql('CREATE TABLE t (a int)');
    const { query } = Session.prototype;
    const spy = vi.spyOn(Session.prototype, 'query').mockImplementation(async function (text, values) {
      if (text.startsWith('SELECT attname AS name')) {
        spy.mockRestore();
        await rig.database.sql('DROP TABLE t; CREATE TABLE t (a int)');
      }
      return query.call(this, text, values);
    });
    onTestFinished(() => spy.mockRestore());
    await rig.load('5\n', 'INTO pg.t SELECT $1 AS a');
    expect(Session.prototype.query).toBe(query);
    expect(await rig.database.column('TABLE t')).toEqual([5]);
  });

  test('names are matched as they are spelled, and then whatever their case', async () => {
    const rig = await pg.open();
    await rig.database.sql(`CREATE SCHEMA "My ""$1"" 'S\\"; SET search_path = "My ""$1"" 'S\\";
      CREATE TABLE t ("a" int CHECK (a > 0), "A" int, "se'lect" inet); CREATE TABLE "T" (a int); CREATE TABLE "Ab" (a int); CREATE TABLE "aB" (a int)`);
    const schema = `pg."My ""$1"" 'S\\"`;
    const errors = await rig.load(
      '1,2,::1\n0,2,::1\n1,2,x\n',
      `INTO ${schema}.t SELECT $1, $2, $3 INTO ${schema}."T" SELECT $2`,
    );
    expect(errors).toMatchObject([{ column: 'a' }, { column: "se'lect" }]);
    expect([await rig.database.sql('TABLE t'), await rig.database.sql('TABLE "T"')]).toEqual([
      [{ a: 1, A: 2, "se'lect": '::1' }],
      [{ a: 2 }],
    ]);
    await expect(rig.load('', `INTO ${schema}.ab SELECT $1`)).rejects.toThrow('could be');
    await expect(rig.load('', `INTO ${schema}.abc SELECT $1`)).rejects.toThrow(/no table .*abc to load. Did you mean/);
    await expect(rig.load('', 'INTO pg.t SELECT $1')).rejects.toThrow('There is no table pg.t');
  });

  test('a table that could lose rows apart from the horizons is refused', async () => {
    const rig = await pg.open();
    await rig.database.sql(`CREATE UNLOGGED TABLE u (a int); CREATE VIEW v AS TABLE u;
      CREATE TABLE t (a int) PARTITION BY LIST (a); CREATE UNLOGGED TABLE t1 PARTITION OF t DEFAULT`);
    for (const [table, what] of [
      ['u', 'unlogged'],
      ['v', 'a view'],
      ['t', 'unlogged'],
    ])
      await expect(rig.load('', `INTO pg.${table} SELECT $1`)).rejects.toThrow(`is ${what}`);
  });

  test('a running pipeline follows a change of type, and stops when its table is replaced', async () => {
    const rig = await pg.open();
    const values = () => rig.database.column('SELECT a::text FROM t');
    await rig.database.sql('CREATE TABLE t (a int)');
    await rig.follow();
    // Each has a binary form that the next could be mistaken for, or refuse.
    for (const [index, type] of ['int', 'real', 'bigint'].entries()) {
      await rig.database.sql(`ALTER TABLE t ALTER a TYPE ${type}`);
      rig.add(`${index + 1}\n`);
      await expect.poll(values).toEqual(['1', '2', '3'].slice(0, index + 1));
    }
    await rig.database.sql('DROP TABLE t; CREATE TABLE t (a bigint)');
    rig.add('4\n');
    await expect.poll(() => rig.workspace.logs.join()).toContain('DROP PIPELINE p');
    expect([await values(), await rig.workspace.errors()]).toEqual([[], []]);
  });

  test('a role is told what it lacks, and needs no more than that', async () => {
    const database = await pg.database();
    await database.sql(`CREATE ROLE loader LOGIN PASSWORD '${PASSWORD}'; CREATE ROLE other LOGIN PASSWORD '${PASSWORD}';
      REVOKE TEMP ON DATABASE ${database.name} FROM PUBLIC; CREATE TABLE t (a int CHECK (a > 0), secret text)`);
    const rig = await asRole(database, 'loader');
    const load = () => rig.load('1\n0\n2\n', 'INTO pg.t SELECT $1 AS a');
    await expect(load()).rejects.toThrow('CREATE SCHEMA _penstock AUTHORIZATION');
    await database.sql('CREATE SCHEMA _penstock AUTHORIZATION loader');
    await expect(load()).rejects.toThrow('permission denied for table t');
    await database.sql('GRANT INSERT (a) ON t TO loader');
    expect(await load()).toMatchObject([{ line: 2 }]);
    await database.sql(
      `GRANT TEMP ON DATABASE ${database.name} TO loader; ALTER TABLE t ENABLE ROW LEVEL SECURITY; CREATE POLICY any_row ON t USING (true)`,
    );
    expect(await load()).toMatchObject([{ line: 2, column: 'a' }]);
    expect(await database.column('SELECT a FROM t')).toEqual([1, 2, 1, 2]);
    await expect((await asRole(database, 'other')).load('', 'INTO pg.t SELECT $1 AS a')).rejects.toThrow(
      'GRANT USAGE ON SCHEMA _penstock',
    );
  });

  test('two that start at once make the schema once, and a later format is refused', async () => {
    const database = await pg.database();
    await database.sql('CREATE TABLE t (a int)');
    const rigs = [await PostgresRig.open(database), await PostgresRig.open(database)];
    const create = (rig, name) =>
      rig.workspace.sql(`CREATE PIPELINE ${name} SOURCE FILESYSTEM PREFIX 'in' EXTRACT FORMAT csv INTO pg.t SELECT $1`);
    await Promise.all(rigs.map((rig, index) => create(rig, `p${index}`)));
    expect(
      await database.column('UPDATE _penstock.format SET version = 2; SELECT count(*)::int FROM _penstock.pipelines'),
    ).toEqual([2]);
    await expect(create(rigs[0], 'q')).rejects.toThrow('format version 2');
  });
});
