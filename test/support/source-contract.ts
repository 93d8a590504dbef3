import { describe, expect, test } from 'vitest';
import { randomFrom } from '../../bench/data.ts';
import { COLUMNS, FORMATS, problemsOf, record } from './checker.ts';
import { COMMIT_STEPS, CrashRig } from './crash.ts';
import { Folder } from './folder.ts';
import { Workspace } from './workspace.ts';

/**
 * What every source must do. `open(folder)` makes an empty source with room for streams 0 to 2, and
 * gives `{ source, send }`: the text after SOURCE, and `send(stream, texts)`, which adds records to
 * the end of a stream, one for each text, and resolves once they can be read.
 * `killedIn` lists the formats for the costly kills at random moments. The other cases cover both formats.
 */
export function sourceContract(open, killedIn = ['csv', 'json']) {
  async function feeder(folder, format) {
    const { source, send } = await open(folder);
    const lengths = [0, 0, 0];
    const feed = async (stream, count) => {
      const from = lengths[stream];
      lengths[stream] += count;
      await send(
        stream,
        Array.from({ length: count }, (_, index) => FORMATS[format].text(record(stream, from + index))),
      );
    };
    return { source, lengths, feed };
  }

  async function rigFor(format) {
    const folder = new Folder();
    const { source, lengths, feed } = await feeder(folder, format);
    return { rig: Object.assign(new CrashRig(folder, source, format), { lengths }), feed };
  }

  async function workspaceFor(format) {
    const workspace = await Workspace.open();
    const { source, lengths, feed } = await feeder(workspace, format);
    const { extract, select } = FORMATS[format];
    await workspace.sql(
      `CREATE TABLE t (${COLUMNS}); CREATE CONTINUOUS PIPELINE p SOURCE ${source} EXTRACT FORMAT ${extract} INTO t SELECT ${select}`,
    );
    return { workspace, feed, problems: () => problemsOf(workspace, lengths) };
  }

  describe.each(['csv', 'json'])('%s', (format) => {
    test('a running pipeline picks up what arrives, and resumes after STOP', async () => {
      const { workspace, feed, problems } = await workspaceFor(format);
      await feed(0, 100);
      await workspace.sql('START PIPELINE p');
      await expect.poll(problems).toEqual([]);
      await feed(0, 1000);
      await feed(1, 1);
      await expect.poll(problems).toEqual([]);
      await workspace.sql('STOP PIPELINE p');
      await feed(2, 20);
      await workspace.sql('START PIPELINE p');
      await expect.poll(problems).toEqual([]);
    });

    test('a run until idle ends, and after failing at a bad record resumes without duplicates', async () => {
      const { workspace, feed, problems } = await workspaceFor(format);
      expect(await workspace.run('START PIPELINE p', { untilIdle: true })).toBe(true);
      await feed(1, 1500);
      expect(await workspace.sql('PREVIEW PIPELINE p LIMIT 2')).toEqual([record(1, 0), record(1, 1)]);
      expect(await workspace.run('START PIPELINE p ERROR LIMIT 1', { untilIdle: true })).toBe(false);
      expect(await workspace.run('START PIPELINE p', { untilIdle: true })).toBe(true);
      expect(await problems()).toEqual([]);
    });
  });

  test.each(killedIn)('%s: killed at random moments, with checkpoints lost and backups restored', async (format) => {
    const random = randomFrom(format.length);
    const { rig, feed } = await rigFor(format);
    for (const stream of [0, 1, 2]) await feed(stream, 10);
    // The first deaths fall in the making of the data directory.
    for (const milliseconds of [120, 170, 220, 270]) await rig.killAfter(milliseconds, () => {});
    await rig.finish();
    rig.backUp();
    for (let round = 0; round < 8; round++) {
      await rig.killAfter(250 + random() * 900, () => feed(Math.floor(random() * 3), Math.ceil(random() * 200)));
      await rig.check(true);
      [() => rig.loseCheckpoints(), () => rig.backUp(), () => {}, () => rig.restore()][round % 4]();
    }
    await rig.finish();
  });

  test.each([
    ['as it was left', 'csv', () => {}],
    ['with the checkpoints deleted', 'json', (rig) => rig.loseCheckpoints()],
    ['with the warehouse put back', 'csv', (rig) => rig.restore()],
  ])('K1: killed at each step of the commit protocol, and restarted %s', async (_, format, harm) => {
    const { rig, feed } = await rigFor(format);
    await feed(0, 1000);
    await rig.finish();
    rig.backUp();
    for (const [index, step] of COMMIT_STEPS.entries()) {
      await feed(0, 2000);
      await feed(1 + (index % 2), 1500);
      await rig.killAt(step);
      harm(rig);
    }
    await rig.finish();
  });
}
