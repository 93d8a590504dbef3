// Preloaded into the daemon. It answers each message with what only the process itself can see.
const { subscribe } = require('node:diagnostics_channel');
const { isMainThread } = require('node:worker_threads');

if (isMainThread) {
  const begun = new Map();
  const latencies = [];
  subscribe('penstock:commit', ({ pipeline, step }) => {
    if (step === 'gathered') begun.set(pipeline, performance.now());
    if (step === 'checkpointed') latencies.push(performance.now() - begun.get(pipeline));
  });
  process.on('message', ({ collects }) => {
    const { user, system } = process.cpuUsage();
    const resident = process.memoryUsage.rss();
    if (collects) globalThis.gc();
    const { heapUsed, external } = process.memoryUsage();
    const resources = process.getActiveResourcesInfo().length;
    process.send({ resident, heap: heapUsed + external, resources, cpuMs: (user + system) / 1000, latencies });
    latencies.length = 0;
  });
  process.channel.unref();
}
