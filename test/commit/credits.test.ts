import { setImmediate } from 'node:timers/promises';
import { expect, test } from 'vitest';
import { Account, Budget } from '../../src/runtime/credits.ts';

const MEBIBYTE = 1024 * 1024;
const isGranted = (request) => Promise.race([request.then(() => true), setImmediate(false)]);

test('a source waits for the budget, which forces a commit and returns with it', async () => {
  const account = new Account(new Budget(4 * MEBIBYTE), 100);
  account.hold(5 * MEBIBYTE, 0);
  const request = account.acquire(MEBIBYTE);
  expect([await isGranted(request), account.isStarved]).toEqual([false, true]);
  account.release(5 * MEBIBYTE);
  expect(await isGranted(request)).toBe(true);
});

test('a source reads only a little ahead of extraction', async () => {
  const account = new Account(new Budget(100 * MEBIBYTE), 1);
  await account.acquire(MEBIBYTE);
  const request = account.acquire(MEBIBYTE);
  expect([await isGranted(request), account.isStarved]).toEqual([false, false]);
  account.scanned(MEBIBYTE);
  expect(await isGranted(request)).toBe(true);
});

test('neither an oversized request nor a blocked neighbour stalls a pipeline', async () => {
  const budget = new Budget(MEBIBYTE);
  const [blocked, other] = [new Account(budget, 1), new Account(budget, 1)];
  blocked.hold(10 * MEBIBYTE, 0);
  expect(await isGranted(other.acquire(50 * MEBIBYTE))).toBe(true);
  for (const account of [blocked, other]) account.close();
  expect(budget.used).toBe(0);
});
