import { spawnSync } from 'node:child_process';
import { mkdirSync, readFileSync } from 'node:fs';
import { join } from 'node:path';
import { fileURLToPath } from 'node:url';
import { start } from '../support/command.ts';
import { clientOf, READY } from '../support/daemon.ts';

const preload = (name) => ['--require', fileURLToPath(new URL(name, import.meta.url))];

/** One data directory, and the `penstock serve` that holds it now. */
export class Node {
  /** Undefined until it is ready, and once it has been ended. */
  client;
  #process;
  #lives = [];

  constructor(root, { args, ambush, isUnfenced }) {
    mkdirSync(root, { recursive: true });
    this.root = root;
    this.args = ['serve', '--port', '0', '--pg', 'false', ...args];
    const nodeArgs = [...preload('ambush.cjs'), ...(isUnfenced ? preload('unfence.cjs') : [])];
    this.options = { cwd: root, nodeArgs, env: { AMBUSH: ambush, AWS_EC2_METADATA_DISABLED: 'true' } };
  }

  path(...parts) {
    return join(this.root, ...parts);
  }

  launch() {
    this.#process = start(this.args, this.options);
    this.#lives.push(this.#process.output);
  }

  /** That of the process that runs now. */
  get log() {
    return this.#process?.output.stderr ?? '';
  }

  get allLogs() {
    return this.#lives.map(({ stderr }) => stderr).join('');
  }

  get hasExited() {
    const { exitCode = null, signalCode = null } = this.#process?.child ?? {};
    return (exitCode ?? signalCode) !== null;
  }

  /** Says whether it is ready, and can from then on be asked. */
  connect() {
    if (READY.test(this.log)) this.client ??= clientOf(this, this.#process);
    return this.client !== undefined;
  }

  /** What has gone wrong with a node that was ready. No fault that passes may end it, or fail its pipeline. */
  get trouble() {
    if (!this.client) return undefined;
    if (this.hasExited) return `the process ended: ${this.log.slice(-600)}`;
    return /^\{"level":"error".*\n/m.exec(this.log)?.[0].trim();
  }

  /** Gives the step at which an ambush has suspended it, once. */
  takeSuspension() {
    const output = this.#process?.output;
    const step = /^suspended: (\w+)\n/m.exec(output?.stdout)?.[1];
    if (!step || !this.isSuspended) return undefined;
    output.stdout = '';
    return step;
  }

  /** Whether it has gathered another batch since then. */
  get hasGoneOn() {
    return this.#process.output.stdout.includes('went on');
  }

  get isSuspended() {
    return !this.hasExited && /\) T /.test(readFileSync(`/proc/${this.#process.child.pid}/stat`, 'utf8'));
  }

  suspend() {
    this.#process.child.kill('SIGSTOP');
  }

  resume() {
    this.#process.child.kill('SIGCONT');
  }

  limitFileSize(bytes) {
    const { status, stderr } = spawnSync('prlimit', [`--pid=${this.#process.child.pid}`, `--fsize=${bytes}:`]);
    if (status !== 0) throw new Error(`prlimit failed: ${stderr}`);
  }

  /** Gives how it ended. */
  end(signal = 'SIGKILL') {
    const { child, ended } = this.#process ?? {};
    this.client = this.#process = undefined;
    child?.kill(signal);
    return ended;
  }
}
