// Preloaded into the daemon. At a signal, it prints what only the process itself can see.
const { subscribe } = require('node:diagnostics_channel');
const { isMainThread } = require('node:worker_threads');

const begun = new Map();
const latencies = [];

function report(collects) {
  const { user, system } = process.cpuUsage();
  const resident = process.memoryUsage.rss();
  if (collects) globalThis.gc();
  const { heapUsed } = process.memoryUsage();
  const resources = process.getActiveResourcesInfo().length;
  const figures = { resident, heap: heapUsed, resources, cpuMs: (user + system) / 1000 };
  console.log(JSON.stringify({ ...figures, latencies: latencies.splice(0) }));
}

if (isMainThread) {
  subscribe('penstock:commit', ({ pipeline, step }) => {
    if (step === 'gathered') begun.set(pipeline, performance.now());
    if (step === 'checkpointed') latencies.push(performance.now() - begun.get(pipeline));
  });
  process.on('SIGUSR2', () => report(false)).on('SIGURG', () => report(true));
}
