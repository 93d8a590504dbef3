import { expect, test } from 'vitest';
import { Workspace } from '../support/workspace.ts';
import { column, craft, decimals, list, map, struct, timestamps, writeOrc } from './write.ts';

const YEAR_9999 = (Date.UTC(9999, 11, 31) - Date.UTC(2015, 0)) / 1000;

async function loader() {
  const workspace = await Workspace.open();
  return (content, columns, select) => workspace.load({ content, columns, select, format: 'orc', name: 'a.orc' });
}

test('a bad value rejects its row, and the others load', async () => {
  const load = await loader();
  const file = craft(4, {
    id: column('int', [1, 2, 3, 4]),
    note: column('string', ['a note that is not short', Buffer.from('this is not UTF-8: \xff', 'latin1'), 'c', null]),
    tags: map([1, 0, 3, 1], column('string', ['a', 'b', 'b', null, 'c']), column('int', [1, 2, 3, 4, 5])),
  });
  const { rows, errors } = await load(file, 'id INT, note VARCHAR, tags MAP(VARCHAR, INT)', '$id, $note, $tags');
  expect(rows).toEqual([
    [1, 'a note that is not short', [{ key: 'a', value: 1 }]],
    [4, null, [{ key: 'c', value: 5 }]],
  ]);
  expect(errors.map(({ line, message }) => [Number(line), message])).toEqual([
    [2, "the file's column note has a value that is not valid UTF-8"],
    [3, "the file's column tags has a value that is a map with a NULL key"],
  ]);
});

test('values that no one type holds reach their columns exactly', async () => {
  const load = await loader();
  const times = timestamps([[YEAR_9999], [0, 123_456_001]]);
  const file = craft(2, {
    at: times,
    instant: { ...times, kind: 'instant' },
    amount: decimals([
      [10n ** 30n, 0],
      [1, 20],
    ]),
  });
  const { rows } = await load(file, 'at_ TIMESTAMP, instant TIMESTAMPTZ, amount VARCHAR', '$at, $instant, $amount');
  expect(rows).toEqual([
    ['9999-12-31 00:00:00', '9999-12-31 00:00:00+00', `1${'0'.repeat(30)}`],
    ['2015-01-01 00:00:00.123456', '2015-01-01 00:00:00.123456+00', `0.${'0'.repeat(19)}1`],
  ]);
  const instant = craft(1, { at: { ...timestamps([[0, 1]]), kind: 'instant' } });
  expect((await load(instant, 'at_ TIMESTAMP_NS', '$at')).rows).toEqual([['2015-01-01 00:00:00.000000001']]);
});

test('paths lead into structs and lists, and one that leads nowhere is NULL', async () => {
  const load = await loader();
  const pair = () => struct({ x: column('int', [1, 2]), y: column('string', ['a', 'b']) });
  const file = craft(2, { one: pair(), other: pair(), many: list([2, 0], pair()) });
  const { rows } = await load(file, 'y VARCHAR, z INT, xs INT[], absent INT', '$one.y, $other.z, $many[].x, $absent');
  expect(rows).toEqual([
    ['a', null, [1, 2], null],
    ['b', null, [], null],
  ]);
});

test('members whose names differ only by case, and empty structs, load', async () => {
  const load = await loader();
  const cased = () => ({ n: column('int', [1]), N: column('int', [2]) });
  const file = craft(1, { ...cased(), inner: struct(cased()), empty: struct({}) });
  expect((await load(file, 'a INT, b INT, c INT', '$n, $N, $inner.N')).rows).toEqual([[1, 2, 2]]);
  expect((await load(file, 'a JSON, b JSON', '$inner, $empty')).rows).toEqual([['{"n":1,"N_1":2}', '{}']]);
  await expect(load(file, 'a INT, b INT', '$inner.n, $inner.N')).rejects.toThrow('several members named "N"');
});

test('a file that is cut short fails, and loads nothing', async () => {
  const load = await loader();
  const file = writeOrc({ id: 'int' }, [{ id: 1 }, { id: 2 }], { stripeRows: 1 });
  await expect(load(file.subarray(0, -10), 'id INT', '$id')).rejects.toThrow(/a\.orc.*cut short/);
});
