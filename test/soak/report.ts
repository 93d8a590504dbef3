const fixed = (digits) => (value) => value.toFixed(digits);
const megabytes = (bytes) => (bytes / 1e6).toFixed(1);

/** Each figure of a period, with its heading and how it is written. */
const FIGURES = {
  minute: ['Minute', fixed(1)],
  records: ['Records', fixed(0)],
  files: ['Files', fixed(0)],
  commits: ['Commits', fixed(0)],
  resident: ['Resident MB', megabytes],
  heap: ['Heap MB', megabytes],
  duckdb: ['DuckDB MB', megabytes],
  handles: ['Handles', fixed(0)],
  threads: ['Threads', fixed(0)],
  resources: ['Timers, sockets', fixed(0)],
  p50: ['p50 ms', fixed(1)],
  p99: ['p99 ms', fixed(0)],
  cpuPerCommit: ['CPU ms a commit', fixed(1)],
  load: ['Load', fixed(1)],
  warehouse: ['Warehouse MB', megabytes],
  log: ['Its log MB', megabytes],
  state: ['LevelDB MB', megabytes],
  postgres: ['PostgreSQL MB', megabytes],
  delta: ['Delta MB', megabytes],
};

const line = (cell) => `| ${Object.entries(FIGURES).map(cell).join(' | ')} |`;

export const HEADING = `${line(([, [title]]) => title)}\n${line(([, [title]]) => `${'-'.repeat(title.length - 1)}:`)}`;

export const rowOf = (period) => line(([key, [title, write]]) => write(period[key]).padStart(title.length));

export function describeBreach({ key, before, after, limit }) {
  const [title, write] = FIGURES[key];
  return `${title} went from ${write(before)} to ${write(after)}, past the limit of ${write(limit)}`;
}
