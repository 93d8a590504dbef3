// Preloaded into the command: suspends it, with its first batch in hand, until it is sent SIGCONT.
const { subscribe } = require('node:diagnostics_channel');
const { writeSync } = require('node:fs');

let hasPaused = false;
subscribe('penstock:commit', ({ step }) => {
  if (step !== 'gathered' || hasPaused) return;
  hasPaused = true;
  writeSync(2, 'paused\n');
  process.kill(process.pid, 'SIGSTOP');
});
