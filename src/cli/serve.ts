import { once } from 'node:events';
import { PenstockError } from '../core/errors.ts';
import { flagOf, loadSettings, SETTING_KEYS } from '../settings/load.ts';
import type { Settings } from '../settings/settings.ts';
import { type Task, taskOfFile } from './scripts.ts';
import { Terminal } from './terminal.ts';
import { parse, UsageError } from './usage.ts';

/** Besides one for each user's query: for commits, LevelDB and reading files. */
const OWN_THREADS = 16;

function settingsOf(flags: Readonly<Record<string, string | undefined>>): Settings {
  try {
    return loadSettings(flags, process.env);
  } catch (error) {
    throw error instanceof PenstockError ? new UsageError(error.message, false) : error;
  }
}

/** Stays up until a signal, and then says so. A failed script or a broken warehouse ends it sooner. */
export async function serve(args: readonly string[]): Promise<boolean> {
  const names = ['config', ...SETTING_KEYS.map(flagOf)];
  const { values, positionals } = parse(
    args,
    Object.fromEntries(names.map((name) => [name, { type: 'string' }] as const)),
  );
  const settings = settingsOf(values);
  // Node reads this when its pool is first used, which nothing has done yet.
  process.env.UV_THREADPOOL_SIZE ??= String(settings.max_queries + OWN_THREADS);

  const stopping = new AbortController();
  const stopped = once(stopping.signal, 'abort');
  let isOpen = false;
  // Before the directory is open nothing is in hand, and a second signal does not wait for a target that is down.
  const stop = (signal: string): void => {
    if (!isOpen) process.exit(0);
    if (stopping.signal.aborted) process.removeAllListeners(signal).kill(process.pid, signal);
    stopping.abort();
  };
  process.on('SIGINT', stop).on('SIGTERM', stop);

  const tasks = await Promise.all(positionals.map((file) => taskOfFile(file, { repeatable: true, sequential: true })));
  const daemon = await (await import('../server/daemon.ts')).Daemon.open(settings);
  isOpen = true;
  try {
    let current: Task | undefined;
    const session = await daemon.connect(new Terminal('table').take, (text) => current?.relocate?.(text) ?? text);
    for (current of tasks) if (!(await Promise.race([session.execute(current.script), stopped]))) return false;
    if (!stopping.signal.aborted) daemon.resume();
    await Promise.race([stopped, daemon.broken]);
    return stopping.signal.aborted;
  } finally {
    await daemon.close();
  }
}
