// Preloaded into each Node program: reports its CPU time and peak memory at its exit, and on SIGUSR2.
const { isMainThread } = require('node:worker_threads');
const report = require('./report.cjs');

function reportUsage() {
  const { userCPUTime, systemCPUTime, maxRSS } = process.resourceUsage();
  report({ usage: { userSeconds: userCPUTime / 1e6, systemSeconds: systemCPUTime / 1e6, peakKibibytes: maxRSS } });
}

if (isMainThread) {
  process.on('exit', reportUsage).on('SIGUSR2', reportUsage);
  report({ pid: process.pid });
}
