// Runs one daemon under a steady load, and fails unless it stays flat. See docs/guarantee.md.
import { once } from 'node:events';
import { parseArgs } from 'node:util';
import { withLifetime } from '../support/lifetime.ts';
import { FEEDS } from './feeds.ts';
import { LOADS } from './loads.ts';
import { describeBreach, HEADING, rowOf } from './report.ts';
import { breaches } from './rules.ts';
import { Site } from './site.ts';
import { soak } from './soak.ts';

/** Five sources and seven targets, taken in turn, make every pair in 35 pipelines. */
const DEFAULTS = {
  minutes: '30',
  pipelines: '50',
  'write-seconds': '20',
  sources: 'files,log,kafka,files,s3',
  targets: 'warehouse,postgres,keyed,delta,warehouse,postgres-keyed,rollup',
};

function refuse(message) {
  console.error(message);
  process.exit(2);
}

const options = Object.entries(DEFAULTS).map(([name, value]) => [name, { type: 'string', default: value }]);
const { values } = parseArgs({ options: Object.fromEntries(options) });
const number = (flag) =>
  Number(values[flag]) > 0 ? Number(values[flag]) : refuse(`--${flag} takes a number above 0.`);
const names = (flag, known) =>
  values[flag].split(',').map((name) => (name in known ? name : refuse(`--${flag} takes ${Object.keys(known)}.`)));
const settings = {
  minutes: number('minutes'),
  pipelines: Math.ceil(number('pipelines')),
  writeSeconds: number('write-seconds'),
  sources: names('sources', FEEDS),
  targets: names('targets', LOADS),
};

const interrupted = Promise.race(['SIGINT', 'SIGTERM'].map((signal) => once(process, signal)));

async function run() {
  console.log(HEADING);
  const onPeriod = (period) => console.log(rowOf(period));
  const { periods, problems } = await soak(await Site.open(), { ...settings, onPeriod });
  return [...problems, ...breaches(periods).map(describeBreach)];
}

const failures = await withLifetime(() => Promise.race([run(), interrupted.then(() => ['It was interrupted.'])]));
console.log(`\n${failures.join('\n') || 'Every table is right, and every figure is flat.'}`);
process.exit(failures.length > 0 ? 1 : 0);
