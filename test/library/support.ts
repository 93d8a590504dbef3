import { type ChildProcess, execFile } from 'node:child_process';
import { fileURLToPath } from 'node:url';
import { onTestFinished } from 'vitest';
import { inline, json, open } from '../../src/index.ts';
import { Folder } from '../support/folder.ts';

/** A data directory in a scratch folder, open in the test's own process. */
export async function openScratch(folder = new Folder()) {
  const db = await open(folder.path('.penstock'), { directory: folder.root });
  onTestFinished(() => db.close());
  let made = 0;
  return {
    db,
    folder,
    column: async (query) => (await db.sql(query)).map((row) => Object.values(row)[0]),
    /** Runs a new pipeline until it is idle. Gives its counts, and its rejected records' numbers and reasons. */
    async load(outputs) {
      const name = `p${++made}`;
      const { loaded, filtered, rejected } = await (await db.pipeline(name, outputs)).run({ untilIdle: true });
      const query =
        'SELECT record_number::INT AS n, error_message FROM sys.pipeline_errors WHERE pipeline_name = $1 ORDER BY 1';
      const errors = rejected > 0 ? await db.sql(query, [name]) : [];
      return { counts: [loaded, filtered, rejected], errors: Object.fromEntries(errors.map(Object.values)) };
    },
  };
}

export const range = (from, to) => Array.from({ length: to - from + 1 }, (_, index) => from + index);
export const lines = (numbers) => numbers.map((n) => `{"n":${n}}\n`).join('');
/** Rows whose `n` is the number of their record. */
export const numbers = (count) =>
  inline(lines(range(1, count)))
    .extract(json())
    .select({ n: '$n::INT' });

export function failAt(bad, value) {
  if (bad) throw new Error('no good');
  return value;
}

export const pathOf = (name) => fileURLToPath(new URL(`../../${name}`, import.meta.url));

/** Starts Node on a program that imports the built library. `ended` resolves with its exit code or signal, and its output. */
export function program(args, cwd, env) {
  let child: ChildProcess;
  const ended = new Promise((resolve) => {
    child = execFile(process.execPath, args, { cwd, env: { ...process.env, ...env } }, (_, stdout, stderr) =>
      resolve({ code: child.exitCode, signal: child.signalCode, stdout, stderr }),
    );
  });
  onTestFinished(() => child.kill('SIGKILL') && ended);
  return { child, ended };
}
