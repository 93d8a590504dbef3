// Preloaded into the command: writes a line to descriptor 3 as each commit returns, which is when its rows can be
// queried. The line has the time, on the clock that all processes share, and the position of each stream that moved.
const { subscribe } = require('node:diagnostics_channel');
const { writeSync } = require('node:fs');

subscribe('penstock:commit', ({ step, advances }) => {
  if (step !== 'committed') return;
  const positions = advances.map(({ streamId, to }) => [streamId, to.place.position]);
  writeSync(3, `${JSON.stringify([Number(process.hrtime.bigint()) / 1e6, positions])}\n`);
});
