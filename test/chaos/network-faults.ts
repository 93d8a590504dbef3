// Faults of the connections to one of an episode's servers. See faults.ts.
import { setTimeout as sleep } from 'node:timers/promises';

const fits = ({ stage }) => stage.links.length > 0;

const cut = {
  fits,
  async strike(episode, { node, dice, note }) {
    const { proxy, role, isCommit } = dice.pick(episode.stage.links);
    const fate = dice.pick(['all', 'lost', 'unanswered', 'late']);
    if (fate === 'all') {
      note(`${role}, every connection`);
      proxy.cutAll();
      return node.resume();
    }
    const isAimed = isCommit && !dice.oneIn(3);
    note(`${role}, ${isAimed ? 'a commit' : 'a request'} ${fate}`);
    let requestsLeft = dice.between(0, 8);
    const sprung = proxy.cutAt(isAimed ? isCommit : () => requestsLeft-- === 0, fate);
    node.resume();
    episode.feeder.hurry(10);
    await episode.awaiting('the cut', sprung);
    if (fate === 'late') await sleep(500);
  },
};

/** Bytes are held for about as long as the timeouts, or longer. New connections work again afterwards. */
const stall = {
  fits,
  async strike({ stage }, { node, dice, note }) {
    const { proxy, role } = dice.pick(stage.links);
    const ending = dice.oneIn(8) ? 'for ever' : dice.pick(['then delivered', 'then cut']);
    note(`${role}, ${ending}`);
    const over = sleep(dice.between(1500, 5000));
    proxy.hindrance = () => (ending === 'then delivered' ? over : new Promise(() => {}));
    node.resume();
    await over;
    proxy.hindrance = undefined;
    if (ending === 'then cut') proxy.cutAll();
  },
};

const slow = {
  fits,
  async strike({ stage }, { node, dice, note }) {
    const { proxy, role } = dice.pick(stage.links);
    const [longestMs, delays] = [dice.pick([20, 200, 1200]), dice.for('delays')];
    note(`${role}, up to ${longestMs} ms a packet`);
    proxy.hindrance = () => sleep(delays.between(0, longestMs));
    node.resume();
    await sleep(2000);
    proxy.hindrance = undefined;
  },
};

export const NETWORK_FAULTS = { cut, stall, slow };
