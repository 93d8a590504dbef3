// Preloaded into the command: reports each commit as it returns, which is when its rows can be queried.
// Polling with queries would take a core from the load.
const { subscribe } = require('node:diagnostics_channel');
const report = require('./report.cjs');

subscribe('penstock:commit', ({ step, advances }) => {
  if (step !== 'committed') return;
  const at = Number(process.hrtime.bigint()) / 1e6;
  report({ commit: { at, positions: advances.map(({ streamId, to }) => [streamId, to.place.position]) } });
});
