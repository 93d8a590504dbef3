import { randomBytes } from 'node:crypto';
import { expect, onTestFailed, onTestFinished } from 'vitest';
import { ClusterNode } from '../../src/cluster/node.ts';
import { start } from '../support/command.ts';
import { clientOf, READY } from '../support/daemon.ts';
import { Folder } from '../support/folder.ts';
import { hasRealBroker } from '../support/kafka.ts';
import { Workspace } from '../support/workspace.ts';

/** The least that each broker takes. The mock keeps a first member waiting 3 s, and counts that as silence. */
const SESSION_SECONDS = hasRealBroker ? 6 : 3;
export const PATIENCE = { timeout: 120_000, interval: 200 };

/** Daemons of one cluster, each a process with a folder of its own. */
export class ClusterRig {
  nodes = [];

  static async open(kafka, script) {
    const name = randomBytes(5).toString('hex');
    const topic = `penstock-cluster-${name}`;
    // The mock makes a topic only when it is asked about one.
    if (kafka.isMock) await kafka.createTopic(undefined, topic);
    else kafka.adopt(topic);
    const rig = Object.assign(new ClusterRig(), { kafka, name, script });
    onTestFailed(() =>
      console.error(rig.nodes.map(({ output }) => output.stderr.replace(/.*"msg":"request"}\n/g, '')).join('\n')),
    );
    return rig;
  }

  flags() {
    return `--cluster ${this.name} --cluster-brokers ${this.kafka.servers} --cluster-session-seconds ${SESSION_SECONDS}`.split(
      ' ',
    );
  }

  async add() {
    const folder = new Folder();
    const args = ['serve', folder.write('script.sql', this.script), '--port', '0', '--pg', 'false', ...this.flags()];
    const started = start(args, { cwd: folder.root, env: { AWS_EC2_METADATA_DISABLED: 'true' } });
    this.nodes.push(started);
    await expect.poll(() => started.output.stderr, PATIENCE).toMatch(READY);
    return clientOf(folder, started);
  }

  /** A node in this process, for a test that does not signal it. It runs no script. */
  async embed(name = this.name) {
    const workspace = await Workspace.open();
    const settings = { cluster_brokers: [this.kafka.servers], cluster_session_seconds: SESSION_SECONDS };
    workspace.attachment.engine.pipelines.planner.cluster = await ClusterNode.open(name, settings);
    return workspace;
  }

  addSeveral(count) {
    return Promise.all(Array.from({ length: count }, () => this.add()));
  }
}

/** By pipeline, how many commits a node has made. */
async function commitsOf(node) {
  const rows = await node.sql(`SELECT p.name, coalesce(sum(value), 0)::INT AS commits FROM sys.pipelines AS p
    LEFT JOIN sys.pipeline_metrics AS m ON m.pipeline_id = p.id AND m.name = 'commits' GROUP BY 1`);
  return Object.fromEntries(rows.map(Object.values));
}

/** Waits until each of these nodes has made some more commits for each of its pipelines. */
export async function allLoad(nodes) {
  const before = await Promise.all(nodes.map(commitsOf));
  const idle = async () =>
    (await Promise.all(nodes.map(commitsOf))).flatMap((commits, index) =>
      Object.keys(commits).flatMap((name) => (commits[name] > before[index][name] + 1 ? [] : [`${name} on ${index}`])),
    );
  await expect.poll(idle, PATIENCE).toEqual([]);
}

/** Calls `write` with 0, 1, 2 and so on, until the function that it gives is called. That gives the count. */
export function feed(write, pauseMs = 40) {
  let isFeeding = true;
  const fed = (async () => {
    let count = 0;
    for (; isFeeding; count++) {
      await write(count);
      await new Promise((resolve) => setTimeout(resolve, pauseMs));
    }
    return count;
  })();
  const stop = () => {
    isFeeding = false;
    return fed;
  };
  onTestFinished(stop);
  return stop;
}
