// Each fault is given a node that is suspended with a batch in hand, and returns when the fault has passed.
// It tells `note` which of its variants it chose. `fits` says whether an episode has what it breaks.
import { cpSync, rmSync } from 'node:fs';
import { setTimeout as sleep } from 'node:timers/promises';
import { MOST_NODES } from './episode.ts';
import { NETWORK_FAULTS } from './network-faults.ts';

/** Longer than the timeouts that sources and targets are given. */
const TIMEOUT_MS = 2200;

const remove = (path) => rmSync(path, { recursive: true, force: true });

const kill = {
  async strike(episode, { node, dice, note }) {
    await episode.stop(node);
    if (episode.pair.isCluster && dice.oneIn(2)) {
      note('the others take over');
      await episode.caughtUp();
    } else if (dice.oneIn(3)) {
      note('and again as it starts');
      node.launch();
      await sleep(dice.between(200, 1500));
      await episode.stop(node);
    }
    await episode.start(node);
  },
};

/** Another process does the node's work meanwhile, where one can. So the node wakes with a stale batch. */
const freeze = {
  async strike(episode, { node, dice }) {
    const { pair, target, sessionMs = 0 } = episode;
    const timedOut = sleep(sessionMs + TIMEOUT_MS);
    const standIn = pair.isCluster || target.isEmbedded ? undefined : await episode.addNode();
    if (!target.isEmbedded) await episode.caughtUp();
    await timedOut;
    node.resume();
    if (!standIn) return;
    await episode.until('the node to go on', () => node.hasGoneOn);
    await sleep(dice.between(0, 1000));
    await episode.removeNode(dice.pick([node, standIn]));
  },
};

const restart = {
  fits: ({ restartable }) => restartable.length > 0,
  async strike({ restartable, servers }, { node, dice, note }) {
    const server = dice.pick(restartable);
    note(server.name);
    await servers.restart(server, () => sleep(dice.between(0, 200)).then(() => node.resume()));
  },
};

const disk = {
  async strike(episode, { node, dice }) {
    const { nodes, stage } = episode;
    const logged = nodes.map(({ log }) => log.length);
    const makeRoom = stage.disk.fill(nodes);
    node.resume();
    // Some writes still fit in the last page of their file.
    episode.feeder.hurry(40);
    await episode.until('a write to fail', () =>
      nodes.some(({ log }, index) => /disk is full/.test(log.slice(logged[index]))),
    );
    await sleep(dice.between(0, 1000));
    makeRoom();
  },
};

const checkpoints = {
  async strike(episode, { node, dice, note }) {
    const [state, copy] = [node.path('.penstock/state'), node.path('old-state')];
    const loss = dice.pick(['removed', 'stale', ...(episode.target.isEmbedded ? [] : ['with the data directory'])]);
    note(loss);
    if (loss === 'stale') {
      cpSync(state, copy, { recursive: true });
      node.resume();
      await episode.caughtUp();
    }
    await episode.stop(node);
    remove(loss === 'with the data directory' ? node.path('.penstock') : state);
    if (loss === 'stale') cpSync(copy, state, { recursive: true });
    remove(copy);
    await episode.start(node);
  },
};

const restore = {
  fits: ({ target }) => target.restore !== undefined,
  async strike(episode, { node, ambush }) {
    const { target, nodes, reader } = episode;
    // Files are copied while nothing writes them.
    const held = target.restoresLive ? [node] : nodes;
    for (const each of held) each.suspend();
    await episode.until('the nodes to be suspended', () => held.every(({ isSuspended }) => isSuspended));
    await target.backUp();
    for (const each of held) each.resume();
    await episode.caughtUp();

    const caught = await ambush();
    if (!target.restoresLive) await Promise.all(nodes.map((each) => episode.stop(each)));
    await reader.lookingAway(target.restore);
    if (target.restoresLive) caught.node.resume();
    else await Promise.all(nodes.map((each) => episode.start(each)));
  },
};

const join = {
  fits: ({ pair }) => pair.isCluster,
  async strike(episode, { node, dice, note }) {
    const isFull = episode.nodes.length === MOST_NODES;
    const added = episode.addNode();
    await Promise.all([added, sleep(dice.between(0, 1500)).then(() => node.resume())]);
    if (!isFull) return;
    note('and another leaves');
    await episode.removeNode(node, 'SIGTERM');
  },
};

export const FAULTS = { kill, freeze, restart, ...NETWORK_FAULTS, disk, checkpoints, restore, join };
