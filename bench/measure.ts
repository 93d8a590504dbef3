import { execFileSync, spawnSync } from 'node:child_process';
import { fileURLToPath } from 'node:url';

export interface Measure {
  readonly seconds: number;
  readonly cpuSeconds: number;
  readonly peakMegabytes: number;
}

const REPORTER = fileURLToPath(new URL('report-usage.cjs', import.meta.url));

/** Runs a Node program as a whole process, from its start to its exit. */
export function measure(args: readonly string[]): Measure {
  const started = performance.now();
  const { status, output } = spawnSync(process.execPath, ['--require', REPORTER, ...args], {
    stdio: ['ignore', 'pipe', 'pipe', 'pipe'],
    encoding: 'utf8',
  });
  const seconds = (performance.now() - started) / 1000;
  if (status !== 0) throw new Error(`${args[0]} failed:\n${output[2]}`);
  const usage = JSON.parse(output[3] ?? '') as NodeJS.ResourceUsage;
  return {
    seconds,
    cpuSeconds: (usage.userCPUTime + usage.systemCPUTime) / 1e6,
    peakMegabytes: (usage.maxRSS * 1024) / 1e6,
  };
}

/** The median times, and the highest peak of memory. */
export function summarise(measures: readonly Measure[]): Measure {
  const median = (values: number[]): number => values.sort((left, right) => left - right)[values.length >> 1];
  return {
    seconds: median(measures.map(({ seconds }) => seconds)),
    cpuSeconds: median(measures.map(({ cpuSeconds }) => cpuSeconds)),
    peakMegabytes: Math.max(...measures.map(({ peakMegabytes }) => peakMegabytes)),
  };
}

/** Runs any program as a whole process. Only its time is known. */
export function measureProgram([program, ...args]: readonly string[]): Measure {
  const started = performance.now();
  execFileSync(program, args, { stdio: 'pipe' });
  return { seconds: (performance.now() - started) / 1000, cpuSeconds: Number.NaN, peakMegabytes: Number.NaN };
}
