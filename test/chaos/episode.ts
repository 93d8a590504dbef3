import { renameSync } from 'node:fs';
import { setTimeout as sleep } from 'node:timers/promises';
import { violations } from '../support/checker.ts';
import { atEnd } from '../support/lifetime.ts';
import { Feeder } from './feeder.ts';
import { Node } from './node.ts';
import { Reader } from './reader.ts';
import { scriptOf } from './script.ts';
import { BAD_EVERY, SOURCES } from './sources.ts';
import { Stage } from './stage.ts';
import { sum } from './sum.ts';
import { TARGETS } from './targets/index.ts';

/** For any one wait, from when the servers are all up. It covers Kafka's 30 s of silence, and the longest back-off after it. */
const PATIENCE_MS = 150_000;
/** As many as a topic has partitions, so that each node has work. */
export const MOST_NODES = 4;

/** One pipeline from a new source to a new target, with a feeder, a reader and the nodes that run it. */
export class Episode {
  nodes = [];
  /** Also those that have left. */
  allNodes = [];

  constructor({ pair, dice, servers, isThorough, isUnfenced }) {
    Object.assign(this, { pair, dice, servers, isThorough, isUnfenced });
    this.stage = new Stage(servers, pair.isCluster);
  }

  async open() {
    const { pair, stage, dice } = this;
    this.source = await SOURCES[pair.source](stage, dice.for('records'));
    this.target = await TARGETS[pair.target](stage, this.nodes);
    this.feeder = new Feeder(this.source);
    this.reader = new Reader(this.target, stage.lengths);
    this.args = [stage.folder.write('load.sql', scriptOf(this.source, this.target))];
    if (pair.isCluster) await this.#formCluster();
    this.restartable = [...stage.used].filter((each) => each.restart && (!each.isSlowToRestart || this.isThorough));
    await Promise.all(Array.from({ length: pair.isCluster ? 3 : 1 }, () => this.addNode()));
  }

  /** Starts the feeder and the reader. */
  async begin() {
    this.feeder.start();
    this.reader.start();
    atEnd(async () => {
      const stopped = Promise.all([this.feeder.stop(), this.reader.stop()]);
      // A query may be waiting for a node that is suspended.
      for (const node of this.nodes) await node.end();
      await stopped;
    });
    await this.until('the first rows', () => this.reader.held.rows.length > 0);
  }

  async addNode() {
    const { stage, args, isUnfenced } = this;
    const ambush = stage.folder.path('ambush');
    const node = new Node(stage.disk.path(`node-${this.allNodes.length}`), { args, ambush, isUnfenced });
    this.nodes.push(node);
    this.allNodes.push(node);
    await this.start(node);
    return node;
  }

  async removeNode(node, signal) {
    this.nodes.splice(this.nodes.indexOf(node), 1);
    await this.stop(node, signal);
  }

  /** A script fails while its server is down, or slower than the short timeouts. It is run again, as by a service manager. */
  async start(node) {
    for (let triesLeft = 5; ; ) {
      const isUndisturbed = this.servers.watchRestarts();
      node.launch();
      await this.until('a node to start', () => node.connect() || node.hasExited);
      if (node.client) return;
      const { stderr } = await node.end();
      if (isUndisturbed() && --triesLeft === 0) throw new Error(`a node did not start: ${stderr.slice(-600)}`);
      await sleep(1000);
    }
  }

  async stop(node, signal = 'SIGKILL') {
    const end = await this.awaiting(`a node to end on ${signal}`, node.end(signal));
    if (signal === 'SIGTERM' && end.code !== 0) throw new Error(`SIGTERM ended a node with: ${end.stderr.slice(-600)}`);
  }

  /** Resolves with a node that is suspended with a batch in hand, and the step of its commit. See ambush.cjs. */
  async ambush(moment) {
    const { folder } = this.stage;
    renameSync(folder.write('ambush.tmp', JSON.stringify(moment)), folder.path('ambush'));
    this.feeder.hurry(5);
    return this.until('a commit', () => {
      for (const node of this.nodes) {
        const step = node.takeSuspension();
        if (step) return { node, step };
      }
    });
  }

  /** Waits until the reader has seen what has been fed by now, and something that it had not seen. */
  async caughtUp() {
    const [lengths, { reader }] = [[...this.stage.lengths], this];
    const seen = reader.held.rows.length;
    this.feeder.hurry(1);
    let checked = reader.held;
    await this.until('the pipeline to catch up', () => {
      if (checked === reader.held) return false;
      checked = reader.held;
      return checked.rows.length > seen && reader.hasSeen(lengths);
    });
  }

  /** Stops feeding, and checks that every record is there exactly once. Gives how many there are. */
  async finish() {
    const { lengths } = this.stage;
    await this.feeder.stop();
    this.source.finish?.();
    await this.until('the last records', () => this.reader.unseen <= 0);
    await this.reader.stop();
    await Promise.all(this.nodes.map((node) => this.stop(node, 'SIGTERM')));
    const { read, readAtRest = read } = this.target;
    const problems = violations(lengths, await readAtRest(), false, BAD_EVERY);
    if (problems.length > 0) throw new Error(`at the end: ${problems.slice(0, 3).join('; ')}`);
    return sum(lengths);
  }

  /** Gives what `look` first finds. Anything that goes wrong meanwhile is thrown. */
  async until(what, look) {
    for (let deadline = Date.now() + PATIENCE_MS; Date.now() < deadline; await sleep(40)) {
      if (this.servers.isRestarting) deadline = Date.now() + PATIENCE_MS;
      this.servers.signal.throwIfAborted();
      const trouble =
        this.reader.problem ?? this.feeder.problem ?? this.nodes.map((node) => node.trouble).find(Boolean);
      if (trouble) throw new Error(trouble);
      const found = look();
      if (found) return found;
    }
    const { obstacle, held } = this.reader;
    const [lack] = violations(this.stage.lengths, held, false, BAD_EVERY);
    throw new Error(`waited ${PATIENCE_MS / 1000} s for ${what} (${obstacle ?? lack})`);
  }

  /** As `until`, for a promise that does not reject. */
  async awaiting(what, promise) {
    const results = [];
    promise.then((result) => results.push(result));
    await this.until(what, () => results.length > 0);
    return results[0];
  }

  async #formCluster() {
    const { stage } = this;
    const { server, servers } = await stage.reachKafka('group');
    await stage.createTopic('cluster', MOST_NODES, {}, `penstock-cluster-${stage.name}`);
    this.sessionMs = server.leastSessionSeconds * 1000;
    this.args.push('--cluster', stage.name, '--cluster-brokers', servers);
    this.args.push('--cluster-session-seconds', String(server.leastSessionSeconds));
  }
}
