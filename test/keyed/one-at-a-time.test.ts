import { expect, test } from 'vitest';
import { Workspace } from '../support/workspace.ts';
import { onBothTargets, picker, Rig } from './rig.ts';

const LARGEST_INT = 2 ** 31 - 1;

/** Applies records singly to rows of (k, n, u, v). It shares no code with the engine. */
function model(
  records,
  { action, versioned, assignsV = versioned, isSound = () => true, isUnique, rowsOf = (record) => [record] },
) {
  let table = { rows: [], graves: new Map() };
  const counts = { loaded: 0, filtered: 0, rejected: [] };
  const apply = ({ rows, graves }, { k, n, u, v, gone, mode = action }) => {
    if (gone && k === null) throw new Error('no key');
    const stored = k === null ? undefined : rows.find((row) => row.k === k);
    if (versioned && k !== null && v <= Math.max(stored?.v ?? -1, graves.get(k) ?? -1)) return false;
    if (!gone && stored && mode === 'skip') return false;
    if (stored) rows.splice(rows.indexOf(stored), 1);
    if (gone) return Boolean(graves.set(k, v));
    const row =
      stored && mode === 'update' ? { ...stored, n: stored.n + n, v: assignsV ? v : stored.v } : { k, n, u, v };
    const isTaken = isUnique && row.u !== null && rows.some((other) => other.u === row.u);
    if (row.n > LARGEST_INT || !isSound(row) || isTaken) throw new Error('refused');
    return Boolean(rows.push(row));
  };
  records.forEach((record, index) => {
    const trial = structuredClone(table);
    try {
      const made = rowsOf(record).map((row) => apply(trial, row));
      counts[made.includes(true) ? 'loaded' : 'filtered']++;
      table = trial;
    } catch {
      counts.rejected.push(index);
    }
  });
  return { ...counts, rows: table.rows.map(({ k, n, u, v }) => JSON.stringify([k, n, u, v])).sort() };
}

const SELECT = 'INTO {t} SELECT $k, $n, $u, $v';
const ADD = 'ON DUPLICATE KEY UPDATE n = n + VALUES(n)';
const PLAIN = 'k INT UNIQUE, n INT, u INT, v INT';
const CHECKED = 'k INT UNIQUE, n INT CHECK (n BETWEEN 0 AND 9), u INT, v INT';
const isSound = ({ n }) => n >= 0 && n <= 9;
const neverGone = (record) => [{ ...record, gone: false }];

const CASES = {
  skip: [PLAIN, `${SELECT} ON DUPLICATE KEY SKIP DELETE WHEN $gone`, { action: 'skip' }],
  replace: [PLAIN, `${SELECT} ON DUPLICATE KEY REPLACE`, { action: 'replace', rowsOf: neverGone }],
  'replace, with a CHECK': [CHECKED, `${SELECT} DELETE WHEN $gone`, { action: 'replace', isSound }],
  'update, with overflows': [PLAIN, `${SELECT} ${ADD} DELETE WHEN $gone`, { action: 'update' }],
  'a counter and an overwrite': [
    PLAIN,
    `${SELECT} ${ADD}, v = VALUES(v)`,
    { action: 'update', assignsV: true, rowsOf: neverGone },
  ],
  'update by version, with a CHECK': [
    CHECKED,
    `${SELECT} ${ADD} DELETE WHEN $gone VERSION BY v`,
    { action: 'update', versioned: true, isSound },
  ],
  'replace, with a second unique key': [
    'k INT PRIMARY KEY, n INT, u INT UNIQUE, v INT',
    `${SELECT} DELETE WHEN $gone`,
    { action: 'replace', isUnique: true, isSound: ({ k }) => k !== null },
  ],
  'two blocks, one of which explodes': [
    CHECKED,
    `INTO {t} SELECT EXPLODE_OUTER($ks[]) AS k, $n AS n, $u AS u, $v AS v ${ADD} ${SELECT} WHERE $u = 1 DELETE WHEN $gone`,
    {
      isSound,
      rowsOf: (record) => [
        ...record.ks.map((k) => ({ ...record, k, gone: false, mode: 'update' })),
        ...(record.u === 1 ? [{ ...record, mode: 'replace' }] : []),
      ],
    },
  ],
};

async function expectAsModel(rig, [columns, into, rules], records, size) {
  const { rows, errors, ...counts } = await rig.load(columns, into, records, size);
  expect({ ...counts, rows: rows.map((row) => JSON.stringify(row)).sort() }).toEqual(model(records, rules));
}

test.each([
  ['skip', [PLAIN, `${SELECT} ON DUPLICATE KEY SKIP`, { action: 'skip', rowsOf: neverGone }]],
  ['replace', [PLAIN, `${SELECT} DELETE WHEN $gone`, { action: 'replace' }]],
  ['replace by version', [PLAIN, `${SELECT} DELETE WHEN $gone VERSION BY v`, { action: 'replace', versioned: true }]],
])('%s ends as if records came singly, where batches of new keys are followed by others', async (name, load) => {
  const pick = picker(name.length * 7919);
  const recordsOf = (keys, gone = [false]) =>
    keys.map((k) => ({ k, n: pick([1, 2, 3]), u: pick([1, 2, null]), v: pick([1, 2, 3, 4, 5]), gone: pick(gone) }));
  const any = Array.from({ length: 20 }, () => pick([1, 2, 7, 8, 30, 31, null]));
  const batches = [
    recordsOf([1, 2, null, null]),
    recordsOf([3, 4, 5, 6]),
    [...recordsOf([7, 8, 9]), { k: 10, v: 9, gone: true }],
    recordsOf([11, 12, 13, 14]),
    recordsOf([15, 16, 17, 18]),
    recordsOf([10, 19, 20, name === 'replace' ? 20 : 21]),
    recordsOf(any, [false, false, true]),
  ];
  const records = batches.flat().map((record) => ({ n: null, u: null, ...record }));
  await expectAsModel(new Rig(await Workspace.open()), load, records, [4, 4, 4, 4, 4, 4, 10, 10]);
});

onBothTargets((open) => {
  test.each(Object.entries(CASES))('%s ends as if records came singly, at any batch size', async (name, load) => {
    const pick = picker(name.length * 7919);
    const keys = [1, 2, 3, 4];
    const records = Array.from({ length: 24 }, (_, index) => ({
      k: pick([...keys, ...keys, null]),
      ks: [pick(keys), pick(keys)],
      n: pick([1, 1, 2, 2, 3, 0, 4, -1, -2, 1, LARGEST_INT - 2]),
      u: pick([1, 2, 3, 4, 5, 6, null]),
      v: (index >> 2) + pick([0, 1, 2, 3, 4]),
      gone: pick([false, false, false, false, true]),
    }));
    const rig = await open();
    for (const size of [9, 24]) await expectAsModel(rig, load, records, size);
  });

  test('a column may be called rowid', async () => {
    const records = ['a', 'b', 'c'].map((rowid) => ({ k: 1, rowid }));
    const into = 'INTO {t} SELECT $k, $rowid ON DUPLICATE KEY UPDATE rowid = rowid || VALUES(rowid)';
    expect((await (await open()).load('k INT UNIQUE, rowid TEXT', into, records, 2)).rows).toEqual([[1, 'abc']]);
  });

  test('counters take NULLs, and an overflow on the way, as if records came singly', async () => {
    const rig = await open();
    const columns = 'k INT UNIQUE, n INT NOT NULL, price DECIMAL(5,2), first INT, last INT';
    const into = `INTO {t} SELECT $k, $n, $price, $i AS first, $i AS last ${ADD}, price = VALUES(price) + price, last = VALUES(last)`;
    const records = [
      [1, 1, 0.25],
      [2, 1, 1],
      [1, null, 1],
      [null, 7, 1],
      [2, 2, null],
      [1, -3, 0.5],
      [1, 1, 999.5],
      [1, 1, -999],
      [null, 8, 1],
      [2, 1, 1],
    ].map(([k, n, price]) => ({ k, n, price }));
    for (const size of [3, 6, 10]) {
      const { loaded, rejected } = await rig.load(columns, into, records, size);
      expect([loaded, rejected]).toEqual([8, [2, 6]]);
      expect(await rig.rows('SELECT k, n, (price * 100)::INT AS cents, first, last FROM t ORDER BY first')).toEqual([
        [1, -1, -99825, 0, 7],
        [2, 4, null, 1, 9],
        [null, 7, 100, 3, 3],
        [null, 8, 100, 8, 8],
      ]);
    }
  });

  test('a record that one table skips is loaded if another takes it, though a later record replaces it there', async () => {
    const rig = await open();
    await rig.sql('CREATE TABLE firsts (k INT PRIMARY KEY, n INT)');
    const firsts = rig.t.replace(/t$/, 'firsts');
    const into = `INTO {t} SELECT $k, $n ON DUPLICATE KEY REPLACE INTO ${firsts} SELECT $k, $n ON DUPLICATE KEY SKIP`;
    const records = [1, 2, 3].map((n) => ({ k: 1, n }));
    expect(await rig.load('k INT PRIMARY KEY, n INT', into, records)).toMatchObject({ loaded: 3, rows: [[1, 3]] });
  });
});
