import { readFileSync } from 'node:fs';
import { expect, test } from 'vitest';
import { Workspace } from '../support/workspace.ts';

test('groups that are joined into one keep their own dictionaries', async () => {
  const workspace = await Workspace.open();
  const rowsOf = (
    first,
    count,
  ) => `SELECT range AS id, 'too long to be inline ' || range // 1000 || ' ' || range % 7 AS name,
    CASE WHEN range % 5 > 0 THEN range // 999 END AS n, {a: range // 1500} AS s FROM range(${first}, ${first + count})`;
  const options = ['', ", PARQUET_VERSION 'v2'", ', DICTIONARY_SIZE_LIMIT 0', '', ', COMPRESSION zstd', ''];
  for (const [index, more] of options.entries()) {
    await workspace.sql(`COPY (${rowsOf(index * 4500, 4500)}) TO 'made.parquet' (ROW_GROUP_SIZE 2048${more})`);
    workspace.writeOld(`in/${index}.parquet`, readFileSync(workspace.path('made.parquet')));
  }
  await workspace.run(`CREATE TABLE t (id BIGINT, name VARCHAR, n BIGINT, a BIGINT);
    CREATE PIPELINE p SOURCE FILESYSTEM PREFIX 'in' EXTRACT FORMAT parquet
    INTO t SELECT $id, upper($name), $n, $s.a WHERE $name NOT LIKE '% 3'; START PIPELINE p`);
  const expected = `SELECT id, upper(name), n, s.a FROM (${rowsOf(0, 27_000)}) WHERE name NOT LIKE '% 3'`;
  const differing = `SELECT count(*) FROM ((FROM t EXCEPT ALL ${expected}) UNION ALL (${expected} EXCEPT ALL FROM t))`;
  expect(await workspace.column(differing)).toEqual([0]);
});

test('a decimal with more digits than its type fails its file, and is not taken for another number', async () => {
  const workspace = await Workspace.open();
  // Each is written with the first precision, and then said to have the second. Only the last fits that.
  const cases = [
    [9, 4, 65_537],
    [9, 6, -1_000_000],
    [18, 9, 2 ** 32 + 1],
    [37, 9, 2 ** 32 - 1],
    [37, 4, -9999],
  ];
  for (const [shape, wrap] of Object.entries({ flat: (sql) => sql, list: (sql) => `[${sql}]` })) {
    for (const [index, [written, stated, value]] of cases.entries()) {
      await workspace.sql(
        `COPY (SELECT ${wrap(`CAST(${value} AS DECIMAL(${written}))`)} AS ${shape}) TO 'made.parquet'`,
      );
      const bytes = readFileSync(workspace.path('made.parquet'));
      const scaleAndPrecision = Buffer.of(0x15, 0, 0x15, written * 2);
      const footer = bytes.length - 8 - bytes.readUInt32LE(bytes.length - 8);
      for (let at = bytes.indexOf(scaleAndPrecision, footer); at >= 0; at = bytes.indexOf(scaleAndPrecision, at))
        bytes[at + 3] = stated * 2;
      workspace.writeOld(`in/${shape}-${index}.parquet`, bytes);
    }
  }
  await workspace.run(
    `CREATE TABLE t (a BIGINT, b BIGINT); CREATE CONTINUOUS PIPELINE p SOURCE FILESYSTEM PREFIX 'in' EXTRACT FORMAT parquet
     INTO t SELECT $flat, $list[1]; START PIPELINE p`,
    { untilIdle: true },
  );
  expect(await workspace.column('SELECT coalesce(a, b) FROM t')).toEqual([-9999, -9999]);
  expect(workspace.logs.filter((line) => line.includes('a value has too many digits for its type'))).toHaveLength(8);
});
