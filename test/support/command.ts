import { spawn } from 'node:child_process';
import { fileURLToPath } from 'node:url';
import { atEnd } from './lifetime.ts';

export const PENSTOCK = fileURLToPath(new URL('../../dist/penstock.cjs', import.meta.url));

/** Starts the built command. `ended` resolves with its exit code or signal, and its output. */
export function start(args, { cwd, env, nodeArgs = [], input, wrapper = [] } = {}) {
  const [program, ...rest] = [...wrapper, process.execPath, ...nodeArgs, PENSTOCK, ...args];
  const child = spawn(program, rest, { cwd, env: { ...process.env, ...env } });
  const output = { stdout: '', stderr: '' };
  for (const name of ['stdout', 'stderr']) {
    child[name].setEncoding('utf8').on('data', (text) => {
      output[name] += text;
    });
  }
  child.stdin.on('error', () => {}).end(input);
  const ended = new Promise((resolve) => child.on('close', (code, signal) => resolve({ code, signal, ...output })));
  atEnd(async () => {
    child.kill('SIGKILL');
    await ended;
  });
  return { child, output, ended };
}

export function penstock(args, options) {
  return start(args, options).ended;
}

/** The rows of a query, through `penstock sql` in `cwd`. */
export async function query(cwd, sql, options) {
  const { code, stdout, stderr } = await penstock(['sql', '--format', 'json', '-e', sql], { cwd, ...options });
  if (code !== 0) throw new Error(stderr);
  return stdout
    .split('\n')
    .filter(Boolean)
    .map((line) => JSON.parse(line));
}
