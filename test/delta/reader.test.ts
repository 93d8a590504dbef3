import { execFileSync } from 'node:child_process';
import { rmSync } from 'node:fs';
import { fileURLToPath } from 'node:url';
import { expect, test } from 'vitest';
import { Workspace } from '../support/workspace.ts';
import { logFile } from './replay.ts';

const { PYTHON } = process.env;
const SCRIPT = fileURLToPath(new URL('read.py', import.meta.url));
if (!PYTHON) console.warn('Skipping a test: set PYTHON to a Python that has pyarrow, and deltalake if it can.');

/** Each column's type, its value in the input, and what Python makes of that. */
const VALUES = {
  tiny: ['TINYINT', -128, '-128'],
  big: ['BIGINT', '9223372036854775807', '9223372036854775807'],
  single: ['FLOAT', 0.5, '0.5'],
  wide: ['DOUBLE', 1e300, '1e+300'],
  price: ['DECIMAL(5,2)', '-1.5', '-1.50'],
  exact: ['DECIMAL(38,10)', '1234567890123456789012345678.0123456789', '1234567890123456789012345678.0123456789'],
  yes: ['BOOLEAN', true, 'True'],
  note: ['VARCHAR', 'naïve 😀 "text"\n', 'naïve 😀 "text"\n'],
  bytes: ['BLOB', 'ab', '6162'],
  born: ['DATE', '1500-03-01', '1500-03-01'],
  instant: ['TIMESTAMPTZ', '2024-01-01 01:02:03.000004+01:00', '2024-01-01 00:02:03.000004+00:00'],
  wall: ['TIMESTAMP', '1969-12-31 23:59:59.999999', '1969-12-31 23:59:59.999999'],
  list: ['INT[]', [1, null], ['1', null]],
  nest: ['STRUCT(a INT, b VARCHAR[])', { a: 1, b: [] }, { a: '1', b: [] }],
  pairs: ['MAP(VARCHAR, INT)', { k: 1 }, [['k', '1']]],
};
const PLACES = ['plain', 'a b/c%20+é=:', null];

const pick = (index, isEmpty) =>
  Object.fromEntries(Object.entries(VALUES).map(([name, each]) => [name, isEmpty ? null : each[index]]));

test.skipIf(!PYTHON)(
  "a reader that is not ours finds every value, from the log and from Penstock's checkpoint",
  async ({ annotate }) => {
    const workspace = await Workspace.open();
    const table = workspace.path('lake/t');
    const columns = Object.entries(VALUES).map(([name, [type]]) => `${name} ${type}`);
    await workspace.sql(`CREATE CONNECTION lake TYPE = 'delta' URL = 'lake';
    CREATE TABLE lake.t (n INT NOT NULL, place VARCHAR, day DATE, ${columns}) PARTITIONED BY (place, day);
    CREATE PIPELINE p SOURCE FILESYSTEM PREFIX 'in' EXTRACT FORMAT json
    INTO lake.t SELECT ${['n', 'place', 'day', ...Object.keys(VALUES)].map((name) => `$${name}`)}`);
    const expected = [];
    async function load(count) {
      for (let left = count; left > 0; left--) {
        const n = expected.length;
        const keys = { n: String(n), place: PLACES[n % 3], day: n % 2 ? '2024-02-29' : null };
        workspace.writeOld(`in/${n}.json`, `${JSON.stringify({ ...keys, ...pick(1, n % 4 === 3) })}\n`);
        expected.push({ ...keys, ...pick(2, n % 4 === 3) });
        expect(await workspace.run('START PIPELINE p')).toBe(true);
      }
    }
    async function confirm() {
      const { reader, rows } = JSON.parse(execFileSync(PYTHON, [SCRIPT, table], { encoding: 'utf8' }));
      await annotate(reader);
      expect(rows.sort((left, right) => left.n - right.n)).toEqual(expected);
    }

    await load(6);
    await confirm();
    await load(5);
    for (let version = 0; version < 10; version++) rmSync(logFile(table, version));
    await confirm();
  },
);
