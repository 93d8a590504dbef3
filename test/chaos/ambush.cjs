// Preloaded into each node. The first to gather a batch while the file AMBUSH exists removes it, and suspends
// itself at the moment that the file names: a step of the commit protocol, or a share of the time that a commit takes.
const { subscribe } = require('node:diagnostics_channel');
const { readFileSync, unlinkSync, writeSync } = require('node:fs');

let [moment, timer, gatheredAt, commitMs] = [undefined, undefined, 0, 20];

function claim() {
  try {
    const wanted = JSON.parse(readFileSync(process.env.AMBUSH, 'utf8'));
    unlinkSync(process.env.AMBUSH);
    return wanted;
  } catch {
    return undefined;
  }
}

function suspend(step) {
  clearTimeout(timer);
  moment = undefined;
  gatheredAt = undefined;
  writeSync(1, `suspended: ${step}\n`);
  process.kill(process.pid, 'SIGSTOP');
}

subscribe('penstock:commit', ({ step }) => {
  if (step === 'gathered') {
    if (gatheredAt === undefined) writeSync(1, 'went on\n');
    clearTimeout(timer);
    gatheredAt = performance.now();
    moment ??= claim();
    if (typeof moment === 'number') timer = setTimeout(suspend, moment * commitMs, 'committing');
  }
  if (step === 'committed' && gatheredAt) commitMs = performance.now() - gatheredAt;
  if (step === moment || (step === 'committed' && typeof moment === 'number')) suspend(step);
});
