import { FAULTS } from './faults.ts';
import { sum } from './sum.ts';

const distinct = (values) => [...new Set(values)];

/** A Markdown table of the faults that were survived, by pair and kind. */
function tableOf(outcomes) {
  const kinds = Object.keys(FAULTS);
  const rowOf = (name, some) => {
    const faults = some.flatMap(({ survived }) => survived);
    return [name, ...kinds.map((wanted) => faults.filter(({ kind }) => kind === wanted).length), faults.length];
  };
  const names = distinct(outcomes.map(({ pair }) => pair.name));
  const ofPair = (name) => outcomes.filter(({ pair }) => pair.name === name);
  const rows = [['Pair', ...kinds, 'All'], ...names.map((name) => rowOf(name, ofPair(name))), rowOf('All', outcomes)];
  const widths = rows[0].map((_, column) => Math.max(3, ...rows.map((row) => String(row[column]).length)));
  const rule = widths.map((width) => '-'.repeat(width));
  const lineOf = (row) => `| ${row.map((cell, column) => String(cell).padEnd(widths[column])).join(' | ')} |`;
  return [rows[0], rule, ...rows.slice(1)].map(lineOf).join('\n');
}

/** The counts are of episodes that passed to their end. */
export function reportOf(outcomes, { seed, seconds, brokers }) {
  const passed = outcomes.filter(({ failure }) => !failure);
  const steps = passed.flatMap(({ survived }) => survived.map(({ step }) => step));
  const total = (name) => sum(passed.map((outcome) => outcome[name]));
  const bySteps = distinct(steps).map((wanted) => `${steps.filter((step) => step === wanted).length} ${wanted}`);
  return `${tableOf(passed)}

Seed ${seed}: ${passed.length} of ${outcomes.length} episodes passed, in ${Math.round(seconds)} s.
They had ${steps.length} faults, ${total('records')} records, and ${total('readings')} readings during the faults.
Each fault began with a batch in hand: ${bySteps.join(', ')}.
Full disk: ${distinct(outcomes.map(({ disk }) => disk)).join(', ')}. Kafka: ${brokers.join(', ') || 'none'}.`;
}
