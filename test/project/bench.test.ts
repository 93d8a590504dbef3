import { spawnSync } from 'node:child_process';
import { readFileSync } from 'node:fs';
import { fileURLToPath } from 'node:url';
import { expect, test } from 'vitest';
import { digest } from '../../bench/suite/outputs.ts';
import { runCase } from '../../bench/suite/trial.ts';
import { Folder } from '../support/folder.ts';

const RUN = fileURLToPath(new URL('../../bench/run.ts', import.meta.url));

test('the benchmark runs a case beside its peer, names what it skips, and writes the saved results into a page', () => {
  const folder = new Folder();
  const page = folder.write('page.md', 'above\n<!-- results -->\nstale\n<!-- end of results -->\nbelow\n');
  const common = ['--import', 'tsx', RUN, '--cache', folder.root, '--scale', '0.001', 'bad-50-percent', 'kafka-target'];
  const bench = (...args) =>
    spawnSync(process.execPath, [...common, ...args], { encoding: 'utf8', env: { ...process.env, KAFKA_BROKERS: '' } });

  const { status, stdout, stderr } = bench('--runs', '1');
  expect(status, stderr).toBe(0);
  expect(stdout).toMatch(/^\| bad-50-percent \| 200 \| .* CPU s, \d+ MB .*one-shot DuckDB.*× \| 0.8× \|/m);
  expect(stdout).toMatch(/^\| kafka-target .*skipped: needs `KAFKA_BROKERS`/m);

  expect(bench('--write', '--page', page).status).toBe(0);
  const written = readFileSync(page, 'utf8').replace(/ +/g, ' ');
  expect(written).toContain(stdout.split('\n')[2]);
  expect(written).toMatch(/^above\n.*\(page\.svg\).*end of results -->\s+below\n$/s);
  expect(written).not.toContain('stale');
  expect(readFileSync(folder.path('page.svg'), 'utf8')).toContain('>bad-50-percent<');
});

test.each([
  ['rows', "(1, 'a')"],
  ['content', "(1, 'a'), (2, '')"],
  ['order', "(2, NULL), (1, 'a')"],
])('a peer whose output differs in its %s fails the case', async (key, theirs) => {
  const side = (rows) => ({
    run: async () => ({ seconds: 1, cpuSeconds: 1, peakMegabytes: 1 }),
    output: () => digest(`VALUES ${rows}`, { isOrdered: true }),
  });
  const trial = { rows: 2, ours: side("(1, 'a'), (2, NULL)"), peers: [{ name: 'the peer', ...side(theirs) }] };
  const running = runCase({ name: 'unequal', setUp: async () => trial }, { scale: 1 }, { runs: 1, seconds: 1 });
  await expect(running).rejects.toThrow(`the output of the peer differs in its ${key}`);
});
