import { readFileSync } from 'node:fs';
import type { Profiler } from 'node:inspector';
import { basename } from 'node:path';

const IDLE = '(idle)';

/** The milliseconds of samples that each function had at the top of the stack. */
function ownTimes({ nodes, samples = [], timeDeltas = [] }: Profiler.Profile): Map<string, number> {
  const frames = new Map(nodes.map(({ id, callFrame }) => [id, callFrame]));
  const times = new Map<string, number>();
  for (const [index, id] of samples.entries()) {
    const { functionName, url, lineNumber } = frames.get(id) as Profiler.ProfileNode['callFrame'];
    const name = `${functionName || '(anonymous)'}${url && `  ${basename(url)}:${lineNumber + 1}`}`;
    times.set(name, (times.get(name) ?? 0) + (timeDeltas[index + 1] ?? 0) / 1000);
  }
  return times;
}

/** Lines that list where one thread's `.cpuprofile` spent its time. */
export function topFunctions(path: string, count: number): string[] {
  const times = ownTimes(JSON.parse(readFileSync(path, 'utf8')));
  const idle = times.get(IDLE) ?? 0;
  times.delete(IDLE);
  const busy = [...times.values()].reduce((sum, time) => sum + time, 0);
  // Node names the file CPU.date.time.process.thread.sequence.cpuprofile.
  const thread = basename(path).split('.')[4];
  return [
    `${thread === '0' ? 'Main thread' : `Worker ${thread}`}: ${busy.toFixed(0)} ms busy, ${idle.toFixed(0)} ms idle`,
    ...[...times]
      .sort(([, left], [, right]) => right - left)
      .slice(0, count)
      .map(
        ([name, time]) => `${time.toFixed(0).padStart(8)} ms ${((time / busy) * 100).toFixed(0).padStart(3)}%  ${name}`,
      ),
  ];
}
