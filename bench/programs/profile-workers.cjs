// Preloaded by the profiler. The engine starts its workers with none of Node's flags, so this hands them the profiler's.
const threads = require('node:worker_threads');

const flags = process.execArgv.filter((flag) => flag.startsWith('--cpu-prof'));
threads.Worker = class extends threads.Worker {
  constructor(path, options) {
    super(path, { ...options, execArgv: [...(options?.execArgv ?? []), ...flags] });
  }
};
