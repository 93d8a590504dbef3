import { once } from 'node:events';
import { readdirSync } from 'node:fs';
import { createInterface } from 'node:readline';
import { fileURLToPath } from 'node:url';
import { start } from '../support/command.ts';
import { clientOf, READY } from '../support/daemon.ts';

const PROBE = fileURLToPath(new URL('probe.cjs', import.meta.url));

/** Starts the built `penstock serve` in a Folder, with the probe in it. */
export async function probedDaemon(folder) {
  const started = start(['serve', '--port', '0'], {
    cwd: folder.root,
    env: { AWS_EC2_METADATA_DISABLED: 'true' },
    nodeArgs: ['--expose-gc', '--require', PROBE],
  });
  const { child, output, ended } = started;
  const death = async () => {
    const { code, signal, stderr } = await ended;
    throw new Error(`The daemon ended with ${code ?? signal}. ${stderr.slice(-2000)}`);
  };
  while (!READY.test(output.stderr)) await Promise.race([once(child.stderr, 'data'), death()]);
  const client = clientOf(folder, started);
  const answers = createInterface(child.stdout);

  /** With `collects`, the heap is what is left after a full collection. */
  async function sample(collects = false) {
    child.kill(collects ? 'SIGURG' : 'SIGUSR2');
    const [answer] = await once(answers, 'line');
    const count = (kind) => readdirSync(`/proc/${child.pid}/${kind}`).length;
    return { ...JSON.parse(answer), handles: count('fd'), threads: count('task') };
  }

  async function get(path) {
    const { status, body } = await client.call(`GET ${path}`);
    if (status !== 200) throw new Error(`${path} answered ${status}`);
    return body;
  }

  /** Stops it, and gives what it has complained of, but for the bad records that it was given. */
  async function stop() {
    child.kill('SIGTERM');
    if ((await ended).code !== 0) await death();
    const complaints = client.logs().filter(({ level, msg }) => level !== 'info' && !msg.includes('bad-'));
    return [...new Set(complaints.map(({ msg }) => msg))];
  }

  return { sql: client.sql, get, sample, stop, death };
}
