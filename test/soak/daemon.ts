import { spawn } from 'node:child_process';
import { once } from 'node:events';
import { readdirSync, readFileSync } from 'node:fs';
import { join } from 'node:path';
import { createInterface } from 'node:readline';
import { fileURLToPath } from 'node:url';

const pathOf = (name) => fileURLToPath(new URL(name, import.meta.url));

/** The built `penstock serve` in a folder, with the probe in it. */
export class Daemon {
  /** What it logged, but for routine and the bad records that it is given. */
  complaints = [];

  static async start(folder) {
    const daemon = new Daemon();
    const args = ['--expose-gc', '--require', pathOf('probe.cjs'), pathOf('../../dist/penstock.cjs'), 'serve'];
    daemon.child = spawn(process.execPath, [...args, '--port', '0'], {
      cwd: folder,
      env: { ...process.env, AWS_EC2_METADATA_DISABLED: 'true' },
      stdio: ['ignore', 'ignore', 'pipe', 'ipc'],
    });
    daemon.ended = once(daemon.child, 'close').then(([code, signal]) => code ?? signal);
    const ready = new Promise((resolve) =>
      createInterface(daemon.child.stderr).on('line', (line) => {
        const { level, msg, url } = line.startsWith('{') ? JSON.parse(line) : { msg: line };
        if (msg === 'ready') resolve(url);
        if (level !== 'info' && !msg.includes('bad-')) daemon.complaints.push(msg);
      }),
    );
    daemon.url = await Promise.race([ready, daemon.death()]);
    daemon.token = readFileSync(join(folder, '.penstock/control/token'), 'utf8').trim();
    return daemon;
  }

  async death() {
    const end = await this.ended;
    throw new Error(`The daemon ended with ${end}. ${this.complaints.join('\n')}`);
  }

  async call(path, body) {
    const headers = { authorization: `Bearer ${this.token}`, ...(body && { 'content-type': 'application/json' }) };
    const request = { method: body ? 'POST' : 'GET', headers, body: JSON.stringify(body) };
    const response = await fetch(this.url + path, request);
    if (!response.ok) throw new Error(`${path}: ${await response.text()}`);
    return response.text();
  }

  /** The last result's rows. */
  async sql(sql) {
    return JSON.parse(await this.call('/v1/sql', { sql })).results.at(-1)?.rows;
  }

  /** With `collects`, the heap is what is left after a full collection. */
  async sample(collects = false) {
    this.child.send({ collects });
    const [sample] = await once(this.child, 'message');
    const count = (kind) => readdirSync(`/proc/${this.child.pid}/${kind}`).length;
    return { ...sample, handles: count('fd'), threads: count('task') };
  }

  /** Gives its exit code. */
  stop(signal = 'SIGTERM') {
    this.child.kill(signal);
    return this.ended;
  }
}
