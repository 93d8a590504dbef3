import { existsSync } from 'node:fs';
import { describe, expect, test } from 'vitest';
import { Workspace } from '../support/workspace.ts';

const define = (select, verb = 'CREATE', folder = 'in') =>
  `${verb} PIPELINE p SOURCE FILESYSTEM PREFIX '${folder}' EXTRACT FORMAT csv INTO t SELECT ${select};`;
const TABLE = 'CREATE TABLE t (v INT);';
const SCRIPT = `${TABLE} ${define('$1')} START PIPELINE p`;

async function loaded(content = '1\n2\n') {
  const workspace = await Workspace.open();
  workspace.writeOld('in/a.csv', content);
  await workspace.run(SCRIPT);
  return workspace;
}

describe('running a script again', () => {
  test('creates nothing twice, and loads only the files that are new', async () => {
    const workspace = await Workspace.open();
    const script = `CREATE SCHEMA s; CREATE VIEW s.one AS SELECT 1; ${TABLE} CREATE INDEX i ON t (v); ${define('$1')} START PIPELINE p`;
    workspace.writeOld('in/b.csv', '1\n');
    await workspace.run(script);
    await workspace.reopen(() => workspace.writeOld('in/a.csv', '2\n'));
    await workspace.run(
      `-- again\n${script.toLowerCase().replace('int', 'integer').replace('pipeline p source', 'batch pipeline p\n source')}`,
    );
    expect(await workspace.column('FROM t')).toEqual([1, 2]);
    expect(await workspace.status()).toMatchObject({
      status: 'COMPLETED',
      percent_complete: 1,
      files_processed: 2,
      table_names: ['public.t'],
    });
  });

  test('still works after the table was altered', async () => {
    const workspace = await loaded();
    await workspace.sql("ALTER TABLE t ADD COLUMN w INT; COMMENT ON TABLE t IS 'mine'");
    await workspace.reopen(() => workspace.writeOld('in/b.csv', '3\n'));
    expect(await workspace.run(`${TABLE} ${define('$1 AS v', 'CREATE OR REPLACE')} START PIPELINE p`)).toBe(true);
    expect(await workspace.column('SELECT v FROM t')).toEqual([1, 2, 3]);
  });

  test('refuses another definition, and points to OR REPLACE', async () => {
    const workspace = await loaded();
    await expect(workspace.sql(define('$2'))).rejects.toThrow(/another definition.*OR REPLACE/);
    await expect(workspace.sql('CREATE TABLE t (v BIGINT)')).rejects.toThrow(/another definition.*OR REPLACE/);
    await expect(workspace.sql(define('$1'), { repeatable: false })).rejects.toThrow(/already exists/);
  });

  test('does not empty a loaded table that it creates with OR REPLACE', async () => {
    const workspace = await loaded();
    await workspace.run(SCRIPT.replaceAll('CREATE', 'CREATE OR REPLACE'));
    expect(await workspace.column('FROM t')).toEqual([1, 2]);
  });
});

describe('identity', () => {
  test('OR REPLACE keeps the position, and DROP forgets it', async () => {
    const workspace = await loaded();
    workspace.append('in/a.csv', '3\n');
    await workspace.run(`${define('$1 * 10', 'CREATE OR REPLACE')} START PIPELINE p`);
    expect(await workspace.column('FROM t')).toEqual([1, 2, 30]);
    await workspace.run(`DROP PIPELINE p; DROP PIPELINE IF EXISTS p; ${SCRIPT}`);
    expect(await workspace.column('FROM t')).toEqual([1, 2, 30, 1, 2, 3]);
  });

  test.each(['DROP TABLE t; CREATE TABLE t (v INT)', 'CREATE OR REPLACE TABLE t (v INT)'])(
    'after %s it does not go on as if the rows were there',
    async (change) => {
      const workspace = await loaded();
      await workspace.sql(change, { repeatable: false });
      await workspace.reopen();
      expect(await workspace.run(SCRIPT)).toBe(false);
      expect(workspace.logs.at(-1)).toMatch(/public.t was dropped or replaced.*DROP PIPELINE p/);
      await workspace.run(`DROP PIPELINE p; ${SCRIPT}`);
      expect(await workspace.column('FROM t')).toEqual([1, 2]);
    },
  );
});

describe('a running pipeline', () => {
  async function running() {
    const workspace = await Workspace.open();
    workspace.write('in/a.csv', '1\n');
    await workspace.sql(`${TABLE} ${define('$1 AS v', 'CREATE CONTINUOUS')} START PIPELINE p`);
    await expect.poll(() => workspace.column('FROM t')).toEqual([1]);
    return workspace;
  }

  test('stops and resumes', async () => {
    const workspace = await running();
    await workspace.sql('STOP PIPELINE p');
    workspace.append('in/a.csv', '2\n');
    expect(await workspace.sql('SHOW PIPELINES')).toMatchObject([
      { pipeline_name: 'p', status: 'STOPPED', loading_mode: 'CONTINUOUS', source_type: 'FILESYSTEM' },
    ]);
    await workspace.sql('START PIPELINE P; START PIPELINE p');
    await expect.poll(() => workspace.column('FROM t')).toEqual([1, 2]);
  });

  test('goes on under a replaced definition', async () => {
    const workspace = await running();
    await workspace.sql(define('-$1 AS v', 'CREATE OR REPLACE CONTINUOUS'));
    workspace.append('in/a.csv', '2\n');
    await expect.poll(() => workspace.column('FROM t')).toEqual([1, -2]);
  });

  test('fails when its table is dropped, even while idle', async () => {
    const workspace = await running();
    await workspace.sql('DROP TABLE t');
    await expect
      .poll(() => workspace.status())
      .toMatchObject({ status: 'FAILED', status_message: expect.stringContaining('DROP PIPELINE p') });
  });

  test('keeps the columns that it was bound to by position', async () => {
    const workspace = await Workspace.open();
    const script = `CREATE TABLE t (a INT, b VARCHAR); ${define('$1, $2')} START PIPELINE p`;
    await workspace.run(script);
    await workspace.sql('ALTER TABLE t DROP a; ALTER TABLE t ADD a INT; ALTER TABLE t ADD c INT');
    workspace.write('in/a.csv', '5,7\n');
    await workspace.run(script);
    expect(await workspace.sql('FROM t')).toEqual([{ a: 5, b: '7', c: null }]);
  });

  test("converts to a column's new type, and does not let the table round", async () => {
    const workspace = await running();
    await workspace.sql('ALTER TABLE t ALTER v TYPE TINYINT; ALTER TABLE t ADD COLUMN w INT');
    workspace.append('in/a.csv', '300\n2\n');
    await expect.poll(() => workspace.column('SELECT v FROM t')).toEqual([1, 2]);
    expect(await workspace.errors()).toMatchObject([{ column: 'v', message: expect.stringContaining('TINYINT') }]);
  });
});

describe('the error limit', () => {
  test('a batch fails at its first bad record, and resumes there once it is mended', async () => {
    const workspace = await loaded('1\n2\nbad\n4\n');
    expect(await workspace.column('FROM t')).toEqual([1, 2]);
    expect(await workspace.status()).toMatchObject({
      status: 'FAILED',
      status_message: expect.stringMatching(/a.csv, record 3, column v: "bad" is not a number/),
    });
    expect(await workspace.run(SCRIPT)).toBe(false);
    expect(await workspace.errors()).toMatchObject([{ line: 3, raw: 'bad' }]);
    workspace.writeOld('in/a.csv', '1\n2\n3\n4\n');
    expect(await workspace.run(SCRIPT)).toBe(true);
    expect(await workspace.column('FROM t')).toEqual([1, 2, 3, 4]);
    expect(await workspace.errors()).toEqual([]);
  });

  test('n bad records are kept, and the next one fails the run', async () => {
    const workspace = await loaded('a\n1\nb\n2\nc\n3\n');
    expect(await workspace.run('START PIPELINE p ERROR LIMIT 2')).toBe(false);
    expect(await workspace.column('FROM t')).toEqual([1, 2]);
    expect(await workspace.run('START PIPELINE p ERROR LIMIT -1')).toBe(true);
    expect(await workspace.column('FROM t')).toEqual([1, 2, 3]);
    expect((await workspace.errors()).map(({ raw }) => raw)).toEqual(['a', 'b', 'c']);
    expect(await workspace.files()).toEqual({ 'a.csv': 'LOADED_WITH_ERRORS' });
  });
});

test('PREVIEW shows rows as they would be stored, and stores nothing', async () => {
  const workspace = await Workspace.open();
  workspace.writeOld('in/a.csv', '01\nbad\n');
  workspace.writeOld('in/b.csv', '3\n4');
  const preview = define('$1 AS v', 'PREVIEW').replace('EXTRACT', 'LIMIT 3 EXTRACT');
  expect(await workspace.sql(TABLE + preview)).toEqual([{ v: 1 }, { v: 3 }]);
  expect(workspace.logs.at(-1)).toMatch(/would reject .*a.csv, record 2, column v/);
  expect(await workspace.sql('SHOW PIPELINES')).toEqual([]);
  expect(await workspace.column(`${define('$1')} PREVIEW PIPELINE p`)).toEqual([1, 3, 4]);
  expect(await workspace.sql('FROM t')).toEqual([]);
});

test('names and text with quotes in them stay names and text', async () => {
  const workspace = await Workspace.open();
  workspace.writeOld(`it's "here"/a';--.json`, '{"a\\"); throw 1; //":"x"}\n'.repeat(50));
  await workspace.run(`CREATE TABLE "t"";--" ("c'""" VARCHAR, f VARCHAR);
    CREATE PIPELINE "p'""" SOURCE FILESYSTEM PREFIX 'it''s "here"' EXTRACT FORMAT json
    INTO "t"";--" SELECT $"a""); throw 1; //" AS "c'""", parse_filename(METADATA('filename')) AS f; START PIPELINE "p'"""`);
  expect(await workspace.sql('SELECT DISTINCT *, count(*) AS n FROM "t"";--" GROUP BY ALL')).toEqual([
    { 'c\'"': 'x', f: "a';--.json", n: 50 },
  ]);
});

describe('other SQL', () => {
  test("is split only at its own semicolons, and its paths are the script's", async () => {
    const workspace = await Workspace.open();
    await workspace.sql("COPY (SELECT $$a;b$$ AS v /* ; /* ; */ */) TO 'out.parquet' -- ;");
    expect(existsSync(workspace.path('out.parquet'))).toBe(true);
    expect(await workspace.sql("SELECT v, current_schema() AS s FROM 'out.parquet'")).toEqual([
      { v: 'a;b', s: 'public' },
    ]);
  });

  test('a COMMIT after an error says that nothing was written', async () => {
    const workspace = await Workspace.open();
    await expect(workspace.sql(`${TABLE} BEGIN; INSERT INTO t VALUES (1); SELECT nope`)).rejects.toThrow('nope');
    await expect(workspace.sql('COMMIT')).rejects.toThrow('rolled back');
    expect(await workspace.sql('FROM t')).toEqual([]);
  });

  test('after USE, a pipeline must name the schema of its table', async () => {
    const workspace = await Workspace.open();
    await expect(workspace.sql(`${TABLE} CREATE SCHEMA z; USE z; ${TABLE} ${define('$1')}`)).rejects.toThrow(
      /name this table with its schema/,
    );
  });

  test('a view over a system table works in a later process', async () => {
    const workspace = await loaded();
    await workspace.sql('CREATE VIEW mine AS SELECT records_loaded FROM sys.pipeline_status');
    await workspace.reopen();
    expect(await workspace.column('FROM mine')).toEqual([2]);
  });

  test('extensions are not downloaded', async () => {
    const workspace = await Workspace.open();
    expect(
      await workspace.column("SELECT value FROM duckdb_settings() WHERE name LIKE 'auto%_known_extensions'"),
    ).toEqual(['false', 'false']);
  });

  test('lengths hold inside lists, maps and structs', async () => {
    const workspace = await Workspace.open();
    const records = [
      { l: ['ab'], s: { n: 1, m: { k: ['abc'] }, free: 'of any length' }, c: ['a'] },
      { l: ['a', 'abc'] },
      { s: { m: { kk: [] } } },
      { s: { m: { k: ['abcd'] } } },
      { c: ['ab'] },
    ];
    const { rows, errors } = await workspace.load({
      columns: 'l VARCHAR(2)[], s STRUCT(n DECIMAL(5, 2), m MAP(CHAR(1), VARCHAR(3)[]), free TEXT), c TEXT[]',
      format: 'json',
      select: '$l, $s, CAST($c AS VARCHAR(1)[])',
      content: records.map((record) => `${JSON.stringify(record)}\n`).join(''),
    });
    expect(rows).toHaveLength(1);
    expect(errors.map(({ message }) => message)).toEqual([
      '"abc" is longer than VARCHAR(2)',
      '"kk" is longer than VARCHAR(1)',
      '"abcd" is longer than VARCHAR(3)',
      '"ab" is longer than VARCHAR(1)',
    ]);
  });

  test('lengths stay with their members when others are dropped, added or renamed', async () => {
    const workspace = await Workspace.open();
    await workspace.run(`CREATE TABLE t (s STRUCT(a VARCHAR(1), b TEXT, c VARCHAR(5)), l STRUCT(a VARCHAR(2))[], v CHAR(2), w TEXT);
      ALTER TABLE t DROP COLUMN s.a; ALTER TABLE t RENAME COLUMN s.c TO d; ALTER TABLE t ADD COLUMN s.e INT;
      ALTER TABLE t ADD COLUMN l.element.b MAP(TEXT, VARCHAR(7));
      ALTER TABLE t ADD COLUMN IF NOT EXISTS v VARCHAR(9); ALTER TABLE t ADD COLUMN IF NOT EXISTS w VARCHAR(9);
      ALTER TABLE t RENAME COLUMN v TO x`);
    const columns = await workspace.sql("SELECT comment FROM duckdb_columns() WHERE table_name = 't'");
    expect(columns.map(({ comment }) => comment)).toEqual([
      '[penstock: 2 VARCHAR(5)]',
      '[penstock: 1 VARCHAR(2), 2.2 VARCHAR(7)]',
      '[penstock: VARCHAR(2)]',
      null,
    ]);
  });

  test('a script gives its lengths to a nested column that has none', async () => {
    const workspace = await Workspace.open();
    await workspace.run('CREATE TABLE t (l VARCHAR[])');
    expect(await workspace.run('CREATE TABLE t (l VARCHAR(2)[])')).toBe(true);
    expect(await workspace.sql("SELECT comment FROM duckdb_columns() WHERE table_name = 't'")).toEqual([
      { comment: '[penstock: VARCHAR(2)]' },
    ]);
  });

  test("a column's length follows ALTER and outlives a comment", async () => {
    const workspace = await Workspace.open();
    workspace.writeOld('in/a.csv', 'abcd,x\nabcde,x\na,xy\n');
    await workspace.run(`CREATE TABLE t (v VARCHAR(3)); ALTER TABLE t ALTER v TYPE VARCHAR(4); ALTER TABLE t ADD w CHAR(1);
      COMMENT ON COLUMN t.v IS 'mine'; ${define('$1, $2')} START PIPELINE p ERROR LIMIT 2`);
    expect(await workspace.sql('FROM t')).toEqual([{ v: 'abcd', w: 'x' }]);
  });
});
