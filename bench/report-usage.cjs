// Preloaded into each measured process, to report its own CPU time and peak memory as it exits.
const { writeSync } = require('node:fs');

process.on('exit', () => writeSync(3, JSON.stringify(process.resourceUsage())));
