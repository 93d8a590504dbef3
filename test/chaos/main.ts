// npm run chaos -- --seed N --faults N. docs/guarantee.md describes it.
import { writeFileSync } from 'node:fs';
import { tmpdir } from 'node:os';
import { join } from 'node:path';
import { parseArgs } from 'node:util';
import { withLifetime } from '../support/lifetime.ts';
import { FAULTS } from './faults.ts';
import { PAIRS, planOf } from './plan.ts';
import { play } from './play.ts';
import { reportOf } from './report.ts';
import { Servers } from './servers.ts';

const { values } = parseArgs({
  options: {
    seed: { type: 'string', default: '1' },
    faults: { type: 'string', default: '100' },
    pairs: { type: 'string' },
    kinds: { type: 'string' },
    episode: { type: 'string' },
    lanes: { type: 'string', default: '6' },
    unfenced: { type: 'boolean' },
    verbose: { type: 'boolean' },
  },
});

function refuse(message) {
  console.error(message);
  process.exit(2);
}

function wholeNumber(name, least) {
  if (!/^\d+$/.test(values[name]) || values[name] < least) refuse(`--${name} takes a whole number from ${least}.`);
  return Number(values[name]);
}

function chosen(name, known) {
  const names = values[name]?.split(',') ?? known;
  if (!names.every((each) => known.includes(each))) refuse(`--${name} takes some of: ${known.join(',')}`);
  return names;
}

const [seed, faults, lanes] = [wholeNumber('seed', 0), wholeNumber('faults', 1), wholeNumber('lanes', 1)];
const kinds = chosen('kinds', Object.keys(FAULTS));
const pairNames = chosen(
  'pairs',
  PAIRS.map(({ name }) => name),
);
const pairs = PAIRS.filter(({ name }) => pairNames.includes(name));
const waiting = planOf(faults, pairs).filter(({ number }) => !values.episode || number === wholeNumber('episode', 0));
if (waiting.length === 0) refuse(`This run has no episode ${values.episode}.`);

function describeFailure({ number, failure, timeline, logs }) {
  const path = join(tmpdir(), `penstock-chaos-${seed}-${number}.log`);
  writeFileSync(path, [failure, '', ...timeline, '', logs].join('\n'));
  const flags = Object.entries({ ...values, lanes: undefined, episode: number }).flatMap(([name, value]) =>
    value === undefined ? [] : value === true ? `--${name}` : `--${name} ${value}`,
  );
  const lines = [failure, ...timeline.slice(-2), `Logs: ${path}`, `Again: npm run chaos -- ${flags.join(' ')}`];
  return `FAILED\n  ${lines.join('\n  ')}`;
}

const stopping = new AbortController();
for (const signal of ['SIGINT', 'SIGTERM']) process.on(signal, () => stopping.abort(new Error('interrupted')));

await withLifetime(async () => {
  const [servers, outcomes, startedAt] = [new Servers(stopping.signal), [], Date.now()];
  const settings = { seed, servers, kinds, isUnfenced: values.unfenced, isVerbose: values.verbose };
  async function lane() {
    while (waiting.length > 0 && !stopping.signal.aborted) {
      const outcome = await play(waiting.shift(), settings);
      outcomes.push(outcome);
      const result = outcome.failure ? describeFailure(outcome) : `passed ${outcome.survived.length} faults`;
      console.error(`Episode ${outcome.number}, ${outcome.pair.name}: ${result}`);
    }
  }
  await Promise.all(Array.from({ length: lanes }, lane));
  outcomes.sort((left, right) => left.number - right.number);
  const seconds = (Date.now() - startedAt) / 1000;
  console.log(reportOf(outcomes, { seed, seconds, brokers: await servers.brokerLabels() }));
  process.exitCode = waiting.length > 0 || outcomes.some(({ failure }) => failure) ? 1 : 0;
});
