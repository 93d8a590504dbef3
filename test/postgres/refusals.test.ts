import { expect, test } from 'vitest';
import { withPostgres } from '../support/postgres.ts';

const trigger = (body, when = 'BEFORE INSERT', manner = '') => `
  CREATE FUNCTION judge() RETURNS trigger LANGUAGE plpgsql AS $$ BEGIN ${body}; RETURN NEW; END $$;
  CREATE ${manner && 'CONSTRAINT'} TRIGGER judge ${when} ON t ${manner} FOR EACH ROW EXECUTE FUNCTION judge()`;
const PARENTS = 'CREATE TABLE parent (id int PRIMARY KEY); INSERT INTO parent VALUES (1), (2)';

/** A table, its records, the values of `a` that load, and each rejected line with its column and message. */
const CASES = {
  'T1: a NUL': ['CREATE TABLE t (a int, b text)', '1,x 2,y\0z 3,x', [1, 3], [[2, 'b', /NUL/]]],
  'a check': ['CREATE TABLE t (a int, b int CHECK (b > 0))', '1,1 2,0 3,', [1, 3], [[2, 'b', /t_b_check/]]],
  'a key, in the table or earlier in the batch': [
    'CREATE TABLE t (a int, b int UNIQUE, id serial PRIMARY KEY); INSERT INTO t VALUES (0, 9)',
    '1,1 2,9 3,1 4, 5,',
    [0, 1, 4, 5],
    [
      [2, 'b', /\(b\)=\(9\) already exists/],
      [3, 'b', /duplicate key/],
    ],
  ],
  'a row that is refused takes no key': [
    'CREATE TABLE t (a int UNIQUE CHECK (a > 0), b text); CREATE UNIQUE INDEX ON t (lower(b))',
    '0,x 1,x 2,X 2,y',
    [1, 2],
    [
      [1, 'a', /check/],
      [3, null, /duplicate key/],
    ],
  ],
  'a deferred reference': [
    `${PARENTS}; CREATE TABLE t (a int, b int REFERENCES parent INITIALLY DEFERRED)`,
    '1,1 2,3 3,',
    [1, 3],
    [[2, 'b', /foreign key/]],
  ],
  'a reference to an earlier row of the batch': [
    'CREATE TABLE t (a int PRIMARY KEY, b int REFERENCES t)',
    '1, 2,1 3,9 4,3 5,2',
    [1, 2, 5],
    [
      [3, 'b', /foreign key/],
      [4, 'b', /foreign key/],
    ],
  ],
  'references to later rows, in a chain and in a circle, one of them twice': [
    'CREATE TABLE t (a int PRIMARY KEY, b int REFERENCES t INITIALLY DEFERRED)',
    '1,2 2,3 2,3 4,5 5,99 6,7 8,6 9,1 7,6 3,',
    [1, 2, 3, 6, 7, 8, 9],
    [
      [3, 'a', /duplicate key/],
      [4, 'b', /foreign key/],
      [5, 'b', /foreign key/],
    ],
  ],
  'a bad value among rows that a deferred trigger takes only together': [
    `CREATE TABLE t (a int, b int); ${trigger('ASSERT (SELECT sum(b) FROM t) = 0', 'AFTER INSERT', 'INITIALLY DEFERRED')}`,
    `1,5 ${'x,0 '.repeat(64)}2,-5`,
    [1, 2],
    Array.from({ length: 64 }, (_, index) => [index + 2, 'a', /not a number/]),
  ],
  'an exclusion': [
    'CREATE TABLE t (a int, b int, EXCLUDE (b WITH =) DEFERRABLE INITIALLY DEFERRED)',
    '1,1 2,1 3,2',
    [1, 3],
    [[2, 'b', /exclusion/]],
  ],
  'a trigger, which also mends rows': [
    `CREATE TABLE t (a int, b int CHECK (b > 0), c int NOT NULL); ${trigger(`NEW.b := abs(NEW.b); NEW.c := 1; IF NEW.a = 2 THEN RAISE 'not two' USING ERRCODE = 'U0001'; END IF`)}`,
    '1,-1 2,1 3,1',
    [1, 3],
    [[2, null, /^not two$/]],
  ],
  'a deferred trigger': [
    `CREATE TABLE t (a int, b int); ${trigger('ASSERT NEW.b > 0', 'AFTER INSERT', 'INITIALLY DEFERRED')}`,
    '1,1 2,0 3,1',
    [1, 3],
    [[2, null, /assertion failed/]],
  ],
  'an enum': [`CREATE TYPE e AS ENUM ('x'); CREATE TABLE t (a int, b e)`, '1,x 2,y 3,', [1, 3], [[2, 'b', /enum/]]],
  'a domain': [
    'CREATE DOMAIN d AS int CHECK (VALUE > 0); CREATE TABLE t (a int, b d)',
    '1,1 2,0 3,1',
    [1, 3],
    [[2, 'b', /domain/]],
  ],
  'no partition': [
    'CREATE TABLE t (a int, b int) PARTITION BY LIST (b); CREATE TABLE t1 PARTITION OF t FOR VALUES IN (1); CREATE TABLE t2 PARTITION OF t FOR VALUES IN (2)',
    '1,1 2,3 3,2',
    [1, 3],
    [[2, null, /no partition/]],
  ],
  'a generated column': [
    'CREATE TABLE t (a int, b int, c int GENERATED ALWAYS AS (1 / b) STORED)',
    '1,1 2,0 3,1',
    [1, 3],
    [[2, null, /division by zero/]],
  ],
};

withPostgres('rows that the server refuses', (pg) => {
  test('each is rejected alone, with its column, and kept in the server too', async () => {
    const rig = await pg.open();
    for (const [name, [table, records, loaded, rejected]] of Object.entries(CASES)) {
      await rig.database.sql(`DROP SCHEMA public CASCADE; CREATE SCHEMA public; ${table}`);
      const errors = await rig.load(`${records.replaceAll(' ', '\n')}\n`, 'INTO pg.t SELECT $1 AS a, $2 AS b');
      expect(errors, name).toEqual(
        rejected.map(([line, column, message]) => ({ line, column, message: expect.stringMatching(message) })),
      );
      expect(await rig.database.column('SELECT a FROM t ORDER BY a'), name).toEqual(loaded);
      expect(await rig.database.column(`SELECT raw FROM _penstock.rejects ORDER BY position`), name).toEqual(
        rejected.map(([line]) => Buffer.from(records.split(' ')[line - 1])),
      );
    }
  });

  test('a record that one table refuses is in none, and its rows may refer to each other', async () => {
    const rig = await pg.open();
    await rig.database.sql(
      `CREATE TABLE parent (id int PRIMARY KEY CHECK (id <> 2)); CREATE TABLE t (id int REFERENCES parent INITIALLY DEFERRED)`,
    );
    expect(await rig.load('1\n2\n3\n', 'INTO pg.t SELECT $1 INTO pg.parent SELECT $1')).toMatchObject([{ line: 2 }]);
    expect(await rig.database.column('TABLE t UNION ALL TABLE parent')).toEqual([1, 3, 1, 3]);
  });

  test.each([
    ['a key', 'CREATE TABLE t (a int PRIMARY KEY)'],
    ['a trigger', `CREATE TABLE t (a int); ${trigger('ASSERT NEW.a > 0')}`],
  ])('rows that break %s, one in a hundred, take a few commits, and not one each', async (_, table) => {
    const rig = await pg.open();
    await rig.database.sql(table);
    const lines = Array.from({ length: 20_000 }, (_, n) => `${n % 100 === 99 ? 0 : n + 1}\n`);
    const errors = await rig.load(lines.join(''), 'INTO pg.t SELECT $1');
    const [{ rows, commits }] = await rig.database.sql(
      'SELECT count(*)::int AS rows, count(DISTINCT xmin::text)::int AS commits FROM t',
    );
    expect(errors.length).toBe(table.includes('KEY') ? 199 : 200);
    expect([rows + errors.length, commits < 5]).toEqual([20_000, true]);
  });

  test.each([
    ['40P01', 'a deadlock'],
    ['53100', 'a full disk'],
    ['53200', 'a lack of memory'],
  ])('%s, %s, is waited out, even while refused rows are sought', async (code) => {
    const rig = await pg.open();
    const body = `IF NEW.a = 2 THEN IF nextval('tries') IN (1, 2, 3) THEN RAISE 'trouble' USING ERRCODE = '${code}'; END IF; END IF`;
    await rig.database.sql(`CREATE SEQUENCE tries; CREATE TABLE t (a int CHECK (a > 0)); ${trigger(body)}`);
    expect(await rig.load('0\n1\n2\n', 'INTO pg.t SELECT $1')).toMatchObject([{ line: 1 }]);
    expect(await rig.database.column('TABLE t')).toEqual([1, 2]);
    expect(rig.workspace.logs.join()).toContain('trouble; retrying');
  });

  test('a fault of the table stops the pipeline, and rejects nothing', async () => {
    const rig = await pg.open();
    await rig.database.sql(`CREATE SEQUENCE few MAXVALUE 2; CREATE TABLE t (a int, id int DEFAULT nextval('few'))`);
    await expect(rig.load('1\n2\n3\n', 'INTO pg.t SELECT $1 AS a')).rejects.toThrow('reached maximum value');
    await rig.database.sql(`${trigger('PERFORM FROM absent')}; ALTER TABLE t DROP id`);
    await expect(rig.load('1\n', 'INTO pg.t SELECT $1 AS a')).rejects.toThrow('"absent" does not exist');
    expect([await rig.workspace.errors(), await rig.database.sql('TABLE t')]).toEqual([[], []]);
  });

  test('a database in another encoding rejects what it cannot store', async () => {
    const rig = await pg.open('ENCODING LATIN1 TEMPLATE template0');
    await rig.database.sql('CREATE TABLE t (a int, b text)');
    expect(await rig.load('1,é\n2,€\n€,x\n', 'INTO pg.t SELECT $1, $2')).toMatchObject([{ line: 2 }, { line: 3 }]);
    expect(await rig.database.sql('TABLE t')).toEqual([{ a: 1, b: 'é' }]);
  });
});
