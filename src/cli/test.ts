import { mkdtemp, realpath, rm } from 'node:fs/promises';
import { tmpdir } from 'node:os';
import { join } from 'node:path';
import { PenstockError } from '../core/errors.ts';
import { grouped, plural } from '../core/names.ts';
import { findTests, layoutOf } from '../engine/testing/layout.ts';
import { type Finding, runTest } from '../engine/testing/run-test.ts';
import { hold } from '../server/hold.ts';
import { PRINTERS, printable } from './printers.ts';
import { taskOfFile } from './scripts.ts';
import { parse, UsageError } from './usage.ts';

/** Runs the tests below some paths, and says whether all passed. */
export async function test(args: readonly string[]): Promise<boolean> {
  const { positionals: paths } = parse(args, {});
  if (paths.length === 0) throw new UsageError('test takes one or more folders.');
  const folders = new Set((await Promise.all(paths.map(findTests))).flat());
  let failed = 0;
  for (const folder of folders) {
    const problems = await problemsOf(folder).catch((error: unknown) => {
      if (error instanceof PenstockError) return [error.message];
      throw error;
    });
    if (problems.length > 0) failed++;
    const details = problems.flatMap((problem) => problem.split('\n')).map((line) => `      ${line}`);
    print([`${problems.length > 0 ? 'FAIL' : 'ok  '}  ${folder}`, ...details]);
  }
  print([`${plural(folders.size, 'test')}, ${grouped(failed)} failed`]);
  return failed === 0;
}

function print(lines: readonly string[]): void {
  process.stdout.write(lines.map((line) => `${printable(line).trimEnd()}\n`).join(''));
}

async function problemsOf(folder: string): Promise<string[]> {
  const layout = await layoutOf(folder);
  const tasks = await Promise.all(layout.scripts.map((file) => taskOfFile(file, { repeatable: true })));
  const scratch = await mkdtemp(join(await realpath(tmpdir()), 'penstock-'));
  try {
    const held = await hold(join(scratch, 'data'), () => {}, 'run');
    if (!held) throw new PenstockError(`Another process holds ${scratch}.`);
    return (await runTest(layout, tasks, held.engine).finally(() => held.close())).map(describe);
  } finally {
    await rm(scratch, { recursive: true, force: true });
  }
}

function describe({ subject, columns, missing, unexpected }: Finding): string {
  const rows = [...missing.rows.map((row) => ['-', ...row]), ...unexpected.rows.map((row) => ['+', ...row])];
  const printer = PRINTERS.table(['', ...columns]);
  // The last line is the printer's own count.
  const table = (printer.rows(rows) + printer.end()).split('\n').slice(0, -2);
  const hidden = missing.count + unexpected.count - rows.length;
  return [
    `${subject}: ${plural(missing.count, 'row')} missing (-), ${grouped(unexpected.count)} not expected (+)`,
    ...table,
    ...(hidden > 0 ? [`and ${grouped(hidden)} more`] : []),
  ].join('\n');
}
