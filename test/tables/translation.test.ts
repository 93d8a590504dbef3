import { expect, test } from 'vitest';
import { tokenize } from '../../src/sql/tokens.ts';
import { inspectWarehouseStatement } from '../../src/sql/warehouse-statement.ts';

const inspect = (text) => inspectWarehouseStatement(tokenize(text), text);
const spelled = (text) =>
  tokenize(text)
    .map(({ image }) => image)
    .join(' ');

test.each([
  'CREATE TABLE t (key VARCHAR(10), index DECIMAL(10, 2), shard INT, sort TEXT, comment TEXT, fulltext TEXT)',
  "CREATE TABLE t (key ENUM('a'), index STRUCT(a INT), spatial MAP(TEXT, INT), shard UNION(a INT), clustering INT)",
  'CREATE TABLE t (a INT, key AS (a + 1), index GENERATED ALWAYS AS (a), point INT, year INT, ip TEXT, hash BLOB)',
  'CREATE TABLE t (a INT8, b UINT8, c INT64, d STRING NULL, e VARIANT, f DATETIME(3), g BINARY, h SIGNED, i FLOAT(7))',
  'CREATE TABLE t (a TUPLE(INT, DOUBLE PRECISION), b TUPLE(TIME WITH TIME ZONE), c TUPLE(INT[]), d INT ARRAY, e s.point)',
  'CREATE TABLE t (a TEXT COLLATE NOCASE PRIMARY KEY, b TEXT COLLATE "binary" UNIQUE, c TEXT COLLATE de_at)',
  'CREATE TABLE t (a INT USING COMPRESSION zstd, b INT REFERENCES auto_increment ON UPDATE NO ACTION, c INT REFERENCES s.sparse)',
  'CREATE TABLE t (a INT CONSTRAINT sparse NOT NULL, b INT[] DEFAULT [1, 2], c TIMESTAMP DEFAULT now(), d "point")',
  'CREATE TABLE t (a INT, CONSTRAINT k PRIMARY KEY (a), UNIQUE (a), FOREIGN KEY (a) REFERENCES u (b), CHECK (a > 0),)',
  'CREATE TEMP TABLE t (a, comment) AS WITH engine AS (SELECT 1) SELECT 1, 2 WITH NO DATA',
  'CREATE TABLE t (a STRUCT(key INT, sparse STRUCT(key INT)) DEFAULT {key: 1, sparse: {key: 2}}, b NATIONAL CHAR VARYING(2))',
  'CREATE TABLE engine AS SELECT 1 AS comment',
  'CREATE TABLE `a b` (`key` INT, `c;d` TEXT)',
  'CREATE MACRO m(point) AS TABLE SELECT 1',
  'ALTER TABLE t ADD COLUMN first INT DEFAULT 1',
  'ALTER TABLE t ADD PRIMARY KEY (a)',
])("DuckDB's own statement is left as it is: %s", (text) => {
  expect(inspect(text).text).toBe(text);
});

test.each([
  ['a TIMESTAMP TIME KEY BUCKET(30, DAY) NOT NULL, CLUSTERING INDEX i (a)', 'a TIMESTAMP NOT NULL,'],
  ['a TIME TIME KEY BUCKET(1, HOUR), CLUSTERING KEY k (a), b BYTE', 'a TIME, b TINYINT'],
  [
    'a VARCHAR(9) COMPRESSION GDC(2) COMPRESSION ZSTD compression_level = 5, INDEX i (a) USING NGRAM(3)',
    'a VARCHAR(9),',
  ],
  ['a TUPLE<<BYTE, TUPLE<<INT COMPRESSION NONE, VARCHAR(5)>>>>[]', 'a TUPLE(TINYINT, TUPLE(INT, VARCHAR(5)))[]'],
  ['a INT(11)UNSIGNED NOT NULL, b TINYINT(1), c MEDIUMINT(8) UNSIGNED', 'a UINTEGER NOT NULL, b TINYINT, c UINTEGER'],
  ['a LONGTEXT CHARSET latin1, b TINYBLOB, c TIME(6), d JSON COLLATE utf8_bin', 'a VARCHAR, b BLOB, c TIME, d JSON'],
  ['SHARD KEY (), a INT KEY, SORT KEY `s` (a DESC), KEY (a) USING CLUSTERED COLUMNSTORE', 'a INT PRIMARY KEY,'],
  ['a INT UNIQUE KEY, FULLTEXT KEY f (a), KEY k USING BTREE (a(10)), FULLTEXT USING VERSION 2 f (a)', 'a INT UNIQUE,'],
  ['a INT, UNIQUE KEY `PRIMARY` (`a` ASC) USING HASH, UNIQUE u (a)', 'a INT, UNIQUE (`a`), UNIQUE (a)'],
  ['a INT, CONSTRAINT PRIMARY KEY USING BTREE (a), UNIQUE KEY (a) UNENFORCED RELY', 'a INT, PRIMARY KEY (a),'],
  ['a ARRAY(ARRAY(FLOAT64 NULL)) NULL, b MAP(STRING, FLOAT32)', 'a DOUBLE[][] NULL, b MAP(STRING, FLOAT)'],
  ['a TUPLE(x INT, y ARRAY(STRING)), b Nullable(Float64)', 'a STRUCT(x INT, y STRING[]), b DOUBLE'],
  ['a DATETIME(6) DEFAULT CURRENT_TIMESTAMP(6)', 'a DATETIME(6) DEFAULT CURRENT_TIMESTAMP'],
])('%s', (columns, expected) => {
  expect(spelled(inspect(`CREATE TABLE t (${columns})`).text)).toBe(spelled(`CREATE TABLE t (${expected})`));
});

test.each([
  "CREATE ROWSTORE REFERENCE TABLE t (a INT) AUTOSTATS_ENABLED=TRUE SQL_MODE='STRICT_ALL_TABLES'",
  'CREATE TABLE t (a INT) ENGINE=InnoDB AUTO_INCREMENT=7 DEFAULT CHARSET=utf8mb4 COLLATE=utf8mb4_bin, ROW_FORMAT=DYNAMIC',
  "CREATE TRANSIENT TABLE t (a INT) ENGINE = FUSE CLUSTER BY (a, a + 1) COMPRESSION = 'zstd'",
  `CREATE TABLE t (a INT) WITH STORAGESPACE = ss0, REDUNDANCY cde (PARITY), STREAMLOADER_PROPERTIES '{"a": 1}'`,
])('options for storage have no effect: %s', (text) => {
  expect(spelled(inspect(text).text)).toBe(spelled('CREATE TABLE t (a INT)'));
});

test.each([
  ['(a INT ZEROFILL)', 'ZEROFILL is not supported'],
  ['(a TIMESTAMP ON UPDATE CURRENT_TIMESTAMP)', 'ON UPDATE is not supported'],
  ['(a DOUBLE(8, 2))', 'rounds its values'],
  ["(a SET('x'))", 'SET is not supported'],
  ['(a TEXT UNSIGNED)', 'TEXT cannot be UNSIGNED'],
  ['(a TEXT COLLATE utf8_turkish_ci)', 'The collation utf8_turkish_ci is not supported'],
  ['(a TEXT CHARACTER SET binary)', 'Declare its columns as BLOB'],
  ['(a TEXT, UNIQUE KEY (a(10)))', 'first characters'],
  ['(a INT, KEY k (a) b INT)', 'Is a comma missing'],
  ['(a INT, key VARCHAR(max))', 'a column that the table does not have'],
  ["COLLATE = utf8_general_ci AS SELECT 'a'", 'cannot go with AS'],
  ['(a POINT[])', 'POINT cannot be checked in an array'],
  ['(a TUPLE<<IP>>)', 'IP cannot be checked inside another type'],
  ['(a INT) ENGINE=BLACKHOLE', 'The engine BLACKHOLE is not supported'],
  ['(a INT) RETENTION POLICY AGE 1 DAY', 'RETENTION POLICY is not supported'],
])('what would change results is refused: %s', (definition, message) => {
  expect(() => inspect(`CREATE TABLE t ${definition}`)).toThrow(message);
});

test('a definition is recorded as it was before backticks and @ made tokens', () => {
  expect(inspect('CREATE VIEW v AS SELECT `a b`, @x FROM t').creation.definition).toBe(
    'AS SELECT ` A B ` , @ X FROM T',
  );
});
