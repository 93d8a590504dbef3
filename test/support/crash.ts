import { cpSync, existsSync, rmSync } from 'node:fs';
import { join } from 'node:path';
import { setTimeout as sleep } from 'node:timers/promises';
import { fileURLToPath } from 'node:url';
import { expect } from 'vitest';
import { COLUMNS, FORMATS, readWarehouse, violations } from './checker.ts';
import { penstock, start } from './command.ts';

export const COMMIT_STEPS = ['gathered', 'committed', 'checkpointed', 'acknowledged'];
const KILL_AT = fileURLToPath(new URL('kill-at.cjs', import.meta.url));

/** Runs the command until it has reached a step of the commit protocol so many times. */
export async function killedAt(step, times, args, cwd) {
  const options = { cwd, env: { KILL_AT: `${step}:${times}` }, nodeArgs: ['--require', KILL_AT] };
  expect(await penstock(args, options)).toMatchObject({ signal: 'SIGKILL' });
}

export function copyWarehouse(from, to) {
  for (const name of ['warehouse.duckdb', 'warehouse.duckdb.wal']) {
    rmSync(join(to, name), { force: true });
    if (existsSync(join(from, name))) cpSync(join(from, name), join(to, name));
  }
}

/** Runs the real command on a source of the checker's records, kills it, and checks the warehouse after each death. */
export class CrashRig {
  /** How many records each stream has been given. Whoever feeds the source keeps this up. */
  lengths = [];

  /** `source` is the text after SOURCE. */
  constructor(folder, source, format) {
    const { extract, select } = FORMATS[format];
    this.folder = folder;
    folder.write(
      'load.sql',
      `CREATE TABLE t (${COLUMNS});
      CREATE CONTINUOUS PIPELINE p SOURCE ${source} EXTRACT FORMAT ${extract} INTO t SELECT ${select};
      START PIPELINE p;`,
    );
  }

  async check(isPartial) {
    const held = await readWarehouse(this.folder.path('.penstock/warehouse.duckdb'));
    expect(violations(this.lengths, held, isPartial)).toEqual([]);
    return held;
  }

  async killAt(step, times = 1) {
    await killedAt(step, times, ['run', 'load.sql', '--until-idle'], this.folder.root);
    return this.check(true);
  }

  /** Kills it after some milliseconds, during which `feed` is called over and over. */
  async killAfter(milliseconds, feed) {
    const { child, ended } = start(['run', 'load.sql'], { cwd: this.folder.root });
    for (const deadline = Date.now() + milliseconds; Date.now() < deadline; await sleep(15)) await feed();
    child.kill('SIGKILL');
    expect(await ended).toMatchObject({ signal: 'SIGKILL' });
  }

  /** Loads the rest, and checks that every record is there exactly once. */
  async finish() {
    expect(await penstock(['run', 'load.sql', '--until-idle'], { cwd: this.folder.root })).toMatchObject({ code: 0 });
    return this.check(false);
  }

  loseCheckpoints() {
    rmSync(this.folder.path('.penstock/state'), { recursive: true, force: true });
  }

  backUp() {
    copyWarehouse(this.folder.path('.penstock'), this.folder.path('backup'));
  }

  restore() {
    copyWarehouse(this.folder.path('backup'), this.folder.path('.penstock'));
  }
}
