// Preloaded into the command: kills it at the nth time that a step of the commit protocol is reached.
const { subscribe } = require('node:diagnostics_channel');

const [wanted, times] = process.env.KILL_AT.split(':');
let left = Number(times);
subscribe('penstock:commit', ({ step }) => {
  if (step === wanted && --left === 0) process.kill(process.pid, 'SIGKILL');
});
