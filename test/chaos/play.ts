import { withLifetime } from '../support/lifetime.ts';
import { Dice } from './dice.ts';
import { Episode } from './episode.ts';
import { FAULTS } from './faults.ts';

/** Half are a share of the time that a commit takes. */
const momentFrom = (dice) => (dice.oneIn(2) ? dice.next() : dice.pick(['gathered', 'committed', 'checkpointed']));

/**
 * Plays one episode of a plan. Gives the faults that it `survived`, or else its `failure` and the nodes' `logs`.
 * `kinds` are the faults to choose from. `tamper` is given the target before any record.
 */
export function play({ number, pair, faults, isThorough }, { seed, servers, kinds, isUnfenced, isVerbose, tamper }) {
  const dice = new Dice(seed, number);
  const outcome = { number, pair, survived: [], timeline: [], records: 0 };

  function tell(text) {
    outcome.timeline.push(`${new Date().toISOString()} ${text}`);
    if (isVerbose) console.error(`Episode ${number}, ${pair.name}: ${outcome.timeline.at(-1)}`);
  }

  async function inject(episode, kind, own) {
    const ambush = () => episode.ambush(momentFrom(own));
    const { node, step } = await ambush();
    tell(`${kind}: node ${episode.allNodes.indexOf(node)}, ${step}`);
    await FAULTS[kind].strike(episode, { node, dice: own, ambush, note: (variant) => tell(`  ${variant}`) });
    await episode.caughtUp();
    outcome.survived.push({ kind, step });
  }

  return withLifetime(async () => {
    const episode = new Episode({ pair, dice, servers, isThorough, isUnfenced });
    try {
      await episode.open();
      const fitting = (kinds ?? Object.keys(FAULTS)).filter((kind) => FAULTS[kind].fits?.(episode) ?? true);
      if (fitting.length === 0)
        throw new Error(`no fault of the kinds ${kinds} fits this pair: leave it out of --pairs`);
      await tamper?.(episode.target);
      await episode.begin();
      // Each kind comes once before any comes again.
      for (let deck = [], index = 0; index < faults; index++) {
        if (deck.length === 0) deck = dice.shuffle(fitting);
        await inject(episode, deck.pop(), dice.for(index));
      }
      outcome.records = await episode.finish();
    } catch (error) {
      outcome.failure = error.message;
      outcome.logs = episode.allNodes.map(({ allLogs }, index) => `node ${index}\n${allLogs}`).join('\n');
    }
    return { ...outcome, readings: episode.reader?.readings ?? 0, disk: episode.stage.disk.method };
  });
}
