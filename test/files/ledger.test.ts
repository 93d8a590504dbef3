import { expect, test } from 'vitest';
import { randomFrom } from '../../bench/data.ts';
import { Checkpoints } from '../../src/state/checkpoints.ts';
import { Totals } from '../../src/state/totals.ts';

const horizonAt = (position, format) => ({
  epoch: 1,
  name: 'a',
  loaded: position,
  filtered: 1,
  rejected: 2,
  place: { position, line: 1, format, source: { identity: 'inode' } },
});

test('the totals are those of the checkpoints after every kind of change', () => {
  const random = randomFrom(1);
  const below = (count) => Math.floor(random() * count);
  const ledger = Checkpoints.inMemory();
  const changes = [
    (streamId) => ledger.record([{ streamId, to: horizonAt(below(100)) }]),
    (id) => ledger.note(id, { name: id, status: ['PENDING', 'LOADED', 'FAILED'][below(3)], size: below(100) }),
    (id) => ledger.note(id, undefined),
    (id) => ledger.forget([id]),
    (id) => ledger.reconcile(new Map([id, 'other'].map((each) => [each, horizonAt(below(3))]))),
  ];
  for (let round = 0; round < 1000; round++) {
    changes[below(changes.length)](String(below(8)));
    const recounted = new Totals();
    for (const checkpoint of ledger.checkpoints.values()) recounted.count(checkpoint, 1);
    expect(ledger.totals).toEqual(recounted);
  }
});

test('equal formats are kept once, and nothing changes its value', async () => {
  const ledger = Checkpoints.inMemory();
  const note = { name: 'a', status: 'LOADED', detail: { version: 'v', verified: 'v', identity: 'inode', position: 5 } };
  const horizons = new Map(['x', 'x', 'y'].map((name, index) => [String(index), horizonAt(5, { header: [name] })]));
  ledger.note('0', structuredClone(note));
  await ledger.reconcile(structuredClone(horizons));
  const [first, second, third] = ledger.checkpoints.values();
  expect([first, second, third].map(({ horizon }) => horizon)).toEqual([...horizons.values()]);
  expect(first.note).toEqual(note);
  expect(second.horizon.place.format).toBe(first.horizon.place.format);
});
