// What "flat" means. The first half of a soak warms up, and its end is compared with its middle.
const MB = 1e6;
/** The ledger remembers every file, so that none loads twice. */
const BYTES_PER_FILE = 1000;

export const PERIODS = 10;

const ledger = (before, after) => (after.files - before.files) * BYTES_PER_FILE;
/** Growth in step with the records, and what the store may hold before it tidies up. */
const inStep = (key, slack) => (before, after) => ((before[key] * after.records) / before.records) * 1.1 + slack;

/** The most that each figure may reach, given the figures of the middle and of the end. */
const LIMITS = {
  resident: (before, after) => before.resident * 1.03 + ledger(before, after),
  heap: (before, after) => before.heap * 1.05 + ledger(before, after),
  handles: (before) => before.handles + 5,
  threads: (before) => before.threads + 2,
  resources: (before) => before.resources + 5,
  p50: (before) => before.p50 * 1.5,
  cpuPerCommit: (before) => before.cpuPerCommit * 1.2,
  // DuckDB's log is emptied at 16 MiB, and LevelDB's at 4.
  warehouse: inStep('warehouse', 17 * MB),
  log: () => 18 * MB,
  state: inStep('state', 4.2 * MB),
  postgres: inStep('postgres', 0),
  delta: inStep('delta', 0),
};

function meanOf([first, second]) {
  return Object.fromEntries(Object.keys(first).map((key) => [key, (first[key] + second[key]) / 2]));
}

/** The figures whose mean over the last two periods is too far above their mean over the middle two. */
export function breaches(periods) {
  const middle = periods.length / 2;
  const [before, after] = [periods.slice(middle - 1, middle + 1), periods.slice(-2)].map(meanOf);
  // Memory rises and falls with DuckDB's log, so each half gives its peak.
  [before.resident, after.resident] = [periods.slice(0, middle), periods.slice(middle)].map((half) =>
    Math.max(...half.map(({ resident }) => resident)),
  );
  return Object.entries(LIMITS)
    .map(([key, limitOf]) => ({ key, before: before[key], after: after[key], limit: limitOf(before, after) }))
    .filter(({ after, limit }) => !(after <= limit));
}
