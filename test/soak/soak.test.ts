import { expect, test } from 'vitest';
import { Pipeline } from './pipeline.ts';
import { breaches, PERIODS } from './rules.ts';
import { Site } from './site.ts';

const STEADY = {
  resident: 3e8,
  heap: 5e7,
  handles: 90,
  threads: 40,
  resources: 150,
  p50: 20,
  cpuPerCommit: 20,
  log: 1e7,
};
const STORES = ['warehouse', 'state', 'postgres', 'delta'];

function breachesWith(figuresAt) {
  const periods = Array.from({ length: PERIODS }, (_, index) => ({
    ...STEADY,
    ...Object.fromEntries(STORES.map((store) => [store, (index + 1) * 1e8])),
    records: (index + 1) * 1e5,
    files: (index + 1) * 100,
    ...figuresAt(index + 1),
  }));
  return breaches(periods).map(({ key }) => key);
}

test('the rules pass a steady run and a warm-up, and name each figure that grows or is missing', () => {
  expect(breachesWith(() => ({}))).toEqual([]);
  expect(breachesWith((period) => ({ resident: Math.min(period, 5) * 1e8 }))).toEqual([]);
  expect(breachesWith((period) => ({ resident: 3e8 + (period % 4) * 1e7 }))).toEqual([]);
  expect(breachesWith((period) => ({ resident: 3e8 + period * 3e6 }))).toEqual(['resident']);
  for (const key of Object.keys(STEADY))
    expect(breachesWith((period) => ({ [key]: STEADY[key] * period }))).toEqual([key]);
  for (const key of STORES) expect(breachesWith((period) => ({ [key]: 1e7 * period ** 2 }))).toEqual([key]);
  expect(breachesWith(() => ({ p50: Number.NaN }))).toEqual(['p50']);
});

test.runIf(process.platform === 'linux')('the check passes a real load, and finds a row that is lost', async () => {
  const site = await Site.open();
  const { daemon } = site;
  const pipeline = await Pipeline.start(site, 0, 'log', 'keyed');
  const problems = async () => pipeline.problems(await daemon.get(`/v1/pipelines/warehouse/${pipeline.name}`));
  for (let turn = 0; turn < 20; turn++) await pipeline.write();
  await expect.poll(problems).toEqual([]);
  expect((await daemon.sample(true)).latencies.length).toBeGreaterThan(0);

  await daemon.sql(`DELETE FROM ${pipeline.name} WHERE slot = 1`);
  expect(await problems()).toEqual([expect.stringMatching(/count of rows/), expect.stringMatching(/sum of amounts/)]);
});
