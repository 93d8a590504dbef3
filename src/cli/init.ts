import { rmSync } from 'node:fs';
import { mkdtemp } from 'node:fs/promises';
import { constants, tmpdir } from 'node:os';
import { join } from 'node:path';
import { draftScript } from '../engine/init/draft.ts';
import { hold } from '../server/hold.ts';
import { Terminal } from './terminal.ts';
import { parse, UsageError } from './usage.ts';

const SETTING = /^([A-Za-z_]+)=(.*)$/s;

/** Prints a script that loads a source. It works in a scratch directory, and leaves nothing behind. */
export async function init(args: readonly string[]): Promise<boolean> {
  const { values, positionals } = parse(args, { name: { type: 'string' } });
  const [location, ...rest] = positionals;
  // A stray argument may be a secret, so it is not shown.
  if (!location || !rest.every((each) => SETTING.test(each)))
    throw new UsageError('init takes one path or URL, and then options as OPTION=VALUE. Put a glob in quotes.');
  if (values.name?.trim() === '') throw new UsageError('--name takes a name.');
  const settings = rest.map((each): [string, string] => {
    const [, name, value] = SETTING.exec(each) as RegExpExecArray;
    return [name.toLowerCase(), value];
  });

  const terminal = new Terminal('table');
  const warn = (message: string): void => void terminal.take({ kind: 'log', level: 'warning', message });
  const scratch = await mkdtemp(join(tmpdir(), 'penstock-init-'));
  process.on('exit', () => rmSync(scratch, { recursive: true, force: true }));
  for (const signal of ['SIGINT', 'SIGTERM'] as const)
    process.on(signal, () => process.exit(128 + constants.signals[signal]));
  const held = (await hold(scratch, terminal.take, 'run')) as NonNullable<Awaited<ReturnType<typeof hold>>>;
  try {
    const script = await draftScript({ location, name: values.name, settings }, held.engine, warn);
    await new Promise((resolve) => process.stdout.write(script, resolve));
    return true;
  } finally {
    await held.close();
  }
}
