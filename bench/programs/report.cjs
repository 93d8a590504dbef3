// Tells the suite something. `Report` in suite/program.ts lists what.
const { appendFileSync } = require('node:fs');

module.exports = (report) => appendFileSync(process.env.BENCH_REPORT, `${JSON.stringify(report)}\n`);
