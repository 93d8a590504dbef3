import { expect, onTestFinished, test, vi } from 'vitest';
import { NO_RECORDS } from '../../src/core/stream.ts';
import { RejectStreak } from '../../src/runtime/reject-streak.ts';
import { Workspace } from '../support/workspace.ts';

/** Gives a function that moves the clock on by some minutes. */
function clock() {
  const { now } = Date;
  let ahead = 0;
  Date.now = () => now() + ahead;
  onTestFinished(() => {
    Date.now = now;
  });
  return (minutes) => {
    ahead += minutes * 60_000;
  };
}

test('a continuous pipeline that rejects everything for long pauses, unless its limit is stated', async () => {
  const [workspace, pass] = [await Workspace.open(), clock()];
  const reaches = (status) => vi.waitFor(async () => expect(await workspace.status()).toMatchObject(status), 15_000);
  const start = (clause) => workspace.sql(`START PIPELINE p ${clause}`, { sequential: false });
  await workspace.sql(`CREATE TABLE t (n INT);
    CREATE CONTINUOUS PIPELINE p SOURCE FILESYSTEM PREFIX 'in' EXTRACT FORMAT csv INTO t SELECT $1`);
  const rejectForLong = async (name, before) => {
    workspace.writeOld(`in/${name}1.csv`, 'x\n'.repeat(100_000));
    await reaches({ status: 'RUNNING', records_failed: before + 100_000 });
    pass(11);
    workspace.writeOld(`in/${name}2.csv`, 'y\n');
  };
  await start('');
  await rejectForLong('a', 0);
  const status_message = expect.stringMatching(
    /^Paused after rejecting 100,001 records in a row.*a2.csv.*ERROR LIMIT -1/,
  );
  await reaches({ status: 'FAILED', records_failed: 100_001, status_message });

  await start('ERROR LIMIT -1');
  await rejectForLong('b', 100_001);
  await reaches({ records_failed: 200_002 });
  workspace.writeOld('in/c.csv', '1\n');
  await reaches({ status: 'RUNNING', records_loaded: 1 });
});

test('a trickle goes on, a good record ends a streak, and a gibibyte pauses at once', () => {
  const pass = clock();
  const streak = new RejectStreak('p');
  const reject = (count, bytes, counts) =>
    streak.take({
      advances: [{ to: { ...NO_RECORDS, ...counts } }],
      rejected: Array(count).fill({ raw: new Uint8Array(bytes), message: '', sourceName: 'a', recordNumber: 1 }),
    });
  for (const counts of [{ loaded: 1 }, { filtered: 1 }]) {
    reject(99_998, 1);
    pass(1000);
    reject(1, 1);
    reject(1, 1, counts);
  }
  reject(1023, 2 ** 20);
  expect(() => reject(1, 2 ** 20)).toThrow('Paused after rejecting 1,024 records');
});
